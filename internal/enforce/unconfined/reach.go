package unconfined

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// reach says what the confined programs of a policy's agent could have changed.
type reach struct{ policy *policy.Policy }

// permits reports whether a confined program has a capability on a resolved path.
// A confirm rule is no bar, since git may check such a file out.
func (r reach) permits(capability rawx.Capabilities, name string) bool {
	need := policy.Access(capability, rawx.Resource{Kind: rawx.Path, Name: name})
	decision := r.policy.Decide([]policy.Need{need}, policy.Circumstances{Confinement: policy.InSandbox()})
	return !slices.ContainsFunc(decision.Objections, func(o policy.Objection) bool { return o.Ground != policy.ConfirmRule })
}

// mayWrite reports whether a confined program could have written a file, or replaced the link that stands for it.
func (r reach) mayWrite(name string) bool {
	var resolver fspath.Resolver
	entry, entryErr := resolver.ResolveEntry("/", name)
	file, fileErr := resolver.Resolve("/", name)
	return entryErr != nil || fileErr != nil || r.mayCreate(entry.Name) || file.Name != entry.Name && r.mayCreate(file.Name)
}

// mayCreate looks at the folders above a resolved path too. That a wildcard forbids a name in a writable
// folder proves nothing: a sandbox protects only the matches that it starts with, and what the policy names in full.
func (r reach) mayCreate(name string) bool {
	patterns := r.policy.PathGlobs()
	for ; !r.permits(rawx.Write, name); name = filepath.Dir(name) {
		if literal := text.EscapeGlob(name); name == "/" || slices.Contains(patterns, literal) || slices.Contains(patterns, literal+"/**") {
			return false
		}
	}
	return true
}

// mayHaveMade reports whether a repository could be a confined program's work.
func (r reach) mayHaveMade(gitDir string) bool { return r.mayWrite(filepath.Join(gitDir, "HEAD")) }

// mayInstallIn reports whether both the policy and the system let a program be put in a folder.
func (r reach) mayInstallIn(folder string) bool {
	info, err := os.Stat(folder)
	// An owner can make a folder writable for a moment.
	isOpen := err != nil || int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() || unix.Access(folder, unix.W_OK) == nil
	return isOpen && r.mayWrite(filepath.Join(folder, "program"))
}

// isProject reports whether a repository is that of the policy file, which every sandbox protects.
func (r reach) isProject(repo git.Repo) bool {
	if len(r.policy.Projects()) == 0 || repo.Top != "" && !slices.Contains(r.policy.WorkTrees(), repo.Top) {
		return false
	}
	project, found := git.Find(r.policy.Projects()[0])
	found = found && slices.Contains(r.policy.WorkTrees(), project.Top)
	commonDir, err := filepath.EvalSymlinks(project.CommonDir)
	return found && err == nil && commonDir == repo.CommonDir && fspath.Within(commonDir, repo.GitDir) && !fspath.Within(commonDir, repo.Top)
}
