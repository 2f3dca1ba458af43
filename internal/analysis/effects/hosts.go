package effects

import (
	"fmt"
	"net/url"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Fetch records a request that a shell program makes for a URL. Programs parse
// URLs in their own ways, so one whose host is open to doubt is refused.
func (r *Record) Fetch(dir string, word Word, capabilities rawx.Capabilities) {
	r.fetch(dir, word, capabilities, true)
}

// Reach is Fetch for the part of a URL after the scheme, of a protocol that is not the web's.
func (r *Record) Reach(dir string, rest Word, capabilities rawx.Capabilities) {
	r.fetch(dir, rest.With("https://"+rest.Text), capabilities, false)
}

func (r *Record) fetch(dir string, word Word, capabilities rawx.Capabilities, isPortKnown bool) {
	scheme, rest, hasScheme := strings.Cut(word.Text, ":/")
	if !hasScheme || strings.ContainsAny(scheme, "/?#@.") {
		scheme, rest = "http", "/"+word.Text
	}
	if strings.EqualFold(scheme, "file") {
		r.fetchFile(dir, word, capabilities)
		return
	}
	authority := strings.TrimPrefix(rest, "/")
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	if host, isPort := strings.CutSuffix(authority, ":"+Number); isPort {
		authority, isPortKnown = host, false
	}
	if !Known(scheme + authority) {
		r.Execute(dir, policy.UnknownPath, word.Source, "the host cannot be known")
		return
	}
	origin := scheme + "://" + authority + "/"
	host, err := rawx.ParseURL(origin)
	if err == nil && !parsersAgree(origin, authority, host) {
		err = fmt.Errorf("programs disagree on the host of %q: write it plainly", Display(word.Text))
	}
	if err != nil {
		r.Refuse(err, word.Source)
		return
	}
	need := policy.AccessAt(capabilities, host, origin)
	if !isPortKnown {
		need.Port = 0
	}
	r.Add(need, word.Source)
}

// parsersAgree compares a browser's reading of a URL with that of RFC 3986.
func parsersAgree(origin, authority string, host rawx.Resource) bool {
	parsed, err := url.Parse(origin)
	if err != nil || strings.Count(authority, "@") > 1 || strings.ContainsAny(authority, `\{}`) {
		return false
	}
	other, err := rawx.ParseHost(parsed.Hostname())
	return err == nil && other.Name == host.Name
}

func (r *Record) fetchFile(dir string, word Word, capabilities rawx.Capabilities) {
	if !word.Known() || strings.ContainsAny(word.Text, `{[\`) {
		r.Execute(dir, policy.UnknownPath, word.Source, "")
		return
	}
	file, err := rawx.ParseURL(word.Text)
	if err != nil {
		r.Refuse(err, word.Source)
		return
	}
	access := Read
	if capabilities != rawx.Read {
		access = Edit
	}
	r.Touch(dir, word.With(file.Name), access)
}

// Connect records a connection to a bare host name or address.
func (r *Record) Connect(dir string, host Word, capabilities rawx.Capabilities) {
	r.ConnectAt(dir, host, 0, capabilities)
}

// ConnectAt is Connect where the port is known.
func (r *Record) ConnectAt(dir string, host Word, port uint16, capabilities rawx.Capabilities) {
	if !host.Known() {
		r.Execute(dir, policy.UnknownPath, host.Source, "the host cannot be known")
		return
	}
	resource, err := rawx.ParseHost(host.Text)
	if err != nil {
		r.Refuse(err, host.Source)
		return
	}
	r.Add(policy.AccessNeed{Capabilities: capabilities, Resource: resource, Port: port}, host.Source)
}
