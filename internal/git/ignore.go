package git

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/text"
)

// IgnoreRule is one line in the syntax of gitignore(5).
type IgnoreRule struct {
	// Negated is set by a leading "!".
	Negated bool

	glob               string
	anchored, onlyDirs bool
}

// ParseIgnoreRule reads a line. Ripgrep knows {a,b}; git does not.
func ParseIgnoreRule(line string, braces bool) (IgnoreRule, bool) {
	if line = strings.TrimRight(line, "\r\n"); !strings.HasSuffix(line, `\ `) {
		line = strings.TrimRight(line, " ")
	}
	if line == "" || line[0] == '#' {
		return IgnoreRule{}, false
	}
	var rule IgnoreRule
	line, rule.Negated = strings.CutPrefix(line, "!")
	line, rule.onlyDirs = strings.CutSuffix(line, "/")
	rule.anchored = strings.Contains(line, "/")
	rule.glob = strings.TrimPrefix(line, "/")
	if strings.HasSuffix(rule.glob, "/**") {
		rule.glob += "/*" // What is inside the folder, and not the folder itself.
	}
	if !braces {
		rule.glob = strings.ReplaceAll(strings.ReplaceAll(rule.glob, "{", `\{`), "}", `\}`)
	}
	return rule, doublestar.ValidatePattern(rule.glob)
}

func (r IgnoreRule) matches(name string, isDir bool) bool {
	if !r.anchored {
		name = path.Base(name)
	}
	return (isDir || !r.onlyDirs) && doublestar.MatchUnvalidated(r.glob, name)
}

// IgnoreLines returns the rules that ignore exactly these paths.
func IgnoreLines(names []string) string {
	var rules strings.Builder
	escapeBlanks := strings.NewReplacer(" ", `\ `, "\n", "?")
	for _, name := range names {
		rules.WriteString("/" + escapeBlanks.Replace(text.EscapeGlob(name)) + "\n")
	}
	return rules.String()
}

// ExcludeFile returns the repository's ignore file that is not committed.
func (r Repo) ExcludeFile() string { return path.Join(r.CommonDir, "info", "exclude") }
