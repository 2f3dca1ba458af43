package cli

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// maxDiffed is the size of the largest file whose lines are compared.
const maxDiffed = 8 << 20

// differ shows the changed lines of files, but no secret.
type differ struct {
	contents *undo.Contents
	short    func(name string) string
	// policies are those of the agents that work where the calls did. With none, no content is shown.
	policies []*policy.Policy
	// known masks the values of their secret files, wherever those have been copied to.
	known *secret.Masker
}

func (a *app) differ(calls undo.History, contents *undo.Contents) differ {
	d := differ{contents: contents, short: shortener()}
	var agents []string
	for _, call := range calls {
		// An undo has no agent of its own.
		if call.Agent != "" {
			agents = append(agents, call.Agent)
		} else if there, err := a.governor.AgentsAt(call.Project); err == nil {
			agents = append(agents, there...)
		}
	}
	var known []secret.Credential
	for _, agent := range slices.Compact(slices.Sorted(slices.Values(agents))) {
		p, err := a.governor.Policy(agent)
		if err != nil {
			a.hint("No content is shown, since Remit cannot tell which files are secret: %v", err)
			return differ{contents: contents, short: d.short}
		}
		sources := credentials.Sources{Home: a.governor.Home(), Policy: p, Session: calls[0].Session, Dir: calls[0].Project, Env: os.Environ()}
		d.policies, known = append(d.policies, p), slices.Concat(known, sources.InCall(), sources.InFiles())
	}
	d.known = secret.NewMasker(known)
	return d
}

func (d differ) mask(content []byte) []byte {
	return []byte(secret.Mask(d.known.Mask(string(content))))
}

func (d differ) isSecret(name string) bool {
	file := rawx.Resource{Kind: rawx.Path, Name: name, FoldCase: true}
	return len(d.policies) == 0 || slices.ContainsFunc(d.policies, func(p *policy.Policy) bool {
		return p.Objects(policy.AccessNeed{Capabilities: rawx.Read, Resource: file, Suspected: true}, policy.Circumstances{AsIfEnforcing: true})
	})
}

func (d differ) diff(f undo.File) string {
	name := text.Printable(d.short(f.Name))
	hasContent := func(s undo.State) bool { return s.IsFile() || s.IsSymlink() }
	switch {
	case !hasContent(f.Before) && !hasContent(f.After) || f.Lost() != "" || f.IsHidden || !f.HasNewContent():
		return ""
	case d.isSecret(f.Name):
		return name + " is secret, so its content is not shown.\n"
	case max(f.Before.Size, f.After.Size) > maxDiffed:
		return name + " is too large to compare.\n"
	}
	before, hasBefore := d.contents.Read(f.Name, f.Before)
	after, hasAfter := d.contents.Read(f.Name, f.After)
	note := ""
	if !hasAfter {
		after, _, hasAfter = undo.Current(f.Name)
		note = name + " has been changed since. This compares with what it holds now.\n"
	}
	switch {
	case !hasBefore || !hasAfter:
		return name + " has been changed since, and no copy is left to compare.\n"
	case bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0:
		return "Binary file " + name + " differs.\n"
	}
	label := func(prefix string, s undo.State) string {
		if !hasContent(s) {
			return "/dev/null"
		}
		return prefix + strings.TrimPrefix(name, "/")
	}
	// Whole files are masked, since a hunk may hold only the middle of a key.
	lines := diff.Diff(label("a/", f.Before), d.mask(before), label("b/", f.After), d.mask(after))
	if _, rest, differs := strings.Cut(string(lines), "\n"); differs {
		return note + rest
	} else if !bytes.Equal(before, after) {
		return note + "In " + name + ", only a masked secret has changed.\n"
	}
	return ""
}
