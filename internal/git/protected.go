package git

import (
	"path"
	"strings"

	"example.com/remit/internal/fspath"
)

// ProtectedConfig returns the patterns of the files, wherever they lie, that make git run code.
// Their folders are included, since replacing a folder replaces its files.
func ProtectedConfig() []string {
	return []string{
		"/**/.git", "/**/.git/hooks/**", "/**/.git/config", "/**/.git/**/config.worktree",
		"/**/.git/modules/**/hooks/**", "/**/.git/modules/**/config",
		// These say where a work tree's config is, and which work trees "./" covers.
		"/**/.git/**/commondir", "/**/.git/worktrees/**/gitdir",
	}
}

// IsMetadata reports whether name is the .git of the work tree at top, or a file in it that is no hook.
func IsMetadata(top, name string) bool {
	return !strings.Contains(name+"/", "/hooks/") && fspath.Within(path.Join(top, ".git"), name)
}
