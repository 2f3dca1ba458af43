// Package claudecode holds what Remit knows of Claude Code.
package claudecode

import (
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/settings"
)

const (
	folderVariable  = "CLAUDE_CONFIG_DIR"
	projectVariable = "CLAUDE_PROJECT_DIR"
	prefixVariable  = "CLAUDE_CODE_SHELL_PREFIX"
	localSettings   = ".claude/settings.local.json"
	hooksOff        = "disableAllHooks"
)

var userSettings = settings.UserFile{Variable: folderVariable, Folder: ".claude", Name: "settings.json"}

// Client describes Claude Code.
var Client = adapter.Client{
	Name: "claude-code", Title: "Claude Code", Program: "claude",
	Rules: ownRules, InSandbox: inSandbox,
	Protocol: &protocol.Protocol{
		Event: "PreToolUse", ShellTool: "Bash", SessionStart: "SessionStart", SubagentStop: "SubagentStop",
		ProjectVariable: projectVariable, PrefixVariable: prefixVariable,
		Prefix: &protocol.Prefix{
			IsCall: `[ "${AI_AGENT##*_}" = agent ]`, Read: readLaunch, Words: commandWords, CheckSize: checkSize, Through: through,
		},
		CanPrompt: true, KeepsDir: true, KeepsHyphens: true,
		Translate: translate, Reply: reply, ReplaceResult: replaceResult,
		Arguments: knownArguments, Memory: &memoryFormat, Prompt: "UserPromptSubmit", After: []string{"PostToolUse", "PostToolUseFailure"},
		AfterBatch: "PostToolBatch", Attached: attachedToPrompt,
	},
	Settings: settings.Layout{
		UserFile:    userSettings,
		File:        localSettings,
		Dialect:     settings.Dialect{BOM: true},
		Matcher:     "*",
		Handler:     settings.Handler{Timeout: settings.HookTimeout, OnFailure: "block"},
		HooksOff:    hooksOff,
		PrivateFile: localSettings,
		ServerFiles: serverFiles,
		Obstacles:   findObstacles,
	},
	Paths: adapter.Paths{
		Folder: ".claude",
		Protected: []string{
			"/**/.claude", "/**/.claude/settings*.json", "/**/.claude/hooks/**", "/**/.claude.json", "/**/" + sharedServers,
			"/**/.claude/{agents,skills,commands,plugins,shell-snapshots,session-env}/**", "/**/.claude/{launch,scheduled_tasks}.json",
			"/etc/claude-code/**", "/Library/Application Support/ClaudeCode/**",
		},
		Overrides: []adapter.Override{
			{Variable: folderVariable, From: ".claude"},
			{Variable: folderVariable, From: ".claude.json", Below: ".claude.json"},
		},
		Notes:       []string{"~/.claude/plans/**", "~/.claude/projects/" + adapter.Project + "/**/{memory,tool-results}/**"},
		Projects:    &adapter.ProjectStore{Folder: ".claude/projects", Names: projectFolders},
		Memory:      []string{"~/.claude/CLAUDE.md", "~/.claude/rules/**"},
		Skills:      []string{"~/.claude/{skills,plugins}/**"},
		Credentials: []string{"~/.claude/.credentials.json"},
	},
	Sandbox:     &ownSandbox,
	Transcripts: &adapter.Transcripts{Folder: "~/.claude/projects", Extension: transcriptExtension, Read: readTranscript},
}
