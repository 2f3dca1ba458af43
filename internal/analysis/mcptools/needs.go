package mcptools

import (
	"errors"
	"path"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Call is one use of a server's tool.
type Call struct {
	// Server is one of [Kinds], or another server's name.
	Server, Tool string
	Arguments    Arguments
	// Retrieval is set when Tool is [ReadResource] or [GetPrompt], and no tool that the server named so.
	Retrieval bool
	// Classes are the policy file's own entries.
	Classes []policy.ToolClass

	// Dir is the working directory.
	Dir string
	// Base is the folder that the server takes relative paths from, if that is known.
	Base string
	// Page holds each URL that the tool's page may be on. With none, the endpoint stands in for the page.
	Page []string
}

// Parse splits a name of the form mcp__SERVER__TOOL.
func Parse(name string) (call Call, ok bool) {
	rest, ok := strings.CutPrefix(name, "mcp__")
	if !ok {
		return Call{}, false
	}
	call.Server, call.Tool, ok = strings.Cut(rest, "__")
	return call, ok
}

// Name is the tool's name in relations and in the log.
func (c Call) Name() string { return "mcp__" + c.Server + "__" + c.Tool }

// Relation is the need for the tool itself.
func (c Call) Relation() policy.RelationNeed {
	return policy.Relation(rebac.Use.On(rebac.Tool, c.Name()))
}

// Endpoint is the server as a resource.
func (c Call) Endpoint() rawx.Resource {
	return rawx.Resource{Kind: rawx.Endpoint, Name: "mcp:" + c.Server}
}

// Entry returns the directory's entry as the call's arguments vary it.
func (c Call) Entry() Entry {
	entry, _ := c.entry()
	return entry
}

func (c Call) entry() (Entry, *reader) {
	r := &reader{arguments: c.Arguments}
	if c.Retrieval {
		return on(Endpoint, read), r
	}
	entry := Lookup(kindOfPlugin(c.Server), c.Tool, c.Classes)
	if entry.vary != nil {
		entry.vary(&entry, r)
	}
	if entry.On == Destination {
		// The first runs a script in the page that is open, and the second is a page that the agent wrote.
		switch schemeOf(r.text("url")) {
		case "javascript":
			entry.On, entry.Capabilities = Page, execute
		case "data":
			entry.On, entry.Capabilities = Endpoint, execute
		}
	}
	return entry, r
}

// Subject returns the URL and the path that best describe the call in the log.
func (c Call) Subject() (url, file string) {
	entry, r := c.entry()
	switch {
	case c.Retrieval:
		url = r.text("uri")
	case len(c.Page) > 0:
		url = c.Page[len(c.Page)-1]
	case entry.On == Destination:
		url = r.text("url")
	}
	for _, argument := range entry.Files {
		if names := r.texts(argument.Name); len(names) > 0 {
			return url, names[0]
		}
	}
	return url, ""
}

// Needs returns what the call requires. What cannot be read is a need that nothing meets.
func (c Call) Needs() []policy.Need {
	relation := c.Relation() // under the name that the client uses
	c.Server = kindOfPlugin(c.Server)
	entry, r := c.entry()
	a := analysis{c, &effects.Record{Dir: c.Dir}}
	a.record.Add(relation, "")
	switch {
	case entry.Capabilities == 0 || entry.On == Shown:
	case entry.unclassified:
		a.record.Add(policy.AccessNeed{Capabilities: action, Resource: c.Endpoint(), Cause: policy.UnknownProgram}, c.Name())
		a.onSuspects()
	case entry.On == Page:
		a.onPage(entry.Capabilities)
	case entry.On == Destination:
		a.onURL(entry.Capabilities, c.completed(r.text("url")))
	case entry.On == Machine:
		a.record.Execute(c.Dir, policy.InlineCode, c.Tool, "")
		fallthrough
	default:
		a.onEndpoint(entry.Capabilities, "")
	}
	for _, file := range entry.Files {
		a.onFiles(file, r)
	}
	for _, argument := range entry.URLs {
		for _, url := range r.texts(argument.Name) {
			a.record.Fetch(c.Dir, effects.Literal(url), argument.Capabilities)
		}
	}
	if c.Retrieval {
		if uri := r.text("uri"); slices.Contains([]string{"file", "http", "https"}, schemeOf(uri)) {
			a.record.Fetch(c.Dir, effects.Literal(uri), read)
		}
	}
	if r.err != nil {
		a.record.Refuse(r.err, "")
	}
	return a.record.Needs()
}

// NeedsToShow returns what it takes for the content of the call's Page to reach the agent.
func (c Call) NeedsToShow() []policy.Need {
	a := analysis{c, &effects.Record{Dir: c.Dir}}
	a.onPage(read)
	return a.record.Needs()
}

type analysis struct {
	Call
	record *effects.Record
}

func (a analysis) onEndpoint(capabilities rawx.Capabilities, note string) {
	a.record.Add(policy.AccessNeed{Capabilities: capabilities, Resource: a.Endpoint(), Note: note}, "")
}

func (a analysis) onPage(capabilities rawx.Capabilities) {
	if len(a.Page) == 0 {
		a.onEndpoint(capabilities, "only the gateway can tell which host the page is on")
	}
	for _, url := range a.Page {
		url = strings.TrimPrefix(url, "blob:")
		switch schemeOf(url) {
		case "about", "chrome-error":
			a.onURL(capabilities, "about:blank")
		case "data":
			a.onEndpoint(capabilities, "the page has no host")
		default:
			a.onURL(capabilities, url)
		}
	}
}

func (a analysis) onURL(capabilities rawx.Capabilities, url string) {
	switch resource, err := rawx.ParseURL(url); {
	case url == "":
		a.record.Refuse(errors.New("the call gives no url"), "")
	case err != nil:
		a.record.Refuse(err, url)
	case resource.Kind == rawx.Path:
		a.record.Touch("/", effects.Literal(resource.Name), effects.Access{Capabilities: capabilities})
	case resource.Kind == rawx.Host:
		a.record.Add(web.At(capabilities, resource, url), "")
	case capabilities.Contains(execute):
		// A blank page may share the origin of the page that opened it, and can fetch from anywhere.
		a.onEndpoint(execute, "the page has no host")
	}
}

func (a analysis) onFiles(file Argument, r *reader) {
	access := file.access()
	if file.movedFrom != "" {
		for _, source := range a.paths(r, file.movedFrom) {
			access.Tree.Source, _ = a.record.Locate(effects.Anything, effects.Literal(source))
		}
	}
	if a.Server == Filesystem && r.texts(file.Name) == nil {
		r.fail(file.Name, "given")
	}
	for _, name := range a.paths(r, file.Name) {
		if !path.IsAbs(name) {
			a.record.Execute(a.Dir, policy.UnknownPath, name, "the server's folder cannot be known: give the full path")
			continue
		}
		a.record.Touch("/", effects.Literal(name), access)
	}
}

// completed gives a URL the scheme that Playwright would.
func (c Call) completed(url string) string {
	if _, err := whatwg.Parse(url); err == nil || url == "" || c.Server != Playwright || strings.Contains(schemeOf(url), "http") {
		return url
	}
	if strings.HasPrefix(url, "localhost") {
		return "http://" + url
	}
	return "https://" + url
}

// schemeOf reads a URL's scheme as browsers do, which skip leading controls, and tabs and newlines anywhere.
func schemeOf(url string) string {
	scheme, _, found := strings.Cut(strings.TrimLeftFunc(url, func(r rune) bool { return r <= ' ' }), ":")
	if !found {
		return ""
	}
	return strings.ToLower(strings.Map(func(r rune) rune {
		if r == '\t' || r == '\n' || r == '\r' {
			return -1
		}
		return r
	}, scheme))
}
