package programs

import (
	"strings"

	"example.com/remit/internal/analysis/effects"
)

func awk(r *run) {
	script, role := r.scriptFrom(), "read"
	for _, library := range r.values("-i") {
		role = "edit"
		if library.Text != "inplace" {
			r.inline(library)
		}
	}
	for _, reading := range readings(script) {
		tokens, ok := awkTokens(reading.Text)
		if !ok || !reading.Known() || !r.awkFiles(reading, tokens) {
			r.inline(reading)
		}
	}
	r.roles = handled
	for _, operand := range r.operands {
		name, _, assigns := strings.Cut(operand.Text, "=")
		switch {
		case strings.HasPrefix(operand.Text, "/inet"):
			r.inline(operand)
		case !assigns || name == "" || isDigit(name[0]) || strings.TrimFunc(name, isWordRune) != "":
			r.judge(role, operand)
		}
	}
}

// awkFiles records the files that a program names, and reports whether that is all that it can reach.
func (r *run) awkFiles(script word, tokens []string) bool {
	// printing and reading hold the depth of parentheses at which a print or getline is open, or -1.
	depth, printing, reading := 0, -1, -1
	for i, token := range tokens {
		access := effects.Access{}
		switch token {
		case "system", "|", "@", "ARGV", "SYMTAB", "extension":
			return false
		case "(", "[":
			depth++
		case ")", "]":
			depth--
			if depth < reading {
				reading = -1
			}
		case "print", "printf":
			printing = depth
		case "getline":
			reading = depth
		case ";", "}", "\n":
			printing, reading = -1, -1
		case ">", ">>":
			if depth <= printing {
				access = effects.Write
			}
		case "<":
			if depth <= reading {
				access, reading = effects.Read, -1
			}
		}
		if access.Capabilities == 0 {
			continue
		}
		name, ok := plainFileName(tokens[i+1:])
		if !ok {
			return false
		}
		r.touch(script.With(name), access)
	}
	return true
}

// plainFileName returns the file that tokens start with, if that is one plain string with nothing joined to it.
func plainFileName(tokens []string) (string, bool) {
	if len(tokens) < 2 || tokens[0][0] != '"' {
		return "", false
	}
	name, ends := strings.Trim(tokens[0], `"`), tokens[1] == "\n" || among("; } ) > && ||", tokens[1])
	return name, ends && !strings.Contains(name, `\`) && !strings.HasPrefix(name, "/inet")
}
