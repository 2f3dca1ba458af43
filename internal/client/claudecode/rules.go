package claudecode

import (
	"path/filepath"
	"strings"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

func ownRules(project string) (rules []adapter.Rule, err error) {
	paths, root := []string{filepath.Join(project, ".claude", "settings.json"), filepath.Join(project, localSettings)}, "."
	if project == "" {
		user, err := userSettings.Path()
		if err != nil {
			return nil, err
		}
		paths, root = []string{user}, text.EscapeGlob(filepath.Dir(user))
	}
	for _, path := range paths {
		file, err := settings.Load(path, settings.Dialect{BOM: true})
		if err != nil {
			return nil, err
		}
		for _, effect := range []adapter.Effect{adapter.Deny, adapter.Ask, adapter.Allow} {
			for _, written := range settings.Decoded[[]string](file.Find("permissions", string(effect))) {
				rule := adapter.Rule{Effect: effect, File: path, Written: written}
				readRule(&rule, root)
				rules = append(rules, rule)
			}
		}
	}
	return rules, nil
}

// readRule fills in what Tool(specifier) is about. Root is where a path that starts with one slash begins.
func readRule(rule *adapter.Rule, root string) {
	tool, specifier, _ := strings.Cut(strings.TrimSpace(rule.Written), "(")
	specifier, isClosed := strings.CutSuffix(specifier, ")")
	if !isClosed || specifier == "" {
		return
	}
	switch tool {
	case "Bash":
		for _, anyRest := range []string{":*", " *"} {
			if start, isPrefix := strings.CutSuffix(specifier, anyRest); isPrefix && !strings.Contains(start, "*") {
				rule.Command = start
			}
		}
	case "WebFetch":
		if host, isDomain := strings.CutPrefix(specifier, "domain:"); isDomain {
			rule.Host = host
		}
	case "Read":
		rule.Path, rule.Access = pathOfRule(specifier, root, rule.Effect), rawx.Read
	case "Edit", "Write":
		rule.Path, rule.Access = pathOfRule(specifier, root, rule.Effect), rawx.Write
	}
}

// pathOfRule reads a pattern as .gitignore does, in which a bare name holds at any depth. An allow is taken at its narrowest.
func pathOfRule(pattern, root string, effect adapter.Effect) string {
	switch {
	case strings.HasPrefix(pattern, "//"):
		return pattern[1:]
	case strings.HasPrefix(pattern, "/"):
		return root + pattern
	case effect != adapter.Allow && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
		return "./**/" + pattern
	}
	return pattern
}
