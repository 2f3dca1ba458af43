// Package client holds what Remit knows of each coding client.
package client

import "path/filepath"

// ProtectedConfig returns the patterns of the files, wherever they lie, that install or disable a client's
// hooks and servers. Their folders are included, since replacing a folder replaces its files.
func ProtectedConfig() []string {
	return []string{
		"/**/.claude", "/**/.claude/settings*.json", "/**/.claude/hooks/**", "/**/.claude.json",
		"/**/.codex", "/**/.codex/hooks.json", "/**/.codex/*.toml", "/**/.codex/hooks/**", "/**/.codex/.env",
		"/**/.gemini", "/**/.gemini/settings.json", "/**/.gemini/trustedFolders.json", "/**/.gemini/hooks/**", "/**/.gemini/.env",
		"/etc/claude-code/**", "/etc/codex/**", "/etc/gemini-cli/**",
		"/Library/Application Support/ClaudeCode/**", "/Library/Application Support/GeminiCli/**",
		"/**/.mcp.json",
	}
}

// HookFiles returns the part of [ProtectedConfig] that Remit's own hook is installed in.
func HookFiles() []string {
	return []string{"/**/.claude/settings.local.json", "/**/.codex/hooks.json", "/**/.gemini/settings.json"}
}

// Folders returns the name of each client's own folder, in a project and in the home.
func Folders() []string { return []string{".claude", ".codex", ".gemini"} }

// Relocation is a file or folder of a client's that a variable has moved.
type Relocation struct {
	// From is its usual place: a path below the user's home, such as ".claude", or else an absolute one.
	From string
	// To is absolute.
	To string
}

// Relocations returns what an environment has moved.
func Relocations(getenv func(name string) string) (moved []Relocation) {
	add := func(variable, from, below string) {
		if to := getenv(variable); filepath.IsAbs(to) {
			moved = append(moved, Relocation{from, filepath.Join(to, below)})
		}
	}
	add("CLAUDE_CONFIG_DIR", ".claude", "")
	add("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json")
	add("CODEX_HOME", ".codex", "")
	add("GEMINI_CLI_HOME", ".gemini", ".gemini")
	add("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "/etc/gemini-cli/settings.json", "")
	return moved
}
