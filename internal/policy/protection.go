package policy

import (
	"slices"
	"strings"

	"example.com/remit/rawx"
)

// Protection holds the path patterns that keep an agent from switching Remit off.
type Protection struct {
	// Private may be neither read nor written.
	Private []string
	// ReadOnly may not be written, and nor may what [ProtectedConfig] lists.
	ReadOnly []string
}

// ProtectedConfig returns the patterns of the files, wherever they lie, that install or
// disable hooks and servers, or make git run code. Their folders are included,
// since replacing a folder replaces its files.
func ProtectedConfig() []string {
	return []string{
		"/**/.claude", "/**/.claude/settings*.json", "/**/.claude/hooks/**", "/**/.claude.json",
		"/**/.codex", "/**/.codex/hooks.json", "/**/.codex/*.toml", "/**/.codex/hooks/**", "/**/.codex/.env",
		"/**/.gemini", "/**/.gemini/settings.json", "/**/.gemini/trustedFolders.json", "/**/.gemini/hooks/**", "/**/.gemini/.env",
		"/etc/claude-code/**", "/etc/codex/**", "/etc/gemini-cli/**",
		"/Library/Application Support/ClaudeCode/**", "/Library/Application Support/GeminiCli/**",
		"/**/.mcp.json",
		"/**/.git", "/**/.git/hooks/**", "/**/.git/config", "/**/.git/**/config.worktree",
		"/**/.git/modules/**/hooks/**", "/**/.git/modules/**/config",
		// These say where a work tree's config is, and which work trees "./" covers.
		"/**/.git/**/commondir", "/**/.git/worktrees/**/gitdir",
	}
}

// installed returns the part of [ProtectedConfig] that Remit's own hook is installed in.
func installed() []string {
	return []string{"/**/.claude/settings.local.json", "/**/.codex/hooks.json", "/**/.gemini/settings.json"}
}

// forbids returns the capabilities of a need that may not be had on a path, and why.
func (p Protection) forbids(need *Need, file rawx.Resource) (rawx.Capabilities, string) {
	if slices.ContainsFunc(p.Private, file.MatchesAnyName) {
		return need.Capabilities, "Remit's own state is closed to agents"
	}
	config := ProtectedConfig()
	if need.Discarded != "" && need.Discarded != file.Name {
		// Many npm packages ship their author's client settings by accident.
		if config = installed(); strings.Contains(file.Name, "/node_modules/") {
			config = nil
		}
	}
	if need.Capabilities.Contains(rawx.Write) &&
		(slices.ContainsFunc(p.ReadOnly, file.MatchesAnyName) || slices.ContainsFunc(config, file.MatchesAnyName)) {
		return rawx.Write, "no agent may change the files that govern it"
	}
	return 0, ""
}
