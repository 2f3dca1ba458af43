package secret

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
)

// InFile returns the credentials in a secret file, bar the values of the keys that are revealed.
func InFile(name, content string, reveals func(key string) bool) []Credential {
	var found credentials
	content, wasUTF16 := fromUTF16(content)
	if found.inFile(name, content, reveals); wasUTF16 {
		for _, credential := range found {
			found = append(found, credential.inUTF16())
		}
	}
	return found
}

// InVariable returns the credentials in a variable of the environment.
func InVariable(name, value string) []Credential {
	var found credentials
	if len(value) >= shortestWeak {
		found.inValue(piece{key: name, text: value}, false)
	}
	return found
}

// InText returns the credentials that a text shows by its form, such as the password in a URL.
func InText(text string) []Credential {
	var found credentials
	found.inText(text)
	return found
}

// shortestWeak is the least that a password has which is masked after its key.
const shortestWeak = 4

type credentials []Credential

func (c *credentials) inFile(name, content string, reveals func(key string) bool) {
	// A state or a manifest is full of digests and ids, while a file of settings has few random values that are not secret.
	trustsLooks := formatOf(name, content) == assignments
	isOneWord := !strings.ContainsAny(strings.TrimSpace(content), " \t\n")
	scan(name, content, func(p piece) {
		switch {
		case p.kind == privateKey:
			c.add("", p.text)
		case p.kind == value && !reveals(p.key):
			c.inValue(p, trustsLooks)
		case p.kind == unknown && isOneWord && !strings.Contains(p.text, ":"):
			c.add("", p.text)
		case p.kind == unknown:
			for line := range strings.Lines(p.text) {
				c.inUnparsed(path.Base(name), strings.TrimSpace(line), reveals)
			}
			if strings.Contains(path.Base(name), "env") && !strings.Contains(p.text, "=") && !strings.Contains(p.text, "://") {
				for _, run := range randomRuns(p.text) {
					c.add("", run)
				}
			}
		}
	})
}

func (c *credentials) inUnparsed(base, line string, reveals func(key string) bool) {
	if uncommented := strings.TrimLeft(line, "#; \t"); uncommented != line {
		c.inFile("", uncommented+" \n ", reveals)
		return
	}
	c.inText(line)
	switch words, columns := strings.Fields(line), strings.SplitN(line, ":", 5); {
	case strings.Contains(base, "netrc"):
		if i := slices.Index(words, "password"); i >= 0 && i+1 < len(words) {
			c.add("password ", words[i+1])
		}
	case strings.Contains(base, "pgpass") && len(columns) == 5:
		c.add(columns[3]+":", columns[4])
	}
}

func (c *credentials) inValue(p piece, trustsLooks bool) {
	c.inText(p.text)
	isSecret, isPublic := judgeKey(p.key, p.text)
	switch _, afterScheme, isURL := strings.Cut(p.text, "://"); {
	case isPublic && !isURL, isReference(p.text) && !mayBePassword(p.text):
	case isURL:
		// A webhook's secret is a part of its path.
		if _, route, _ := strings.Cut(afterScheme, "/"); isTelling(p.key, p.text) {
			for _, run := range randomRuns(route) {
				c.add("", run)
			}
		}
	case strings.HasPrefix(p.text, "{") && json.Valid([]byte(p.text)):
		c.inFile("", p.text, func(string) bool { return false })
	case isSecret:
		c.add(p.lead, p.text)
	case trustsLooks && !strings.ContainsAny(p.text, " \n") && randomRuns(p.text) != nil && !isReference(p.text):
		c.add("", p.text)
	}
}

func (c *credentials) inText(text string) {
	for _, found := range findSecrets(text) {
		start, before := found.start, ""
		word := strings.LastIndexFunc(text[max(0, start-64):start], func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) }) + 1 + max(0, start-64)
		switch {
		case word < start && findToken(text, span{word, found.end}) == found:
			// Without its issuer's prefix a token is still the secret, so the prefix need not come first.
		case strings.HasPrefix(text[found.end:], "@"):
			before = text[strings.LastIndexByte(text[:start], '/')+1 : start]
		}
		if secret := text[start:found.end]; before != secret+":" {
			c.add(before, secret)
		}
	}
}

// add records a value in each spelling that output is likely to give it.
// One that could be an ordinary word or number counts only after the text that came before it.
func (c *credentials) add(before, value string) {
	value = strings.TrimSpace(value)
	if lines := strings.Split(strings.ReplaceAll(value, `\n`, "\n"), "\n"); len(lines) > 1 {
		// A diff or a log puts something before each line.
		for _, line := range lines {
			if line = strings.TrimSpace(strings.TrimSuffix(line, `\r`)); len(line) >= window && !strings.HasPrefix(line, "-----") {
				c.add("", line)
			}
		}
		if strings.Contains(value, "\n") || strings.Contains(value, "-----") {
			return
		}
	}
	switch {
	case len(value) < shortestWeak || isPlaceholder(value):
	case isWeak(value):
		if before != "" {
			*c = append(*c, Credential{before, value})
		}
	default:
		spellings := []string{value}
		if skip(value, 0, isWordByte) < len(value) {
			encoded, _ := json.Marshal(value) // A string always encodes.
			decoded, _ := url.PathUnescape(value)
			var unescaped string
			_ = json.Unmarshal([]byte(`"`+value+`"`), &unescaped) // It stays empty unless the value is escaped so.
			spellings = append(spellings, string(encoded[1:len(encoded)-1]), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value),
				url.QueryEscape(value), decoded, unescaped, strings.ReplaceAll(value, "'", `'\''`), escapeInDoubleQuotes(value))
		}
		for i, spelling := range spellings {
			if len(spelling) >= window && !slices.Contains(spellings[:i], spelling) {
				*c = append(*c, Credential{Value: spelling})
			}
		}
	}
}

