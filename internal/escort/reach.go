package escort

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/gitrepo"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// reach says what an agent's confined programs could have changed.
type reach struct{ policy *policy.Policy }

// mayWrite reports whether a confined program can write a file, or replace the link that stands for it.
func (r reach) mayWrite(name string) bool {
	var resolver fspath.Resolver
	entry, entryErr := resolver.ResolveEntry("/", name)
	file, fileErr := resolver.Resolve("/", name)
	return entryErr != nil || fileErr != nil || len(r.objections(entry)) == 0 || len(r.objections(file)) == 0
}

// mayCheckOut reports whether a confined git can write a file of the work tree.
func (r reach) mayCheckOut(name string) bool {
	return !slices.ContainsFunc(r.objections(rawx.Resource{Kind: rawx.Path, Name: name}), func(o policy.Objection) bool {
		return o.Ground != policy.ConfirmRule
	})
}

func (r reach) objections(file rawx.Resource) []policy.Objection {
	return policy.Decide(r.policy, []policy.Need{policy.Access(rawx.Write, file)}, policy.Circumstances{Confined: true}).Objections
}

// mayHaveMade reports whether a repository could be a confined program's work. That its config
// is self-protected proves nothing: a sandbox protects only the repositories that it starts with.
func (r reach) mayHaveMade(gitDir string) bool { return r.mayWrite(filepath.Join(gitDir, "HEAD")) }

// mayInstallIn reports whether both the policy and the system let a program be put in a folder.
func (r reach) mayInstallIn(folder string) bool {
	info, err := os.Stat(folder)
	// An owner can make a folder writable for a moment.
	isOpen := err != nil || int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() || unix.Access(folder, unix.W_OK) == nil
	return isOpen && r.mayWrite(filepath.Join(folder, "program"))
}

// isProject reports whether a repository is that of the policy file, which every sandbox protects.
func (r reach) isProject(repo gitrepo.Repo) bool {
	if len(r.policy.Projects) == 0 || repo.Top != "" && !slices.Contains(r.policy.Projects, repo.Top) {
		return false
	}
	project, found := gitrepo.At(r.policy.Projects[0])
	commonDir, err := filepath.EvalSymlinks(project.CommonDir)
	return found && err == nil && commonDir == repo.CommonDir && fspath.Within(commonDir, repo.GitDir) && !fspath.Within(commonDir, repo.Top)
}
