package secret

import (
	"slices"
	"strings"
)

// maxExamined is the length past which a candidate is masked unexamined, which keeps the search linear.
const maxExamined = 256

// tokenPrefix returns the length of the issuer's prefix that text starts with, or 0.
func tokenPrefix(text string) int {
	var prefixes []string
	switch text[0] {
	case 'A':
		prefixes = []string{"AKIA", "ASIA", "AIza", "AGE-SECRET-KEY-", "ATATT"}
	case 'S':
		prefixes = []string{"SG."}
	case 'd':
		prefixes = []string{"dop_v1_", "dckr_pat_"}
	case 'e':
		prefixes = []string{"eyJ"}
	case 'g':
		prefixes = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gsk_"}
	case 'h':
		prefixes = []string{"hf_", "hvs."}
	case 'l', 'n', 'p', 'r':
		prefixes = []string{"lin_api_", "npm_", "ntn_", "pypi-", "rk_live_", "rk_test_"}
	case 's':
		prefixes = []string{"sk-", "sk_live_", "sk_test_", "shpat_", "sbp_"}
	case 'w', 'x', 'y':
		prefixes = []string{"whsec_", "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-", "xai-", "ya29."}
	}
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return len(prefix)
		}
	}
	return 0
}

// findToken returns the part of a word that follows an issuer's prefix, if it is a token.
func findToken(text string, word span) span {
	const shortest = 16
	for at := word.start; at+shortest < word.end; at++ {
		followsEscape := at == word.start+1 && word.start > 0 && text[word.start-1] == '\\'
		if at > word.start && isAlphanumeric(text[at-1]) && !followsEscape {
			continue
		}
		start := at + tokenPrefix(text[at:word.end])
		if start == at {
			continue
		}
		if rest := text[start:word.end]; len(rest) > maxExamined || len(rest) >= shortest && isTokenBody(rest) {
			return span{start, word.end}
		}
	}
	return span{}
}

// isTokenBody tells a token from a name that merely starts like one, such as
// npm_config_registry: names are made of short or plain lower-case words.
func isTokenBody(text string) bool {
	for run := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '-' || c == '_' || c == '.' }) {
		if len(run) >= 16 || len(run) >= 8 && strings.ContainsAny(run, "0123456789") && strings.ToLower(run) != run {
			return true
		}
	}
	return false
}

// nameKind is what a name says of the value that it is given.
type nameKind uint8

const (
	ordinary nameKind = iota
	// suggestive names, such as key, hold a secret only if the value looks like one.
	suggestive
	secretName
	authorization
	cookie
)

func classify(name string, inQuery bool) nameKind {
	var buffer [64]byte
	if len(name) > len(buffer) {
		name = name[len(name)-len(buffer):]
	}
	for i := range len(name) {
		if buffer[i] = name[i] | 0x20; !isAlphanumeric(name[i]) {
			buffer[i] = '_'
		}
	}
	plain := strings.TrimLeft(string(buffer[:len(name)]), "_")
	endsIn := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(plain, word) })
	}
	holds := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(plain, word) })
	}
	switch {
	case endsIn("authorization"):
		return authorization
	case endsIn("cookie"):
		return cookie
	case strings.HasPrefix(plain, "no_"), endsIn("file", "path", "dir", "name", "id", "url", "stdin"):
		return ordinary
	case endsIn("token", "secret", "password", "passwd", "passphrase", "_pass", "_pwd", "apikey", "api_key", "access_key",
		"secret_key", "private_key", "accesskey", "secretkey", "privatekey", "accountkey", "_signature"),
		strings.HasSuffix(name, "_KEY"), name == "KEY", name == "PASS", name == "SSHPASS", name == "_auth", name == "_password",
		inQuery && (plain == "key" || plain == "sig" || plain == "signature" || plain == "auth" || plain == "pwd"):
		return secretName
	case holds("token", "secret", "password", "credential"), endsIn("key", "auth", "pass"), inQuery && plain == "code":
		return suggestive
	default:
		return ordinary
	}
}

// isReference reports whether value only says where a secret is kept.
func isReference(value string) bool {
	if rest, isExpansion := strings.CutPrefix(value, "$"); isExpansion {
		return rest == "" || !isDigit(rest[0])
	}
	for _, start := range [...]string{"./", "../", "~/", "{{", Masked} {
		if strings.HasPrefix(value, start) {
			return true
		}
	}
	// A key in base64 may start with a slash too, but does not go on in lower case alone.
	folder, _, isNested := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	return strings.HasPrefix(value, "/") && isNested && len(folder) > 1 && (folder == strings.ToLower(folder) || folder == "Users")
}

func isLiteral(value string) bool {
	switch value {
	case "true", "false", "True", "False", "None", "null", "nil":
		return false
	default:
		return !isReference(value)
	}
}

// looksRandom reports whether value holds a long run that mixes letters and digits.
func looksRandom(value string) bool {
	if isReference(value) {
		return false
	}
	for at := 0; at < len(value); at++ {
		end := skip(value, at, isAlphanumeric)
		run := value[at:end]
		if len(run) >= 7 && len(value) >= 10 && strings.ContainsAny(run, "0123456789") && skip(run, 0, isDigit) < len(run) {
			return true
		}
		at = end
	}
	return false
}
