package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/remit/internal/client/settings"
)

func findObstacles(project string, entry settings.Entry) ([]settings.Obstacle, error) {
	home, err := settings.UserFolder(homeVariable, "")
	if err != nil {
		return nil, err
	}
	system := "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/GeminiCli/settings.json"
	}
	system = cmp.Or(os.Getenv(systemSettingsVariable), system)

	var obstacles []settings.Obstacle
	needsTrust := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE") != "true"
	own := filepath.Join(project, settingsFile)
	for _, path := range []string{system, filepath.Join(home, settingsFile), own} {
		file, err := settings.Load(path, settings.Dialect{Comments: true})
		if err != nil {
			return nil, err
		}
		if settings.IsOff(settings.Decoded[*bool](file.Find("hooksConfig", "enabled"))) {
			obstacles = append(obstacles, settings.DisabledBy("hooksConfig.enabled", path))
		}
		disabled := settings.Decoded[[]string](file.Find("hooksConfig", "disabled"))
		if slices.Contains(disabled, hookName) || slices.Contains(disabled, entry.Command) {
			obstacles = append(obstacles, settings.DisabledBy("hooksConfig.disabled", path))
		}
		if path != own && settings.IsOff(settings.Decoded[*bool](file.Find("security", "folderTrust", "enabled"))) {
			needsTrust = false
		}
	}
	if !needsTrust {
		return obstacles, nil
	}

	rules, err := settings.Load(filepath.Join(home, ".gemini", "trustedFolders.json"), settings.Dialect{Comments: true})
	if err != nil {
		return nil, err
	}
	if level := trustLevel(settings.Decoded[map[string]string](&rules.Root), project); !strings.HasPrefix(level, "TRUST_") {
		obstacles = append(obstacles, settings.Obstacle{
			Problem: "the folder is not trusted, and until it is Gemini CLI runs no hooks",
			Fix:     "start gemini here and trust the folder, or use /permissions",
			Certain: level != "", // with no rule it asks on starting
		})
	}
	return obstacles, nil
}

// trustLevel returns the level of the longest rule that covers the project, or "".
func trustLevel(rules map[string]string, project string) (level string) {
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
