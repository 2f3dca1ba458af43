// Package mcptools is the directory of MCP servers' tools. The gateway and the
// hook both use it, so it knows nothing of the protocol.
package mcptools

import (
	"maps"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// The servers whose tools Remit knows.
const (
	Playwright = "playwright"
	DevTools   = "chrome-devtools"
	Filesystem = "filesystem"
)

// ide is the server of Claude Code's editor extensions, which no gateway can front. It runs code in a notebook's kernel.
const ide = "ide"

// Kinds returns the servers whose tools Remit knows.
func Kinds() []string { return []string{Playwright, DevTools, Filesystem} }

// IsBrowser reports whether a server drives a browser.
func IsBrowser(server string) bool { return server == Playwright || server == DevTools }

// The names under which a server's resources and prompts are governed.
const (
	ReadResource = "read_resource"
	GetPrompt    = "get_prompt"
)

// The names of the gateway's own tool. The second is for servers that have a tool of the first name.
const (
	Explain      = "explain"
	SpareExplain = "remit_explain"
)

// IsSurelyExplain reports whether a call through a gateway is to its own tool. A server
// that Remit does not know may have an "explain" that does anything.
func (c Call) IsSurelyExplain() bool {
	return c.Tool == SpareExplain || c.Tool == Explain && slices.Contains(Kinds(), c.Server)
}

// Place is what a tool's capabilities are required on.
type Place string

const (
	// Page is the host or file that the tool's page is on.
	Page Place = "the page"
	// Destination is the host or file that the argument "url" names.
	Destination Place = "the URL"
	// Shown is for tools that reach pages which cannot be known beforehand. Only their replies are judged.
	Shown Place = "each page that it shows"
	// Endpoint is the server as a whole.
	Endpoint Place = "the endpoint"
	// Machine is the server and its working directory, for code that runs outside any page.
	Machine Place = "the endpoint and the working directory"
)

// Entry is the directory's entry for one tool.
type Entry struct {
	Tool         string            `json:"tool"`
	Capabilities rawx.Capabilities `json:"capabilities"`
	On           Place             `json:"on,omitempty"`
	// Files and URLs are the arguments that name further resources.
	Files []Argument `json:"files,omitempty"`
	URLs  []Argument `json:"urls,omitempty"`
	// Varies tells a reader how other arguments change the entry.
	Varies string `json:"varies,omitempty"`

	vary         func(*Entry, *reader)
	unclassified bool
}

// Argument is an argument that holds a path or URL, or a list of them.
type Argument struct {
	Name         string            `json:"name"`
	Capabilities rawx.Capabilities `json:"capabilities"`
	// Recursive is set if a folder is touched with all that it holds.
	Recursive bool `json:"recursive,omitempty"`

	// movedFrom names the argument whose files land here.
	movedFrom string
}

// String says in a few words what the tool needs.
func (e Entry) String() string {
	var parts []string
	if e.Capabilities != 0 {
		parts = append(parts, e.Capabilities.String()+" on "+string(e.On))
	}
	for _, argument := range slices.Concat(e.Files, e.URLs) {
		part := argument.Capabilities.String() + " on `" + argument.Name + "`"
		if argument.Recursive {
			part += " and all below it"
		}
		parts = append(parts, part)
	}
	if e.Varies != "" {
		parts = append(parts, e.Varies)
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, "; ")
}

// IsOnAPage reports whether the tool's capabilities are required on a host, or on a file that is open as a page.
func (e Entry) IsOnAPage() bool { return e.On == Page || e.On == Destination || e.On == Shown }

// Least returns the capabilities that every call of the tool needs.
func (e Entry) Least() rawx.Capabilities {
	if e.On != "" {
		return e.Capabilities
	}
	var least rawx.Capabilities
	for _, file := range e.Files {
		least |= file.Capabilities
	}
	if e.vary != nil {
		// Such a tool has a dry run.
		return least & rawx.Read
	}
	return least
}

// Entries returns the entries of a known server, and none for any other.
func Entries(server string) []Entry {
	switch server {
	case Playwright:
		return playwright()
	case DevTools:
		return devTools()
	case Filesystem:
		return filesystem()
	case ide:
		return each("", "executeCode", on(Machine, execute))
	default:
		return nil
	}
}

// Known returns a server's entries in Remit's directory, and then those in a policy's.
func Known(server string, classes []policy.ToolClass) []Entry {
	entries := Entries(server)
	for _, class := range classes {
		if class.Server == server {
			entries = append(entries, classified(class))
		}
	}
	return entries
}

// Lookup returns a tool's entry: Remit's own, else that of the most specific
// class in the policy, else action on the endpoint. What a server says of its tools counts for nothing.
func Lookup(server, tool string, classes []policy.ToolClass) Entry {
	for _, entry := range Entries(server) {
		if entry.Tool == tool {
			return entry
		}
	}
	entry, longest := Entry{Capabilities: rawx.Action, On: Endpoint, unclassified: true}, -1
	for _, class := range classes {
		stem, isPattern := strings.CutSuffix(class.Tool, "*")
		switch {
		case class.Server != server:
		case class.Tool == tool:
			return classified(class)
		case isPattern && strings.HasPrefix(tool, stem) && len(stem) > longest:
			entry, longest = classified(class), len(stem)
		}
	}
	entry.Tool = tool
	return entry
}

// classified returns the entry that a class in a policy file amounts to.
func classified(class policy.ToolClass) Entry {
	entry := Entry{Tool: class.Tool, Capabilities: class.Endpoint, On: Endpoint}
	for _, name := range slices.Sorted(maps.Keys(class.Paths)) {
		entry.Files = append(entry.Files, Argument{Name: name, Capabilities: class.Paths[name], Recursive: true})
	}
	for _, name := range slices.Sorted(maps.Keys(class.URLs)) {
		entry.URLs = append(entry.URLs, Argument{Name: name, Capabilities: class.URLs[name]})
	}
	return entry
}

// each returns a copy of an entry for each of the blank-separated names.
func each(prefix, names string, entry Entry) (entries []Entry) {
	for name := range strings.FieldsSeq(names) {
		entry.Tool = prefix + name
		entries = append(entries, entry)
	}
	return entries
}

func on(place Place, capabilities rawx.Capabilities, files ...Argument) Entry {
	return Entry{Capabilities: capabilities, On: place, Files: files}
}

func onFiles(files ...Argument) Entry { return Entry{Files: files} }

func (e Entry) varying(how string, vary func(*Entry, *reader)) Entry {
	e.Varies, e.vary = how, vary
	return e
}

func reads(name string) Argument  { return Argument{Name: name, Capabilities: rawx.Read} }
func writes(name string) Argument { return Argument{Name: name, Capabilities: rawx.Write} }

func (a Argument) below() Argument {
	a.Recursive = true
	return a
}

func (a Argument) access() effects.Access {
	access := effects.Access{Capabilities: a.Capabilities}
	if a.Recursive {
		return access.Below(policy.Tree{})
	}
	return access
}
