package governor

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// spread makes each pattern that starts with [policy.Anywhere] hold in the folders that the agent is granted beside its projects,
// and in those that a yes opens.
func spread(sources *policy.Sources, opened []policy.ApprovedPath) {
	inSession := sources.Agent
	inSession.Grants = slices.Concat(inSession.Grants, sources.Session.Grants)
	folders := inSession.Folders(opened...)
	definitions := []*policy.Definition{&sources.Agent}
	for i := range sources.Parents {
		definitions = append(definitions, &sources.Parents[i])
	}
	if sources.Subagent != nil {
		definitions = append(definitions, sources.Subagent)
	}
	if sources.Fleet != nil {
		definitions = append(definitions, &sources.Fleet.Definition)
	}
	firstBase := len(definitions)
	for _, d := range definitions {
		if d.Base != nil {
			definitions = append(definitions, d.Base)
		}
	}
	for i, d := range definitions {
		written, named := d.Never.Paths, slices.Concat(d.Never.Paths, d.Secrets.Files)
		paths, except, files := patternList{patterns: d.Never.Paths}, patternList{patterns: d.Never.Except}, patternList{patterns: d.Secrets.Files}
		var anywhere policy.Rules
		for _, stored := range d.Stored {
			anywhere.Never.Paths = appendAnywhere(anywhere.Never.Paths, stored.Never.Paths)
			anywhere.Never.Except = appendAnywhere(anywhere.Never.Except, stored.Never.Except)
			anywhere.Secrets.Files = appendAnywhere(anywhere.Secrets.Files, stored.Secrets.Files)
		}
		for _, folder := range folders {
			if slices.ContainsFunc(d.Projects, func(project string) bool { return strings.HasPrefix(folder, text.EscapeGlob(project)+"/") }) {
				continue
			}
			// By granting a folder, a project's file must not carry the user's exceptions to a place that the user has closed.
			excepts := i < firstBase || slices.Contains(d.Folders(), folder) || !mayMatchIn(written, folder)
			if paths.addBelow(folder, anywhere.Never.Paths); excepts {
				except.addBelow(folder, anywhere.Never.Except)
			}
			for _, system := range systemFolders {
				if strings.HasPrefix(system, folder) && !mayMatchIn(named, system) {
					except.addBelow(system, []string{"**"})
				}
			}
			files.addBelow(folder, anywhere.Secrets.Files)
		}
		d.Never.Paths, d.Never.Except, d.Secrets.Files = paths.patterns, except.patterns, files.patterns
	}
}

// openedBy returns the folders, outside some projects, that a yes to some objections would open.
func openedBy(needs []policy.Need, objections []policy.Objection, projects []string) (folders []policy.ApprovedPath) {
	for _, need := range policy.Only[policy.AccessNeed](policy.Unmet(needs, objections)) {
		path := policy.ApprovedPath{Capabilities: need.Capabilities, Name: need.Resource.Name, Recursive: need.Tree != nil}
		if need.IsOnPath() && path.ShowsAllBelow() && !slices.ContainsFunc(projects, func(project string) bool { return fspath.Within(project, path.Name) }) {
			folders = append(folders, path)
		}
	}
	return folders
}

// systemFolders hold no secret of the person's, but many files that are named like one. A grant on all of the machine spreads no pattern to them.
var systemFolders = []string{
	"/sys/", "/usr/bin/", "/usr/sbin/", "/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/libexec/", "/usr/share/", "/nix/store/",
	"/etc/ssl/certs/", "/etc/pki/ca-trust/", "/etc/ca-certificates/",
}

// mayMatchIn reports whether one of some patterns could match in a folder, which is a pattern that ends in a slash.
func mayMatchIn(patterns []string, folder string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		place, _ := text.SplitGlob(pattern)
		place = text.EscapeGlob(place) + "/"
		return strings.HasPrefix(place, folder) || strings.HasPrefix(folder, place)
	})
}

func appendAnywhere(found, patterns []string) []string {
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, policy.Anywhere) {
			found = append(found, pattern)
		}
	}
	return found
}

// patternList is a list of patterns that gains none twice.
type patternList struct {
	patterns []string
	// has is made at the first addition, since most calls make none.
	has map[string]bool
}

func (l *patternList) addBelow(folder string, patterns []string) {
	if l.has == nil && len(patterns) > 0 {
		l.has = make(map[string]bool, len(l.patterns))
		for _, pattern := range l.patterns {
			l.has[pattern] = true
		}
	}
	for _, pattern := range patterns {
		if below := folder + pattern; !l.has[below] {
			l.patterns, l.has[below] = append(l.patterns, below), true
		}
	}
}

// markCreations finds the needs that would create a secret file.
func markCreations(p *policy.Policy, needs []policy.Need) {
	for i := range needs {
		need, _ := needs[i].(policy.AccessNeed)
		if need.IsOnPath() && need.Capabilities == rawx.Write && !need.Suspected && p.SecrecyOf(need.Resource) == policy.SecretValues {
			_, err := os.Lstat(need.Resource.Name)
			need.Creates = errors.Is(err, fs.ErrNotExist)
			needs[i] = need
		}
	}
}
