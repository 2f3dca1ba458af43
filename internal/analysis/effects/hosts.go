package effects

import (
	"fmt"
	"net/url"
	"strings"

	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Fetch records access by a shell program to a URL. Programs parse URLs
// in their own ways, so one whose host is open to doubt is refused.
func (r *Record) Fetch(dir string, word Word, capabilities rawx.Capabilities) {
	if need, address, isHost := r.hostAt(dir, word, capabilities); isHost && address != nil {
		need.Request = web.At(capabilities, need.Resource, address.String()).Request
		r.Add(need, word.Source)
	} else if isHost {
		r.Add(need, word.Source)
	}
}

// Send is Fetch for a request whose method and body decide what it needs. Its URL is taken from the word.
func (r *Record) Send(dir string, word Word, request web.Request) {
	var need policy.AccessNeed
	var isHost bool
	if need, request.URL, isHost = r.hostAt(dir, word, request.Meaning().Capability); isHost {
		for _, need := range request.Meaning().Needs(need) {
			r.Add(need, word.Source)
		}
	}
}

// Reach is Fetch for the part of a URL after the scheme, of a protocol that is not the web's.
func (r *Record) Reach(dir string, rest Word, capabilities rawx.Capabilities) {
	r.Ask(dir, rest.With("ssh://"+rest.Text), capabilities, policy.Request{})
}

// Ask records a request to the host of a URL, where the URL does not show what is asked.
func (r *Record) Ask(dir string, word Word, capabilities rawx.Capabilities, request policy.Request) {
	scheme, rest, _ := strings.Cut(word.Text, "://")
	isNative := git.IsNativeScheme(scheme)
	if isNative {
		word.Text = "https://" + rest
	}
	if need, _, isHost := r.hostAt(dir, word, capabilities); isHost {
		if need.Request = request; isNative {
			need.Port = 0
		}
		r.Add(need, word.Source)
	}
}

// hostAt returns the need on a URL's host, and the URL if its path is known. If it leads to no known host, it records what follows from that.
func (r *Record) hostAt(dir string, word Word, capabilities rawx.Capabilities) (need policy.AccessNeed, address *url.URL, isHost bool) {
	scheme, rest, hasScheme := strings.Cut(word.Text, ":/")
	if !hasScheme || strings.ContainsAny(scheme, "/?#@.") {
		scheme, rest = "http", "/"+word.Text
	}
	if strings.EqualFold(scheme, "file") {
		r.fetchFile(dir, word, capabilities)
		return need, nil, false
	}
	authority, tail := strings.TrimPrefix(rest, "/"), ""
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority, tail = authority[:end], authority[end:]
	}
	authority, hasUnknownPort := strings.CutSuffix(authority, ":"+Number)
	if !Known(scheme + authority) {
		r.Execute(dir, policy.UnknownPath, word.Source, "the host cannot be known")
		return need, nil, false
	}
	origin := scheme + "://" + authority + "/"
	host, err := rawx.ParseURL(origin)
	if err == nil && !parsersAgree(origin, authority, host) {
		err = fmt.Errorf("programs disagree on the host of %q: write it plainly", Display(word.Text))
	}
	if err != nil {
		r.Refuse(err, word.Source)
		return need, nil, false
	}
	if need = policy.Access(capabilities, host); !hasUnknownPort {
		need.Port = policy.PortOf(origin)
	}
	// Any number leaves a path in the same folder. Curl expands brackets and braces.
	path, query, _ := strings.Cut(strings.ReplaceAll(tail, Number, "0"), "?")
	if Known(path) && !strings.ContainsAny(path, "[{") {
		if !Known(query) {
			query = "unknown"
		}
		address, _ = url.Parse(scheme + "://" + authority + path + "?" + query)
	}
	return need, address, true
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
