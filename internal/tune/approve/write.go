package approve

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Written is an approval that has been put in a policy file.
type Written struct {
	File string `json:"file"`
	// IsSynced is false if the file held other changes, which a person has yet to put into effect.
	IsSynced bool `json:"synced"`
	policy.Leave
}

// Write moves the approval of a call into its project's remit.yaml. With none standing, it writes what [Denial] would grant.
func Write(g *governor.Governor, id string) (Written, error) {
	s, stands, err := lastingFor(g, id)
	if err != nil {
		return Written{}, err
	}
	p, err := g.Policy(s.Agent)
	if err != nil {
		return Written{}, err
	}
	if len(p.Projects()) == 0 {
		return Written{}, fmt.Errorf("agent:%s has no project", s.Agent)
	}
	written := Written{File: filepath.Join(p.Projects()[0], "remit.yaml"), Leave: s.Leave}
	file, err := config.Load(written.File)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s has no remit.yaml: run `remit init` there first", p.Projects()[0])
	}
	if err != nil {
		return Written{}, err
	}
	addition, err := outlineOf(s.Leave, p.Projects())
	if err != nil {
		return Written{}, err
	}
	edited, err := file.Edit(nameIn(file, s.Agent), func(body *yaml.Node) { config.Merge(body, addition) })
	if err != nil {
		return Written{}, err
	}
	// A sync would also put into effect whatever else the file has gained, as from a checkout.
	err = g.View(func(tx *store.Tx) error {
		copies, err := tx.Files()
		for _, synced := range copies {
			written.IsSynced = written.IsSynced || synced.Path == file.Path && store.Digest(synced.Content) == store.Digest(file.Content)
		}
		return err
	})
	if err == nil {
		err = os.WriteFile(file.Path, edited.Content, 0o644) //nolint:gosec // It exists, and keeps its mode.
	}
	if err != nil || !written.IsSynced {
		return written, err
	}
	if _, err := sync.Files(g, file.Path); err != nil {
		return Written{}, errors.Join(err, os.WriteFile(file.Path, file.Content, 0o644)) //nolint:gosec // As above.
	}
	if stands {
		_, err = Revoke(g, id)
	}
	return written, err
}

// lastingFor returns what stands for a call beyond one run of it, or else what would permit it.
func lastingFor(g *governor.Governor, id string) (s approval.Standing, stands bool, err error) {
	all, err := List(g)
	if i := slices.IndexFunc(all, func(s approval.Standing) bool { return s.ID == id && !s.IsEmpty() }); err != nil {
		return s, false, err
	} else if i >= 0 {
		return all[i], true, nil
	}
	record, err := g.Log().Find(id)
	if err != nil {
		return s, false, err
	}
	planned, err := Plan(g, &record.Entry, Term{})
	return approval.Standing{Agent: planned.Subject.ID, Leave: policy.Leave{Relations: planned.Relations, Grants: planned.Grants}}, false, err
}

// nameIn returns what a file calls an agent, which in a second clone goes by another id.
func nameIn(file *config.File, agent string) string {
	if slices.Contains(config.AgentIDs(file), agent) || file.OnlyAgent() == "" {
		return agent
	}
	if _, subagent, isDelegate := strings.Cut(agent, "/"); isDelegate {
		return file.OnlyAgent() + "/" + subagent
	}
	return file.OnlyAgent()
}

// outlineOf returns the keys of an agent that give a leave, with paths that hold on a colleague's machine too.
func outlineOf(leave policy.Leave, projects []string) (*yaml.Node, error) {
	var lines strings.Builder
	for _, key := range []struct {
		name string
		kind rebac.Type
	}{{"tools", rebac.Tool}, {"executables", rebac.Executable}} {
		var ids []string
		for _, permission := range leave.Relations {
			if permission.Object.Type == key.kind {
				ids = append(ids, permission.Object.ID)
			}
		}
		if ids != nil {
			fmt.Fprintf(&lines, "%s: %s\n", key.name, text.YAMLList(ids))
		}
	}
	for _, permission := range leave.Relations {
		if kind := permission.Object.Type; kind != rebac.Tool && kind != rebac.Executable {
			return nil, fmt.Errorf("only tools, programs and grants can be written: add %s by hand", permission)
		}
	}
	for i, grant := range leave.Grants {
		if i == 0 {
			lines.WriteString("grants:\n")
		}
		writeGrant(&lines, grant, projects)
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(lines.String()), &document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}

func writeGrant(lines *strings.Builder, grant policy.Grant, projects []string) {
	grant.Paths = rawx.Scope{Allow: portable(grant.Paths.Allow, projects), Deny: portable(grant.Paths.Deny, projects)}
	fmt.Fprintf(lines, "- id: %s\n", text.YAMLScalar(grant.SuggestedID()))
	if grant.When != "" {
		fmt.Fprintf(lines, "  when: %s\n", grant.When)
	}
	for _, kind := range []rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint} {
		if scope := policy.ScopeOf(&grant.Grant, kind); len(scope.Deny) > 0 {
			fmt.Fprintf(lines, "  %ss: {allow: %s, deny: %s}\n", kind, text.YAMLList(scope.Allow), text.YAMLList(scope.Deny))
		} else if len(scope.Allow) > 0 {
			fmt.Fprintf(lines, "  %ss: {allow: %s}\n", kind, text.YAMLList(scope.Allow))
		}
	}
	for _, port := range grant.Ports { // An approval is for one at most.
		fmt.Fprintf(lines, "  ports: [%d]\n", port)
	}
	if grant.Repos != nil {
		fmt.Fprintf(lines, "  repos: %s\n", text.YAMLList(grant.Repos))
	}
	if grant.Branches != nil {
		fmt.Fprintf(lines, "  branches: %s\n", text.YAMLList(grant.Branches))
	}
	if grant.Login {
		lines.WriteString("  login: true\n")
	}
	fmt.Fprintf(lines, "  allowed: [%s]\n", strings.ReplaceAll(grant.Allowed.String(), ",", ", "))
}

// portable starts patterns from the project or the home, where they lie in one.
func portable(patterns, projects []string) (relative []string) {
	home, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
	for _, pattern := range patterns {
		for i, folder := range append(slices.Clip(projects), home) {
			if folder = text.EscapeGlob(folder); len(folder) < 2 || !fspath.Within(folder, pattern) {
				continue
			}
			// With a last slash, it would mean all that is in the folder too.
			start, rest := ".", cmp.Or(pattern[len(folder):], "/.")
			if i == len(projects) {
				start = "~"
			}
			pattern = start + rest
			break
		}
		if !slices.Contains(relative, pattern) {
			relative = append(relative, pattern)
		}
	}
	return relative
}
