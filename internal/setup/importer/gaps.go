package importer

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Gap is a grant without which an agent's tools are of no use. Ravi has no grants on resources.
type Gap struct {
	Agent string            `json:"agent"`
	Lacks rawx.Capabilities `json:"lacks"`
	On    string            `json:"on"`
	Fix   string            `json:"fix"`
}

// Gaps returns the grants that an agent still lacks. Its working directory may be "" if that is not known.
func Gaps(p policy.Definition, folder string) (gaps []Gap) {
	if p.Held.IsSuperadmin() {
		return nil
	}
	grants := p.GrantsThatApply(false)
	add := func(lacks rawx.Capabilities, on, id, scope string) {
		for slices.ContainsFunc(p.Grants, func(grant policy.Grant) bool { return grant.ID == id }) {
			id += "-more"
		}
		if lacks != 0 {
			fix := fmt.Sprintf("remit grants add %s --id %s %s --allow %s", text.ShellWord(store.Agent(p.Agent).String()), id, scope, lacks)
			gaps = append(gaps, Gap{p.Agent, lacks, on, fix})
		}
	}

	onFiles := ifHoldsAny(p, rawx.Read, "Read", "Glob", "Grep", "LSP") |
		ifHoldsAny(p, rawx.Read|rawx.Write, "Edit", "Write", "NotebookEdit") |
		ifHoldsAny(p, rawx.Read|rawx.Write|rawx.Action, "Bash")
	if dir, isKnown := resolveFolder(folder); isKnown {
		pattern := path.Join(text.EscapeGlob(dir.Name), "**")
		add(rawx.Check(grants, dir, onFiles).Missing, dir.String(), "workspace", "--path "+text.ShellWord(pattern))
	} else {
		add(onFiles&^anywhere(grants, func(g rawx.Grant) rawx.Scope { return g.Paths }), "any path", "workspace", "--path 'FOLDER/**'")
	}
	onHosts := ifHoldsAny(p, rawx.Read, "WebFetch")
	add(onHosts&^anywhere(grants, func(g rawx.Grant) rawx.Scope { return g.Hosts }), "any host", "web", "--host HOST")
	return gaps
}

func ifHoldsAny(p policy.Definition, needed rawx.Capabilities, tools ...string) rawx.Capabilities {
	if slices.ContainsFunc(tools, func(tool string) bool { return p.Held.Check(rebac.Use.On(rebac.Tool, tool)).Allowed() }) {
		return needed
	}
	return 0
}

// anywhere returns what the grants allow on at least some resource of one kind.
func anywhere(grants []rawx.Grant, scope func(rawx.Grant) rawx.Scope) (allowed rawx.Capabilities) {
	for _, grant := range grants {
		if len(scope(grant).Allow) > 0 {
			allowed |= grant.Allowed
		}
	}
	return allowed
}

func resolveFolder(folder string) (dir rawx.Resource, isKnown bool) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(folder+"/", "~/") {
		folder = home + folder[1:]
	}
	dir, err := new(fspath.Resolver).Resolve("/", folder)
	return dir, err == nil && path.IsAbs(folder)
}
