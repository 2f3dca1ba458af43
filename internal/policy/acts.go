package policy

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Act is what a running program does to a name, where that bears on its protection.
type Act uint8

const (
	// Edit is any change, and is held to every rule.
	Edit Act = iota
	// EditUnapproved is Edit, without what a person has confirmed for the call.
	EditUnapproved
	// Create is Edit of a name that is absent.
	Create
	// Remove takes a name away. Protected config may go, unless it governs a project or the home.
	Remove
	// KeepRepository is a change to git's own files whose content has been found harmless.
	KeepRepository
	// CheckOut is git's making or removing of a file, as a commit of people's has it.
	CheckOut
	// Clone is CheckOut in a work tree that was empty, where all that the commit holds must appear.
	Clone
	// readStandIn is the reading of what the sandbox shows in a secret file's place.
	readStandIn
)

// anyDepth is the part of a pattern that makes it hold in every folder.
const anyDepth = "/**/"

// Bars returns the first ground on which the call may not have capabilities on a file, or "".
func (f FileAccess) Bars(capabilities rawx.Capabilities, file rawx.Resource, act Act) Ground {
	a, need := *f.allowance, Access(capabilities, file)
	switch a.act = act; act {
	case EditUnapproved:
		a.confirmed = nil
	case Clone:
		need.CheckedOut = true
		a.confirmed = []string{"/**"}
	case CheckOut:
		need.CheckedOut = true
	case Create:
		need.Creates = true
	case Remove:
		need.Discarded = f.DiscardedAround(file.Name)
	default:
	}
	if objections := f.policy.Decide([]Need{need}, Circumstances{Confinement: InSandbox(), allowance: &a}).Objections; len(objections) > 0 {
		return objections[0].Ground
	}
	return ""
}

// ProtectedBelow returns the names below a folder that a rule spells out, whether or not they exist.
// A link in the folder's place would put other files under those names.
func (f FileAccess) ProtectedBelow(folder string) (names []string) {
	for _, root := range f.closedRoots() {
		if root != folder && fspath.Within(folder, root) {
			names = append(names, root)
		}
	}
	return slices.Concat(names, git.ConfigBelow(folder), f.allowance.settingsBelow(folder))
}

func (p *Policy) closedRoots() (roots []string) {
	globs := slices.Concat(p.protection.Private, p.protection.ReadOnly, p.protection.Config)
	for _, pattern := range p.Patterns(rawx.Path) {
		if pattern.List != AllowList && pattern.List != ExceptList {
			globs = append(globs, pattern.Glob)
		}
	}
	for _, glob := range globs {
		if root, rest := text.SplitGlob(glob); rest == "" || rest == "/**" {
			roots = append(roots, root)
		} else if root != "" && !strings.HasPrefix(rest, anyDepth) {
			roots = append(roots, root+"/"+AnyName)
		}
	}
	return roots
}

// binding returns those of the protected config's patterns that hold for an act on a file.
func (a *allowance) binding(p *Protection, config []string, file rawx.Resource) []string {
	isGits := func(pattern string) bool {
		return slices.Contains(git.ProtectedConfig(), pattern) || slices.Contains(p.Repositories, pattern)
	}
	isAnywhere := func(pattern string) bool { return strings.HasPrefix(pattern, anyDepth) }
	without := func(test func(string) bool) []string { return slices.DeleteFunc(slices.Clone(config), test) }
	switch owner := p.ownerOf(file); {
	case len(file.Aliases) > 0:
		return config
	case a.isScratch(owner):
		return without(isAnywhere)
	case a.act == Remove && a.isNested(owner):
		return append(without(isAnywhere), p.HookFiles...)
	case a.act == KeepRepository:
		return without(isGits)
	case a.act == Clone:
		return without(func(pattern string) bool { return isAnywhere(pattern) && !isGits(pattern) })
	default:
		return config
	}
}

// ownerOf returns the folder that a piece of protected config governs: /app for /app/.git/hooks/pre-commit.
func (p *Protection) ownerOf(file rawx.Resource) string {
	for file.Aliases = nil; file.Name != "/" && slices.ContainsFunc(p.Config, file.MatchesAnyName); {
		file.Name = path.Dir(file.Name)
	}
	return file.Name
}

// isNested reports whether a folder lies in a project, and is neither the top of one nor the home.
func (a *allowance) isNested(folder string) bool {
	return !slices.Contains(a.governed, folder) && slices.ContainsFunc(a.projects, func(project string) bool { return fspath.Within(project, folder) })
}

// isScratch reports whether a folder lies among temporary files, caches or installed packages, where no one starts a client.
func (a *allowance) isScratch(folder string) bool {
	roots := slices.Clip(a.scratch)
	for _, packages := range []string{"/node_modules/", "/site-packages/"} {
		if i := strings.LastIndex(folder, packages); i >= 0 {
			roots = append(roots, folder[:i+len(packages)-1])
		}
	}
	return slices.ContainsFunc(roots, func(root string) bool {
		// A project may lie in a temporary folder, and a client also obeys the folders above it.
		return root != folder && fspath.Within(root, folder) && !slices.ContainsFunc(a.governed, func(top string) bool {
			return fspath.Within(root, top) && (fspath.Within(top, folder) || fspath.Within(folder, top))
		})
	})
}

// admits reports whether `never` gives way to a checkout: it does where it names a kind of file, and not a place.
func (n *AccessNeed) admits(never Never, file rawx.Resource) bool {
	if !n.CheckedOut {
		return false
	}
	never.Paths = slices.DeleteFunc(slices.Clone(never.Paths), func(pattern string) bool { return strings.Contains(pattern, anyDepth) })
	return !never.Covers(file)
}
