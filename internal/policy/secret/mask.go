// Package secret recognises credentials in text, files and variables, masks known ones in a stream,
// and makes stand-ins for secret files. It does no I/O of its own.
package secret

import (
	"cmp"
	"strings"
)

// Masked stands in the place of a secret.
const Masked = "[masked]"

// Mask returns text with each secret that it recognises replaced by "[masked]".
// It takes linear time, and leaves the names of variables and files, and
// command substitutions, as they are.
func Mask(text string) string { return replaceSpans(text, findSecrets(text), Masked) }

// Extract is [Mask] that also returns the secrets.
func Extract(text string) (masked string, secrets []string) {
	found := findSecrets(text)
	for _, secret := range found {
		secrets = append(secrets, text[secret.start:secret.end])
	}
	return replaceSpans(text, found, Masked), secrets
}

// EndsBeforeValue reports whether what follows text is a word of its own, or a password as mysql takes it.
func EndsBeforeValue(text string) bool {
	return text == "" || text == "-p" || !isAlphanumeric(text[len(text)-1])
}

// span is a stretch of a text. The zero span stands for none.
type span struct{ start, end int }

func (s span) found() bool { return s.end > s.start }

func replaceSpans(text string, spans []span, replacement string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, secret := range spans {
		out.WriteString(text[done:secret.start])
		out.WriteString(replacement)
		done = secret.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// finder walks a text word by word. It is no shell parser, since secrets also
// come in URLs, JSON and code, and in commands that do not parse.
type finder struct {
	text     string
	previous string
	// program is the last word of the current command that has password options.
	program string
}

// findSecrets returns where the secrets are, in order and without overlap.
func findSecrets(text string) (secrets []span) {
	f := finder{text: text}
	done := 0
	for at := 0; at < len(text); {
		end := skip(text, at, isWordByte)
		if end == at {
			if c := text[at]; c == ';' || c == '|' || c == '\n' && !strings.HasSuffix(text[:at], `\`) {
				f.program = ""
			}
			if strings.HasPrefix(text[at:], "<<<") {
				if secret := f.hereString(at); secret.found() && secret.start >= done {
					secrets, done, at = append(secrets, secret), secret.end, secret.end-1
				}
			}
			at++
			continue
		}
		word := span{at, end}
		if token := findToken(text, word); token.found() {
			secrets, done = append(secrets, token), token.end
			at = token.end
			continue
		}
		if secret := f.introducedBy(word); secret.found() && secret.start >= done {
			secrets, done = append(secrets, secret), secret.end
		}
		f.previous = text[at:end]
		if passwordOptions(f.previous) != "" {
			f.program = f.previous
		}
		at = max(end, done)
	}
	return secrets
}

// introducedBy returns the secret that follows from a word such as PASSWORD, --token, Bearer or https.
func (f *finder) introducedBy(word span) span {
	name, rest := f.text[word.start:word.end], f.text[word.end:]
	switch {
	case strings.HasPrefix(rest, "://"):
		return cmp.Or(f.userinfo(word.end+len("://")), f.webhook(word.end+len("://")))
	case name == "echo" || name == "printf":
		return f.piped(word)
	case strings.EqualFold(name, "password") && f.previous != "grep" || strings.EqualFold(name, "by") && strings.EqualFold(f.previous, "identified"):
		if secret := f.inStatement(word); secret.found() {
			return secret
		}
	case name == "pass" && strings.HasPrefix(f.previous, "-pass") && strings.HasPrefix(rest, ":"):
		return f.valueIf(word.end+1, isLiteral)
	case name == "-----BEGIN":
		return f.privateKey(word.end)
	case strings.EqualFold(name, "bearer") && strings.HasPrefix(rest, " "):
		return f.valueIf(word.end+1, looksRandom)
	case name[0] == '-' && f.program != "":
		if secret := f.passwordOption(word); secret.found() {
			return secret
		}
	}
	if rest == "" || !strings.ContainsRune("=: \"'\\", rune(rest[0])) {
		return span{}
	}
	return f.namedValue(word)
}

func (f *finder) userinfo(start int) span {
	authority := f.text[start:skip(f.text, start, func(c byte) bool { return c > ' ' && !isOneOf(c, "/\"'`;|<>") })]
	userinfo := authority[:max(0, strings.LastIndexByte(authority, '@'))]
	user, password, _ := strings.Cut(userinfo, ":")
	switch {
	case looksRandom(user) && len(user) >= 20:
		return span{start, start + len(userinfo)}
	case password == "" || isReference(password):
		return span{}
	default:
		return span{start + len(user) + 1, start + len(userinfo)}
	}
}

func (f *finder) privateKey(at int) span {
	label, _, isClosed := strings.Cut(f.text[at:min(at+64, len(f.text))], "-----")
	if !isClosed || !strings.Contains(label, "PRIVATE KEY") {
		return span{}
	}
	start := at + len(label) + len("-----")
	end := start
	for end < len(f.text) && !isOneOf(f.text[end], "\"'`$;|&<>") && !strings.HasPrefix(f.text[end:], "-----") {
		end++
	}
	return span{start, end}
}

func (f *finder) passwordOption(word span) span {
	option, at := f.text[word.start:word.end], word.end+1
	isAttachedOnly := strings.HasPrefix(f.program, "mysql") || f.program == "mariadb" || f.program == "7z"
	isWhole := strings.Contains(passwordOptions(f.program), " "+option+" ") && len(option) > 2
	if len(option) >= 2 && option[1] != '-' && !isWhole && (len(option) > 2 || !strings.HasPrefix(f.text[word.end:], " ")) {
		option, at = option[:2], word.start+2
	} else if isAttachedOnly {
		return span{}
	}
	if !strings.Contains(passwordOptions(f.program), " "+option+" ") {
		return span{}
	}
	value := f.valueIf(at, isLiteral)
	if f.program != "curl" {
		// After its password sshpass runs ssh, whose -p is a port.
		f.program = ""
		return value
	}
	user, password, _ := strings.Cut(f.text[value.start:value.end], ":")
	switch {
	case password == "" && looksRandom(user):
		return span{value.start, value.start + len(user)}
	case password == "" || isReference(password):
		return span{}
	default:
		return span{value.end - len(password), value.end}
	}
}

// namedValue finds the value in NAME=v, "name": "v", Name: v, --name v and "set name v".
func (f *finder) namedValue(word span) span {
	name := f.text[word.start:word.end]
	before := byte('\n')
	if word.start > 0 {
		before = f.text[word.start-1]
	}
	kind := classify(name, before == '?' || before == '&')
	if kind == ordinary {
		return span{}
	}
	afterName := word.end + len(quoteAt(f.text, word.end))
	sign := skip(f.text, afterName, isBlank)
	// tight is for the forms that prose and code seldom take by chance.
	start, tight := sign, true
	switch rest := f.text[sign:]; {
	case strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "::") || before == '{' && strings.HasPrefix(rest, ":?"):
		return span{}
	case strings.HasPrefix(rest, "=") && sign == word.end:
		start++
	case strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":"):
		start = skip(f.text, skip(f.text, sign, func(c byte) bool { return isOneOf(c, ":=>") }), isBlank)
		isHeader := strings.Contains(name, "-") || kind == authorization || kind == cookie
		tight = quoteAt(f.text, start) != "" || rest[0] == ':' && start > sign+1 && (isHeader || f.startsLine(word.start))
	case afterName > word.end || sign == word.end || name[0] != '-' && f.previous != "set" && (before != ':' || name[0] != '_') || strings.HasPrefix(rest, "-"):
		return span{}
	}
	switch {
	case kind == authorization:
		return f.credentials(start)
	case kind == cookie && tight:
		return f.cookies(start)
	case kind == secretName && tight:
		return f.valueIf(start, isLiteral)
	default:
		return f.valueIf(start, looksRandom)
	}
}

func (f *finder) startsLine(at int) bool {
	before := strings.TrimRight(f.text[:at], " \t")
	return strings.HasSuffix(before, "\n")
}

// credentials finds the secret in the value of an Authorization header, keeping the scheme.
func (f *finder) credentials(start int) span {
	inner := start + len(quoteAt(f.text, start))
	schemeEnd := skip(f.text, inner, isWordByte)
	for _, scheme := range [...]string{"bearer", "basic", "token", "bot", "apikey", "api-key", "key"} {
		if strings.EqualFold(f.text[inner:schemeEnd], scheme) {
			return f.valueIf(skip(f.text, schemeEnd, isBlank), isLiteral)
		}
	}
	return f.valueIf(start, looksRandom)
}

// cookies finds the run of name=value pairs at start.
func (f *finder) cookies(start int) span {
	isPair := func(value string) bool { return isLiteral(value) && strings.Contains(value, "=") }
	all := f.valueIf(start, isPair)
	for all.found() && strings.HasPrefix(f.text[all.end:], ";") {
		next := f.valueIf(skip(f.text, all.end+1, isBlank), isPair)
		if !next.found() {
			break
		}
		all.end = next.end
	}
	return all
}

// valueIf returns the quoted or bare value at start, less its quotes, if isSecret says so.
func (f *finder) valueIf(start int, isSecret func(string) bool) span {
	quote := quoteAt(f.text, start)
	start += len(quote)
	end := skip(f.text, start, func(c byte) bool { return c > ' ' && !isOneOf(c, "\"'`\\;&|<>()") })
	if quote != "" {
		// As in grep "TOKEN=" .env, the quote may be closing a string.
		if start == len(f.text) || f.text[start] <= ' ' || isOneOf(f.text[start], ";|),") {
			return span{}
		}
		if closing := closingQuote(f.text, start, quote); closing >= 0 {
			end = closing
		}
	}
	value := f.text[start:end]
	switch {
	case quote == "'" && strings.HasPrefix(value, "$") && strings.Count(value, "$") > 1 && !strings.Contains(value, "$("):
		return span{start, end}
	case quote != "" && (strings.Contains(value, "$(") || quote != "'" && strings.Contains(value, "`")):
		return span{}
	case len(value) > maxExamined:
		return span{start, end}
	case quote == "" && strings.HasPrefix(f.text[end:], "("), !isSecret(value):
		return span{}
	default:
		return span{start, end}
	}
}

func quoteAt(text string, at int) string {
	for _, quote := range [...]string{`"`, `'`, `\"`} {
		if strings.HasPrefix(text[at:], quote) {
			return quote
		}
	}
	return ""
}

// closingQuote returns where the quote closes on the same line, or -1.
func closingQuote(text string, at int, quote string) int {
	for ; at < len(text) && text[at] != '\n'; at++ {
		if strings.HasPrefix(text[at:], quote) {
			return at
		}
		if quote == `"` && text[at] == '\\' {
			at++
		}
	}
	return -1
}

// skip returns the first position from at whose byte does not pass.
func skip(text string, at int, passes func(byte) bool) int {
	for at < len(text) && passes(text[at]) {
		at++
	}
	return at
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
func isBlank(c byte) bool             { return c == ' ' || c == '\t' }
func isDigit(c byte) bool             { return '0' <= c && c <= '9' }
func isAlphanumeric(c byte) bool      { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
func isWordByte(c byte) bool          { return isAlphanumeric(c) || c == '_' || c == '-' || c == '.' }
