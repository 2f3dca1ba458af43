// Package codex holds what Remit knows of Codex.
package codex

import (
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/settings"
)

const (
	folderVariable = "CODEX_HOME"
	configFile     = ".codex/config.toml"
	trustStep      = "start codex, and approve Remit's hooks under /hooks"
)

// Client describes Codex.
var Client = adapter.Client{
	Name: "codex", Title: "Codex", Program: "codex",
	Rules: ownRules, InSandbox: inSandbox,
	Protocol: &protocol.Protocol{
		Event: "PreToolUse", ShellTool: "Bash", SessionStart: "SessionStart",
		Translate: translate, Reply: reply, ReplaceResult: replaceResult,
		Arguments: knownArguments, Memory: &memoryFormat, Prompt: "UserPromptSubmit", After: []string{"PostToolUse"},
	},
	Settings: settings.Layout{
		UserFile:       settings.UserFile{Variable: folderVariable, Folder: ".codex", Name: "hooks.json"},
		File:           ".codex/hooks.json",
		InMainCheckout: true,
		Matcher:        "*",
		Handler:        settings.Handler{Timeout: settings.HookTimeout, OnFailure: "block"},
		VariableFile:   configFile,
		ShellMarker:    "CODEX_THREAD_ID",
		NextStep:       "Codex skips a hook until you trust it: " + trustStep + ".",
		ServerFiles:    serverFiles,
		Obstacles:      findObstacles,
	},
	Paths: adapter.Paths{
		Folder: ".codex",
		Protected: []string{
			"/**/.codex", "/**/.codex/hooks.json", "/**/.codex/*.toml", "/**/.codex/hooks/**", "/**/.codex/.env", "/etc/codex/**",
			"/**/.codex/{rules,agents,plugins,shell_snapshots}/**",
		},
		Overrides:   []adapter.Override{{Variable: folderVariable, From: ".codex"}},
		Memory:      []string{"~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md", "~/.codex/memories/**"},
		Skills:      []string{"~/.codex/{skills,plugins}/**"},
		Credentials: []string{"~/.codex/auth.json"},
	},
	Sandbox: &ownSandbox,
}
