package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const (
	geminiSettings = ".gemini/settings.json"
	geminiEnv      = ".gemini/.env"
	geminiHookName = "remit"
)

func gemini() *Client {
	return &Client{
		Name: "gemini", Title: "Gemini CLI",
		Settings: geminiSettings, Event: "BeforeTool", ShellTool: "run_shell_command",
		NextStep:    "Gemini CLI runs the hook only if you start it in this very folder and trust the folder.",
		dialect:     dialect{comments: true},
		matcher:     ".*",
		handler:     handler{Name: geminiHookName, Timeout: hookTimeout * 1000},
		variable:    &variableFile{name: geminiEnv, add: addToGeminiEnv},
		serverFiles: geminiServerFiles,
		obstacles:   geminiObstacles,
	}
}

// addToGeminiEnv takes care that Gemini CLI loads only the nearest .env file:
// a new one must not hide the file that holds the user's API key.
func addToGeminiEnv(project, content, agent string) (string, error) {
	if _, err := os.Stat(filepath.Join(project, geminiEnv)); err != nil {
		path, hidden := nearestEnvFile(project)
		if strings.Contains(hidden, "GEMINI_") || strings.Contains(hidden, "GOOGLE_") {
			return "", fmt.Errorf("a new %s would hide the settings in %s: copy them there and install again", geminiEnv, path)
		}
	}
	return withLine(content, 0, agentVariable+"="+strconv.Quote(agent)), nil
}

func nearestEnvFile(project string) (path, content string) {
	folders := []string{project}
	for folder := project; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		folders = append(folders, filepath.Dir(folder))
	}
	if home, err := userFolder("GEMINI_CLI_HOME", ""); err == nil {
		folders = append(folders, home)
	}
	for _, folder := range folders {
		for _, name := range []string{geminiEnv, ".env"} {
			if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
				return filepath.Join(folder, name), string(content)
			}
		}
	}
	return "", ""
}

func geminiObstacles(project string, entry Entry) ([]Obstacle, error) {
	home, err := userFolder("GEMINI_CLI_HOME", "")
	if err != nil {
		return nil, err
	}
	system := "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/GeminiCli/settings.json"
	}
	system = cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), system)

	var obstacles []Obstacle
	needsTrust := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE") != "true"
	own := filepath.Join(project, geminiSettings)
	for _, path := range []string{system, filepath.Join(home, geminiSettings), own} {
		settings, err := loadDocument(path, dialect{comments: true})
		if err != nil {
			return nil, err
		}
		if isOff(decoded[*bool](settings.find("hooksConfig", "enabled"))) {
			obstacles = append(obstacles, disabledBy("hooksConfig.enabled", path))
		}
		disabled := decoded[[]string](settings.find("hooksConfig", "disabled"))
		if slices.Contains(disabled, geminiHookName) || slices.Contains(disabled, entry.Command) {
			obstacles = append(obstacles, disabledBy("hooksConfig.disabled", path))
		}
		if path != own && isOff(decoded[*bool](settings.find("security", "folderTrust", "enabled"))) {
			needsTrust = false
		}
	}
	if !needsTrust {
		return obstacles, nil
	}

	rules, err := loadDocument(filepath.Join(home, ".gemini", "trustedFolders.json"), dialect{comments: true})
	if err != nil {
		return nil, err
	}
	if level := geminiTrust(decoded[map[string]string](&rules.root), project); !strings.HasPrefix(level, "TRUST_") {
		obstacles = append(obstacles, Obstacle{
			Problem: "the folder is not trusted, and until it is Gemini CLI runs no hooks",
			Fix:     "start gemini here and trust the folder, or use /permissions",
			Certain: level != "", // with no rule it asks on starting
		})
	}
	return obstacles, nil
}

// geminiTrust returns the level of the longest rule that covers the project, or "".
func geminiTrust(rules map[string]string, project string) (level string) {
	longest := -1
	for rule, ruleLevel := range rules {
		folder := rule
		if ruleLevel == "TRUST_PARENT" {
			folder = filepath.Dir(rule)
		}
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			folder = resolved
		}
		if relative, err := filepath.Rel(folder, project); err == nil && filepath.IsLocal(relative) && len(rule) > longest {
			longest, level = len(rule), ruleLevel
		}
	}
	return level
}
