package gemini

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/text"
)

func ownRules(project string) (rules []adapter.Rule, err error) {
	if project == "" {
		if project, err = settings.UserFolder(homeVariable, ""); err != nil {
			return nil, err
		}
	}
	paths, _ := filepath.Glob(filepath.Join(text.EscapeGlob(project), ".gemini", "policies", "*.toml")) // the pattern is sound
	for _, path := range paths {
		content, err := settings.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(content, settings.Marker) {
			continue
		}
		var file struct {
			Rules []map[string]any `toml:"rule"`
		}
		if err := toml.Unmarshal([]byte(content), &file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, written := range file.Rules {
			rules = append(rules, readRule(path, written)...)
		}
	}
	return rules, nil
}

// readRule returns a rule for each prefix of a command that it names.
func readRule(path string, written map[string]any) (rules []adapter.Rule) {
	rule := adapter.Rule{File: path}
	rule.Effect = map[string]adapter.Effect{"allow": adapter.Allow, "ask_user": adapter.Ask, "deny": adapter.Deny}[fmt.Sprint(written["decision"])]
	var about []string
	for _, key := range []string{"mcpName", "toolName", "commandRegex", "argsPattern", "modes", "subagent"} {
		if value, isSet := written[key]; isSet {
			about = append(about, fmt.Sprint(key, "=", value))
		}
	}
	rule.Written = strings.Join(about, " ")
	isPlain := rule.Written == "" || rule.Written == "toolName=run_shell_command"
	prefixes, isList := written["commandPrefix"].([]any)
	if !isList {
		prefixes = []any{written["commandPrefix"]}
	}
	for _, prefix := range prefixes {
		one := rule
		if command, isText := prefix.(string); isText {
			if one.Written = strings.TrimSpace(rule.Written + " commandPrefix=" + command); isPlain && !strings.Contains(command, "*") {
				one.Command = command
			}
		}
		rules = append(rules, one)
	}
	return rules
}
