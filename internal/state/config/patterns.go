package config

import (
	"fmt"
	"path"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
)

func hostPattern(text string) (string, error) { return rawx.ParsePattern(rawx.Host, text) }

func endpointPattern(text string) (string, error) { return rawx.ParsePattern(rawx.Endpoint, text) }

// pathPattern returns a clean pattern that is absolute or starts with "./",
// "../" or "~/". It refuses what would silently match nothing, since a deny
// that matches nothing protects nothing.
func pathPattern(text string) (string, error) {
	if text == toolchain.StoresPattern {
		return text, nil
	} else if strings.HasPrefix(text, toolchain.StoresPattern) {
		return "", fmt.Errorf("%q: %s stands alone, for all that is in each package store", text, toolchain.StoresPattern)
	}
	// As in .gitignore, "dir/" means the folder with all that is in it.
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	if _, err := rawx.ParsePattern(rawx.Path, text); err != nil {
		return "", err
	}
	first, rest, _ := strings.Cut(text, "/")
	switch {
	case first == "":
		return path.Clean(text), nil
	case first == "~" && path.Clean("./"+rest) == ".":
		return "~/", nil
	case first == "~":
		return "~/" + path.Clean("./"+rest), nil
	case first[0] == '~' || first[0] == '$':
		return "", fmt.Errorf("%q: only ~/ is expanded: write ~/ for your home, ./ for the policy file's folder, or the full path", text)
	case strings.HasPrefix(first, `.\`) || strings.HasPrefix(first, `..\`) || strings.HasPrefix(first[1:], `:\`):
		return "", fmt.Errorf("%s: a backslash only escapes the next character: put / between folders", text)
	case first[0] == '!':
		return "", fmt.Errorf("%q: there is no negation with !: use deny or except", text)
	}
	switch clean := path.Clean(text); {
	case clean == "." || clean == "..":
		return clean + "/", nil
	case strings.HasPrefix(clean, "../"):
		return clean, nil
	default:
		return "./" + clean, nil
	}
}

// patternAnywhere is pathPattern for a list in which a pattern may start with [policy.Anywhere].
func patternAnywhere(text string) (string, error) {
	pattern, err := pathPattern(text)
	if strings.HasPrefix(text, policy.Anywhere) {
		pattern = strings.TrimPrefix(pattern, "./")
	}
	return pattern, err
}

func variablePattern(text string) (string, error) {
	if strings.ContainsAny(strings.TrimSuffix(text, "*"), "=$* ") {
		return "", fmt.Errorf("%q: write a variable's name alone, such as NPM_TOKEN or AWS_*", text)
	}
	return text, nil
}
