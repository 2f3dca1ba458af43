// Package text keeps words that came from users and agents from being taken
// for anything else: an escape code, a second line, shell syntax or a glob.
package text

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Printable returns s as one line that is safe for a terminal. Control and
// formatting characters, such as those that reverse text, are spelt out.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isHidden) {
		return s
	}
	var line strings.Builder
	for _, r := range s {
		if isHidden(r) {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// PrintableLines is Printable that keeps line breaks and tabs, for a page that shows them as such.
func PrintableLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Printable(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

func isHidden(r rune) bool { return !unicode.IsGraphic(r) }

// ShellWord quotes s so that a POSIX shell reads it as one literal word.
func ShellWord(s string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:,@+", r)
	}
	if s != "" && !strings.ContainsFunc(s, needsQuotes) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// ShellLine quotes each word of a command.
func ShellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = ShellWord(word)
	}
	return strings.Join(quoted, " ")
}

const globSyntax = `*?[]{}\`

// EscapeGlob returns the path pattern that matches name and nothing else.
func EscapeGlob(name string) string {
	if !strings.ContainsAny(name, globSyntax) {
		return name
	}
	var pattern strings.Builder
	for _, b := range []byte(name) {
		if strings.IndexByte(globSyntax, b) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(b)
	}
	return pattern.String()
}

// SplitGlob cuts an absolute path pattern into the longest path that it spells
// out, unescaped, and the rest, which is empty or starts with "/".
func SplitGlob(pattern string) (literal, rest string) {
	var name []byte
	nameCut, patternCut := 0, 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '*', '?', '[', '{':
			return string(name[:nameCut]), pattern[patternCut:]
		case '/':
			nameCut, patternCut = len(name), i
		case '\\':
			i = min(i+1, len(pattern)-1)
		}
		name = append(name, pattern[i])
	}
	return string(name), ""
}

// LazyRegexp compiles an expression on first use, since each of Remit's short processes would otherwise pay for it at its start.
func LazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
