package governor

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/client"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// ProjectsOf returns what "./" covers for a project: its folder, and the
// same folder in each of the repository's other work trees.
func ProjectsOf(folder string) []string {
	if !path.IsAbs(folder) {
		return nil
	}
	projects := []string{folder}
	if repo, found := git.Find(folder); found {
		for _, top := range repo.Siblings() {
			projects = append(projects, path.Join(top, strings.TrimPrefix(folder, repo.Top)))
		}
	}
	return projects
}

// binder makes stored path patterns absolute.
//
// Calls are judged on resolved paths, so a pattern that passes through a link
// must be resolved too. A deny follows its links afresh on every call. An allow
// follows them only when a person syncs it (see Settle), or an agent could
// widen a grant by putting a link in the place of a granted folder.
type binder struct {
	resolver fspath.Resolver
	// userHome and relocations are those of the call's environment.
	userHome    string
	relocations []client.Relocation
	getenv      func(name string) string
	// stores holds the patterns of the package stores, by the home that was last asked about.
	stores map[string][]string
}

func newBinder(getenv func(name string) string) *binder {
	return &binder{userHome: getenv("HOME"), relocations: client.Relocations(getenv), getenv: getenv}
}

func (b *binder) bind(rules policy.Rules, projects []string, userHome string) policy.Rules {
	syncedHome := []string{userHome}
	// A client may run with another HOME, whose secrets are as worth keeping.
	eitherHome := syncedHome
	if b.userHome != userHome && path.IsAbs(b.userHome) {
		eitherHome = []string{userHome, b.userHome}
	}
	return rules.MapPaths(
		func(patterns []string) []string {
			return client.ExpandProject(anchor(b.withStores(patterns, projects, userHome), projects, syncedHome), projects, userHome)
		},
		func(patterns []string) []string {
			anchored := client.ExpandProject(anchor(b.withStores(patterns, projects, userHome), projects, eitherHome), projects, userHome)
			return b.withTargets(append(anchored, b.relocated(patterns, "~/")...))
		},
	)
}

// relocated returns, for each pattern that follows start with a client's folder, the same pattern where that folder has been moved to.
func (b *binder) relocated(patterns []string, start string) (moved []string) {
	for _, relocation := range b.relocations {
		for _, pattern := range patterns {
			if rest, found := strings.CutPrefix(pattern, start+relocation.From); found && (rest == "" || rest[0] == '/') {
				moved = append(moved, text.EscapeGlob(relocation.To)+rest)
			}
		}
	}
	return moved
}

// anchor makes patterns absolute: one for each home if it starts with "~/", and else one for each project.
func anchor(patterns, projects, homes []string) []string {
	anchored := make([]string, 0, len(patterns))
	for _, pattern := range patterns {
		if path.IsAbs(pattern) {
			anchored = append(anchored, pattern)
			continue
		}
		folders := projects
		if rest, inHome := strings.CutPrefix(pattern, "~/"); inHome {
			folders, pattern = homes, rest
		} else if strings.HasPrefix(pattern, "../") {
			// What lies beside the project does not lie beside its worktrees.
			folders = projects[:min(1, len(projects))]
		}
		for _, folder := range folders {
			anchored = append(anchored, path.Join(text.EscapeGlob(folder), pattern))
		}
	}
	return anchored
}

// withTargets adds, for each absolute pattern that starts with a linked path, the same pattern at the link's target.
func (b *binder) withTargets(patterns []string) []string {
	all := slices.Clip(patterns)
	for _, pattern := range patterns {
		literal, rest := text.SplitGlob(pattern)
		if !path.IsAbs(literal) {
			continue
		}
		// A loop of links leads to no file, so there is no target to add.
		if target, err := b.resolver.Resolve("/", literal); err == nil && target.Name != literal {
			all = append(all, path.Join(text.EscapeGlob(target.Name), rest))
		}
	}
	return all
}

// Settle prepares rules for storing: each allow pattern outside the project
// gains its resolved form, such as /private/tmp/** for /tmp/** on macOS.
func Settle(rules policy.Rules, userHome string) (policy.Rules, error) {
	b := binder{getenv: os.Getenv}
	var err error
	requireHome := func(patterns []string) []string {
		if !path.IsAbs(userHome) && slices.ContainsFunc(patterns, func(p string) bool { return strings.HasPrefix(p, "~/") }) {
			err = errors.New("the policy uses ~, but HOME is not set to an absolute path")
		}
		return patterns
	}
	settled := rules.MapPaths(func(patterns []string) []string {
		outside := anchor(b.withStores(requireHome(patterns), nil, userHome), nil, []string{userHome})
		return slices.Concat(patterns, b.withTargets(outside)[len(outside):])
	}, requireHome)
	return settled, err
}

// SettlePatterns does the same for the absolute allow patterns of a manual grant.
func SettlePatterns(patterns []string) []string { return new(binder).withTargets(patterns) }
