package programs

import "strings"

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
		case isDigit(c):
			length = numberLength(code)
		case isWordRune(rune(c)):
			length = len(code) - len(strings.TrimLeftFunc(code, isWordRune))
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

// numberLength returns the length of the number that starts the code, or -1 for one in hexadecimal,
// which only some versions read. It ends where its digits do: "1system(…)" is two tokens.
func numberLength(code string) int {
	rest := strings.TrimLeft(code, "0123456789.")
	if len(rest) > 1 && isWordRune(rune(rest[1])) {
		switch rest[0] {
		case 'x', 'X':
			return -1
		case 'e', 'E':
			rest = strings.TrimLeft(rest[1:], "0123456789")
		}
	}
	return len(code) - len(rest)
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

// quotedLength returns the length of the string that starts the code, or -1.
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

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordRune(c rune) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}
