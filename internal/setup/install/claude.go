package install

import (
	"path/filepath"
	"runtime"
	"slices"
)

func claudeCode() *Client {
	return &Client{
		Name: "claude-code", Title: "Claude Code",
		Settings: ".claude/settings.local.json", Event: "PreToolUse", ShellTool: "Bash",
		dialect:     dialect{bom: true},
		matcher:     "*",
		handler:     handler{Timeout: hookTimeout, OnFailure: "block"},
		serverFiles: claudeServerFiles,
		obstacles:   claudeObstacles,
	}
}

func claudeObstacles(project string, _ Entry) ([]Obstacle, error) {
	user, err := userFolder("CLAUDE_CONFIG_DIR", ".claude")
	if err != nil {
		return nil, err
	}
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	managedFiles, _ := filepath.Glob(filepath.Join(managed, "managed-settings.d", "*.json")) // the pattern is sound
	managedFiles = append(managedFiles, filepath.Join(managed, "managed-settings.json"))

	var obstacles []Obstacle
	for _, path := range slices.Concat(managedFiles, []string{
		filepath.Join(user, "settings.json"),
		filepath.Join(project, ".claude", "settings.json"),
		filepath.Join(project, ".claude", "settings.local.json"),
	}) {
		settings, err := loadDocument(path, dialect{bom: true})
		if err != nil {
			continue // nor does the client load it
		}
		if decoded[bool](settings.find("disableAllHooks")) {
			obstacles = append(obstacles, disabledBy("disableAllHooks", path))
		}
		if slices.Contains(managedFiles, path) && decoded[bool](settings.find("allowManagedHooksOnly")) {
			obstacles = append(obstacles, disabledBy("allowManagedHooksOnly", path))
		}
	}
	return obstacles, nil
}
