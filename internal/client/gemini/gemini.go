// Package gemini holds what Remit knows of Gemini CLI.
package gemini

import (
	"path/filepath"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/settings"
)

const (
	homeVariable           = "GEMINI_CLI_HOME"
	systemSettingsVariable = "GEMINI_CLI_SYSTEM_SETTINGS_PATH"

	settingsFile = ".gemini/settings.json"
	envFile      = ".gemini/.env"
	hookName     = "remit"
)

// Client describes Gemini CLI.
var Client = adapter.Client{
	Name: "gemini", Title: "Gemini CLI", Program: "gemini",
	Rules: ownRules, InSandbox: inSandbox,
	// It has an undocumented "ask", but that overrides the user's own deny rules and hangs a headless run.
	Protocol: &protocol.Protocol{
		Event: hookEvent, ShellTool: "run_shell_command", SessionStart: "SessionStart", ProjectVariable: "GEMINI_PROJECT_DIR",
		KeepsNames: true, Translate: translate, Reply: reply, ReplaceResult: replaceResult,
		Arguments: knownArguments, Memory: &memoryFormat, Prompt: "BeforeAgent", After: []string{"AfterTool"}, Attached: attachedToPrompt,
	},
	Settings: settings.Layout{
		UserFile:     settings.UserFile{Variable: homeVariable, Name: settingsFile},
		File:         settingsFile,
		Dialect:      settings.Dialect{Comments: true},
		Matcher:      ".*",
		Handler:      settings.Handler{Name: hookName, Timeout: settings.HookTimeout * 1000},
		VariableFile: envFile,
		PrivateFile:  envFile,
		ShellMarker:  "GEMINI_CLI",
		NextStep:     "Gemini CLI runs hooks only in a folder that you trust.",
		ServerFiles:  serverFiles,
		Obstacles:    findObstacles,
	},
	StartRule: &startRule,
	Paths: adapter.Paths{
		Folder: ".gemini",
		Protected: []string{
			"/**/.gemini", "/**/.gemini/settings.json", "/**/.gemini/trustedFolders.json", "/**/.gemini/hooks/**", "/**/.gemini/.env",
			"/**/.gemini/{agents,policies,commands,extensions,acknowledgments}/**", "/**/.gemini/{sandbox*,trusted_hooks.json}",
			"/etc/gemini-cli/**", "/Library/Application Support/GeminiCli/**",
		},
		Overrides: []adapter.Override{
			{Variable: homeVariable, From: ".gemini", Below: ".gemini"},
			{Variable: systemSettingsVariable, From: "/etc/gemini-cli/settings.json"},
		},
		Notes:       []string{"~/.gemini/tmp/" + adapter.Project + "/**/{plans,memory,tool-outputs}/**"},
		Projects:    &adapter.ProjectStore{Folder: ".gemini/tmp", Names: projectFolders},
		Memory:      []string{"~/.gemini/GEMINI.md"},
		Skills:      []string{"~/.gemini/skills/**"},
		Credentials: []string{"~/.gemini/oauth_creds.json"},
	},
}

func serverFiles(dir string) ([]settings.ServerFile, error) {
	doc, err := settings.Load(filepath.Join(dir, settingsFile), settings.Dialect{Comments: true, BOM: true})
	if err != nil {
		return nil, err
	}
	return []settings.ServerFile{settings.ServersAt(doc, "mcpServers")}, nil
}
