package policy

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Anywhere starts a pattern, under `never` or `secrets`, that holds in every folder of [Definition.Folders] as well as in the project.
const Anywhere = "**/"

// Secrets says which files hold credentials.
type Secrets struct {
	// Files are refused as [Never.Paths] are, and [Never.Except] lifts them. The sandbox shows a stand-in that parses.
	Files []string `json:"files,omitempty"`
	// Reveal names the keys whose real values a stand-in shows. Those are not masked either.
	Reveal []string `json:"reveal,omitempty"`
	// Send names the keys whose real values the proxy puts in place of their stand-ins.
	Send []Send `json:"send,omitempty"`
}

// Send is a variable, or a key of a secret file, with the hosts that may be sent its value.
type Send struct {
	Name string   `json:"name"`
	To   []string `json:"to"`
}

// SentKeys returns the names under `secrets.send`, wherever it is set.
func (o *Outline) SentKeys() []string {
	return o.Listed(func(r Rules) (names []string) {
		for _, send := range r.Secrets.Send {
			names = append(names, send.Name)
		}
		return names
	})
}

// Sends reports whether a host may be sent the real value of a key. That takes
// the agent's own `secrets.send`, and that of each other layer that names secret files.
func (o *Outline) Sends(key string, host rawx.Resource) bool {
	matches := func(send Send) bool { return send.Name == key && slices.ContainsFunc(send.To, host.Matches) }
	for i := range o.layers {
		if l := &o.layers[i]; (i == o.own || len(l.Secrets.Files) > 0) && !slices.ContainsFunc(l.Secrets.Send, matches) {
			return false
		}
	}
	return true
}

// Folders returns the outermost folders, as patterns, in which the grants or a yes open files that may be the person's own.
func (d Definition) Folders(opened ...ApprovedPath) (folders []string) {
	grants := d.Grants
	if d.Base != nil {
		grants = slices.Concat(grants, d.Base.Grants)
	}
	for _, grant := range grants {
		if grant.Public || grant.Allowed&(rawx.Read|rawx.Write) == 0 {
			continue
		}
		for _, pattern := range grant.Paths.Allow {
			if folder, rest := text.SplitGlob(pattern); rest != "" {
				folders = append(folders, text.EscapeGlob(folder)+"/")
			}
		}
	}
	for _, path := range opened {
		folder := rawx.Resource{Kind: rawx.Path, Name: path.Name}
		if path.ShowsAllBelow() && !slices.ContainsFunc(grants, func(grant Grant) bool { return grant.Public && grant.Evaluate(folder) == rawx.Allowed }) {
			folders = append(folders, text.EscapeGlob(strings.TrimSuffix(path.Name, "/"))+"/")
		}
	}
	slices.Sort(folders)
	outermost := folders[:0]
	for _, folder := range folders {
		if len(outermost) == 0 || !strings.HasPrefix(folder, outermost[len(outermost)-1]) {
			outermost = append(outermost, folder)
		}
	}
	return outermost
}

// Secrecy says how much of a file is kept from an agent.
type Secrecy uint8

const (
	// NotSecret is a file that only the grants bear on.
	NotSecret Secrecy = iota
	// SecretValues is one under `secrets.files`, whose keys and shape may be shown.
	SecretValues
	// AllSecret is one under `never`.
	AllSecret
)

// SecrecyOf returns the most that any layer keeps of a file.
func (p *Policy) SecrecyOf(file rawx.Resource) (secrecy Secrecy) {
	for i := range p.layers {
		if l := &p.layers[i]; !l.Held.IsSuperadmin() {
			secrecy = max(secrecy, l.secrecyAt(l.matched.Never.index(file)))
		}
	}
	return secrecy
}

// secrecyAt goes by the position of a pattern in the matched rules, where `secrets.files` follows `never.paths`.
func (l *layer) secrecyAt(position int) Secrecy {
	switch {
	case position < 0:
		return NotSecret
	case position < len(l.Never.Paths):
		return AllSecret
	default:
		return SecretValues
	}
}

// Reveals reports whether the real value of a key may be shown. That takes the
// agent's own `secrets.reveal`, and that of each other layer that names secret files.
func (o *Outline) Reveals(key string) bool {
	matches := func(pattern string) bool { return wordMatches(pattern, key) }
	for i := range o.layers {
		if l := &o.layers[i]; (i == o.own || len(l.Secrets.Files) > 0) && !slices.ContainsFunc(l.Secrets.Reveal, matches) {
			return false
		}
	}
	return true
}

// MasksOutput reports whether known credentials are masked in what the caller's calls return. Observe mode is to change nothing.
func (o *Outline) MasksOutput() bool {
	return slices.ContainsFunc(o.layers, func(l layer) bool { return l.Mode != Observe && !l.Held.IsSuperadmin() })
}

// getsNoValue reports whether a need is met without the values that a file of some secrecy holds.
func (q *inquiry) getsNoValue(need *AccessNeed, file rawx.Resource, secrecy Secrecy) bool {
	c := q.circumstances
	hasStandIn := c.Confinement.Sandbox == Confined && q.isConfined() && !c.Unbrokered && c.allowance == nil
	// A package manager's stand-in has all of its settings, so that serves any reader.
	servesIt := need.Searched || need.Capabilities == rawx.Read && c.JudgesText && secret.IsPackageConfig(file.Name)
	return secrecy == SecretValues && (need.NameOnly || hasStandIn && servesIt)
}

// examineForbidden objects to a need on a resource that the pattern at a position of the matched `never` covers.
func (q *inquiry) examineForbidden(need *AccessNeed, resource rawx.Resource, position int) {
	isSecret := resource.Kind == rawx.Path && q.secrecyAt(position) == SecretValues
	var reason string
	if isSecret {
		reason = "the policy lists " + q.Secrets.Files[position-len(q.Never.Paths)] + " under secrets.files"
	} else {
		reason = "the policy lists " + q.Never.patternsFor(resource.Kind)[position] + " under never"
	}
	if isSecret && need.Creates && need.Capabilities == rawx.Write && need.Tree == nil {
		// Nothing is read or lost, but the person's programs will trust the new file.
		q.examineGrants(need, resource)
		if !q.circumstances.allowance.confirms(resource) {
			q.object(Objection{Ground: ConfirmRule, Denied: resource.String(), Reason: reason}, "requires a person's yes to create "+resource.String())
		}
		return
	}
	if need.Incidental && need.Note != "" { // the call itself does not name the resource
		reason += "; " + need.Note
	}
	q.objectToAccess(Objection{Ground: NeverRule, Reason: reason}, need.Capabilities, resource)
}
