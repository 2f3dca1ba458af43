package governor

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"example.com/remit/internal/client"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// protection returns the files that no agent may touch: Remit's own, and the protected config of each client and of git.
func (b *binder) protection(home string, policyFiles, projects []string) policy.Protection {
	config, hookFiles := slices.Concat(client.ProtectedConfig(), git.ProtectedConfig()), client.HookFiles()
	protection := policy.Protection{
		Private:   b.withTargets([]string{text.EscapeGlob(home) + "/**"}),
		ReadOnly:  b.withTargets(escapeAll(slices.Concat(policyFiles, binaries()))),
		Config:    slices.Concat(config, b.withTargets(b.relocated(config, "/**/"))),
		HookFiles: slices.Concat(hookFiles, b.withTargets(b.relocated(slices.Concat(hookFiles, client.UserHookFiles()), "/**/"))),
	}
	for _, project := range projects {
		repo, found := git.Find(project)
		if found && path.Base(repo.CommonDir) != ".git" && !slices.Contains(protection.Repositories, git.ProtectedIn(repo.CommonDir)[0]) {
			protection.Repositories = append(protection.Repositories, b.withTargets(git.ProtectedIn(repo.CommonDir))...)
		}
	}
	protection.Config = append(protection.Config, protection.Repositories...)
	for _, moved := range b.relocations {
		if path.IsAbs(moved.From) {
			protection.Config = append(protection.Config, b.withTargets([]string{text.EscapeGlob(moved.To)})...)
		} else if folder, err := b.resolver.Resolve("/", moved.To); err == nil && slices.Contains(client.Folders(), moved.From) {
			protection.ClientFolders = append(protection.ClientFolders, folder.Name)
		}
	}
	return protection
}

// binaries returns the running program, and the places of Remit's programs beside it.
var binaries = sync.OnceValue(func() []string {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	folder := filepath.Dir(self)
	return slices.Compact([]string{filepath.Join(folder, "remit"), self, filepath.Join(folder, "remit-hook")})
})

func escapeAll(paths []string) []string {
	patterns := make([]string, len(paths))
	for i, name := range paths {
		patterns[i] = text.EscapeGlob(name)
	}
	return patterns
}
