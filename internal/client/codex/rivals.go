package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// rivalHook names another hook that runs before a shell command. Codex keeps the rewrite of whichever ends last.
func rivalHook(project string) string {
	for _, config := range configFiles(project) {
		for path, decode := range map[string]func([]byte, any) error{config: toml.Unmarshal, filepath.Join(filepath.Dir(config), "hooks.json"): json.Unmarshal} {
			var file struct {
				Hooks struct {
					PreToolUse []struct {
						Matcher string
						Hooks   []struct{ Command string }
					}
				}
			}
			if content, err := os.ReadFile(path); err != nil || decode(content, &file) != nil {
				continue // Nor does Codex load it.
			}
			for _, group := range file.Hooks.PreToolUse {
				for _, hook := range group.Hooks {
					if !isRemits(hook.Command) && mayMatchShell(group.Matcher) {
						return "the hook `" + hook.Command + "` in " + path
					}
				}
			}
		}
	}
	return ""
}

func isRemits(command string) bool {
	command = strings.ReplaceAll(command, "'", "")
	return strings.Contains(command, "remit-hook codex") || strings.Contains(command, "remit hook codex")
}

func mayMatchShell(matcher string) bool {
	matches, err := regexp.MatchString(matcher, "Bash")
	return matches || err != nil
}
