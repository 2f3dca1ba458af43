package git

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
