package programs

import (
	"strings"

	"example.com/remit/internal/directory/effects"
)

func awk(r *run) {
	script, role := r.scriptFrom(), "read"
	for _, library := range r.values("-i") {
		if role = "edit"; library.Text != "inplace" {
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

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordRune(c rune) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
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
			if depth--; depth < reading {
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
		// The name must be one string, with nothing joined to it.
		if i+2 >= len(tokens) || tokens[i+1][0] != '"' || strings.Contains(tokens[i+1], `\`) || strings.HasPrefix(tokens[i+1], `"/inet`) ||
			!among("; } ) > && ||", tokens[i+2]) && tokens[i+2] != "\n" {
			return false
		}
		r.touch(script.With(strings.Trim(tokens[i+1], `"`)), access)
	}
	return true
}

// awkTokens splits a program into tokens, and fails where versions of awk could split it differently.
func awkTokens(code string) ([]string, bool) {
	var tokens []string
	// Until only unchecked bytes are left, the line is known to read the same whatever its slashes are.
	previous, unchecked := "\n", len(code)
	for code = strings.TrimLeft(code, " \t\r"); code != ""; code = strings.TrimLeft(code, " \t\r") {
		length := 1
		switch c := code[0]; {
		case c == '#':
			code = from(code, "\n")
			continue
		case strings.HasPrefix(code, "\\\n"):
			code = code[2:]
			continue
		case c == '\n' && among(", && || ? :", previous):
			code = code[1:]
			continue
		case c == '"':
			length = quotedLength(code)
		case c == '/' && (previous == ")" || previous == "++" || previous == "--" || among("length getline", previous)):
			// It could be a division or a regular expression. That does no harm if both readings give the same strings and comments.
			if len(code) <= unchecked {
				line, rest, _ := strings.Cut(code[1:], "\n")
				if end := strings.LastIndexByte(line, '/'); end >= 0 && strings.ContainsAny(line[:end], `"#`) {
					return nil, false
				}
				unchecked = len(rest)
			}
		case c == '/':
			length = slashLength(code, previous)
		case isWordRune(rune(c)):
			length = len(code) - len(strings.TrimLeftFunc(code, isWordRune))
			if isDigit(c) {
				length = len(code) - len(strings.TrimLeft(code, "0123456789.")) // "1system(…)" is two tokens.
				if rest := code[length:]; len(rest) > 1 && strings.ContainsAny(rest[:1], "eExX") && isWordRune(rune(rest[1])) {
					length += 1 + len(rest[1:]) - len(strings.TrimLeft(rest[1:], "0123456789"))
					if strings.ContainsAny(rest[:1], "xX") {
						return nil, false
					}
				}
			}
		case len(code) > 1 && among("|| && >> >= <= ++ --", code[:2]):
			length = 2
		}
		if length < 0 {
			return nil, false
		}
		previous, code = code[:length], code[length:]
		tokens = append(tokens, previous)
	}
	return append(tokens, "\n"), true
}

// slashLength returns the length of the token that a slash starts: a division or a regular expression.
func slashLength(code, previous string) int {
	last := previous[len(previous)-1]
	switch {
	case among("print printf return in case do else exit", previous):
	case isWordRune(rune(last)) || last == ']' || last == '"' || last == '.' || last == '/' && len(previous) > 1:
		return 1
	}
	for i := 1; i < len(code); i++ {
		switch code[i] {
		case '\\':
			i++
		case '/':
			return i + 1
		case '[':
			// Only some versions let a slash stand in brackets; the others then fail to compile the expression.
			length := bracketLength(code[i:])
			if length < 0 || strings.Contains(code[i:i+length], `\]`) && strings.ContainsAny(code[i:], `"#`) && strings.Count(code[i:], "/") > 1 {
				return -1
			}
			i += length - 1
		}
	}
	return -1
}

func quotedLength(code string) int {
	for i := 1; i < len(code); i++ {
		switch code[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}
