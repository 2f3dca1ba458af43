package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/text"
)

// Rules are Starlark. A call that is not written with plain values is listed as it stands, and not understood.
var (
	prefixRule   = text.LazyRegexp(`(?m)^[ \t]*prefix_rule\s*\((?:"(?:[^"\\]|\\.)*"|'[^'\n]*'|#.*|[^)])*\)`)
	rulePattern  = text.LazyRegexp(`\bpattern\s*=\s*\[([^\[\]]*?),?\s*\]\s*[,)]`)
	ruleDecision = text.LazyRegexp(`\bdecision\s*=\s*["'](\w+)["']`)
)

func ownRules(project string) (rules []adapter.Rule, err error) {
	folder := filepath.Join(project, ".codex")
	if project == "" {
		if folder, err = settings.UserFolder(folderVariable, ".codex"); err != nil {
			return nil, err
		}
	}
	paths, _ := filepath.Glob(filepath.Join(text.EscapeGlob(folder), "rules", "*.rules")) // the pattern is sound
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, call := range prefixRule().FindAllString(string(content), -1) {
			rule := adapter.Rule{Effect: adapter.Allow, File: path, Written: strings.Join(strings.Fields(call), " ")}
			if decision := ruleDecision().FindStringSubmatch(call); decision != nil {
				rule.Effect = map[string]adapter.Effect{"allow": adapter.Allow, "prompt": adapter.Ask, "forbidden": adapter.Deny}[decision[1]]
			}
			var words []string
			pattern := rulePattern().FindStringSubmatch(call)
			if pattern != nil && json.Unmarshal([]byte("["+pattern[1]+"]"), &words) == nil &&
				!slices.ContainsFunc(words, func(word string) bool { return strings.ContainsAny(word, " *") }) {
				rule.Command = strings.Join(words, " ")
			}
			rules = append(rules, rule)
		}
	}
	return rules, nil
}
