package governor

import (
	"os"
	"path"
	"slices"

	"example.com/remit/internal/gitrepo"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// mayObeyMadeRepository reports whether a call has git work in a repository that a
// confined program could have made, with a config or hooks that name any command.
func mayObeyMadeRepository(p *policy.Policy, needs []policy.Need) bool {
	runsGit := slices.ContainsFunc(needs, func(need policy.Need) bool {
		return need.Command != nil && (need.Command.Program == "git" || need.Command.Program == "gh")
	})
	return runsGit && slices.ContainsFunc(needs, func(need policy.Need) bool {
		if need.Resource.Kind != rawx.Path {
			return false
		}
		// The call itself may complete a repository, and git looks for a remote under two names.
		name := need.Resource.Name
		return need.Fills && path.Base(name) == "HEAD" || liesInMadeRepository(p, name) || liesInMadeRepository(p, name+".git")
	})
}

func liesInMadeRepository(p *policy.Policy, name string) bool {
	for folder := name; folder != "/"; folder = path.Dir(folder) {
		repo, isTop := gitrepo.At(folder)
		if isTop && isProjectRepository(p, repo) {
			return false
		}
		if isTop || isBareRepository(folder) {
			write := policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: folder})
			objections := policy.Decide(p, []policy.Need{write}, policy.Circumstances{Confined: true}).Objections
			// Self-protection covers only the repositories that were there when a program started.
			return !slices.ContainsFunc(objections, func(o policy.Objection) bool { return o.Ground != policy.SelfProtection })
		}
	}
	return false
}

// isProjectRepository reports whether a work tree is the policy file's, or shares its config and hooks.
func isProjectRepository(p *policy.Policy, repo gitrepo.Repo) bool {
	if !slices.Contains(p.Projects, repo.Top) {
		return false
	}
	first, _ := gitrepo.At(p.Projects[0])
	return repo.CommonDir == first.CommonDir
}

// isBareRepository leaves out a .git, which is judged by its work tree.
func isBareRepository(folder string) bool {
	_, err := os.Lstat(path.Join(folder, "HEAD"))
	return err == nil && path.Base(folder) != ".git"
}