// MayHoldCredential is false of a text that is too weak to be masked by itself, as then is each part of it.
func MayHoldCredential(text string) bool { return !isWeak(text) }

// escapeInDoubleQuotes spells a value as `export -p` does.
func escapeInDoubleQuotes(value string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value)
}

// mayBePassword reports whether a value that starts as a variable or a path does may be a password all the same.
func mayBePassword(value string) bool {
	if value[0] == '$' {
		return !strings.ContainsAny(value, "{(/") && strings.ToUpper(value) != value || strings.Count(value, "$") > 2 && isDigit(value[len(value)-1])
	}
	return randomRuns(value) != nil
}

// judgeKey says whether a key names a credential, or else something that is known to be none, as API_KEY_ID does.
func judgeKey(key, value string) (isSecret, isPublic bool) {
	// The key of an npm token starts with its registry.
	name := splitCamelCase(key[strings.LastIndexByte(key, ':')+1:])
	words := wordsOf(name)
	if len(words) == 0 {
		return false, false
	}
	switch words[len(words)-1] {
	case "ID", "NAME", "USER", "USERNAME", "EMAIL", "TYPE", "FILE", "PATH", "DIR", "SOCK", "URL", "URI", "HOST", "DOMAIN", "PORT", "REGION",
		"BUCKET", "ARN", "SHA", "COMMIT", "VERSION", "ALGORITHM", "METHOD", "PROVIDER", "ISSUER", "AUDIENCE", "HEADER", "PREFIX", "ALIAS",
		"TTL", "EXPIRY", "EXPIRATION", "AT", "ADDRESS", "FINGERPRINT":
		isPublic = !strings.HasPrefix(key, "OP_SESSION_") && !strings.HasSuffix(name, "SECRET_ID")
	}
	// In a structured file, a bare "key" is mostly the name of something.
	isPublic = isPublic || slices.Contains(words, "PUBLISHABLE") || strings.HasSuffix(strings.ToUpper(name), "PUBLIC_KEY") || key == "key" && isWeakOrWordy(value)
	return !isPublic && (isTelling(name, value) || isTelling(key, value)), isPublic
}

func splitCamelCase(name string) string {
	var split strings.Builder
	for i := range len(name) {
		if i > 0 && 'A' <= name[i] && name[i] <= 'Z' && 'a' <= name[i-1] && name[i-1] <= 'z' {
			split.WriteByte('_')
		}
		split.WriteByte(name[i])
	}
	return split.String()
}

// isWeak reports whether a value could well turn up by chance: it is short, a number, or a word or two.
func isWeak(value string) bool {
	isWordy := skip(value, 0, func(c byte) bool { return isWordByte(c) && !isDigit(c) }) == len(value)
	return len(value) < window || len(value) < 16 && (isWordy || skip(value, 0, isDigit) == len(value))
}

func isWeakOrWordy(value string) bool { return isWeak(value) || !looksRandom(value) }

// isPlaceholder reports whether a value is what a sample or a local service has in a credential's place.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	switch lower {
	case "true", "false", "null", "none", "root", "admin", "test", "guest", "pass", "password", "secret", "postgres", "mysql", "redis", "minioadmin":
		return true
	}
	if strings.Trim(lower, lower[:1]+"-") == "" || strings.Contains(lower, standInWord) || strings.Contains(value, Masked) {
		return true
	}
	hints := [...]string{"change", "example", "your", "xxx", "placeholder", "todo", "replace", "dummy", "<"}
	return !strings.ContainsAny(value, "0123456789") && len(value) < 48 &&
		slices.ContainsFunc(hints[:], func(hint string) bool { return strings.Contains(lower, hint) })
}

// randomRuns returns the long runs of letters and digits that no person would have made up.
func randomRuns(text string) (runs []string) {
	const shortest = 16
	for at := 0; at < len(text); at++ {
		end := skip(text, at, isAlphanumeric)
		if run := text[at:end]; len(run) >= shortest && changesOfKind(run)*4 >= len(run) {
			runs = append(runs, run)
		}
		at = end
	}
	return runs
}

// changesOfKind counts the steps between digits and letters, and from lower to upper case. A word in camel case has few.
func changesOfKind(run string) (changes int) {
	for i := 1; i < len(run); i++ {
		if a, b := run[i-1], run[i]; isDigit(a) != isDigit(b) || a >= 'a' && b < 'a' {
			changes++
		}
	}
	return changes
}
