package secret

import (
	"path"
	"slices"
	"strings"
)

// RedactSettings returns a config file with a dummy for each credential, and all else as it was.
func RedactSettings(name, content string) string {
	var shown strings.Builder
	isPackageConfig := IsPackageConfig(name) || path.Base(name) == "npmrc"
	for line := range strings.Lines(replaceSpans(content, findSecrets(content), standInWord)) {
		// In Groovy, a bare word is a variable.
		if key, value, isQuoted := soleSetting(line); namesPassword(key) && (isQuoted || path.Ext(name) != ".gradle") {
			line = replaceSpans(line, []span{value}, standInWord)
		}
		// Some registries take their token as a part of the path.
		if _, address, isURL := strings.Cut(line, "://"); isURL && isPackageConfig {
			_, route, _ := strings.Cut(address, "/")
			if _, rest, isConda := strings.Cut("/"+route, "/t/"); isConda {
				if token, _, _ := strings.Cut(rest, "/"); looksRandom(token) {
					line = strings.Replace(line, token, standInWord, 1)
				}
			}
			for _, run := range randomRuns(route) {
				line = strings.Replace(line, run, standInWord, 1)
			}
		}
		shown.WriteString(line)
	}
	return shown.String()
}

// RedactCode is [RedactSettings] for a script. There a name such as token is mostly given
// an expression, so it replaces only what cannot be one.
func RedactCode(content string) string {
	literals := slices.DeleteFunc(findSecrets(content), func(found span) bool {
		before, text := content[:found.start], content[found.start:found.end]
		if strings.HasSuffix(before, "-----") {
			return randomRuns(text) == nil
		}
		isPlain := skip(text, 0, func(c byte) bool { return isWordByte(c) || isOneOf(c, "+/=:") }) == len(text)
		isInURL := strings.HasPrefix(content[found.end:], "@")
		word := strings.LastIndexFunc(before, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) }) + 1
		isIssued := tokenPrefix(content[word:]) > 0 && looksRandom(text)
		return !isPlain || !isInURL && !isIssued && randomRuns(text) == nil
	})
	var shown strings.Builder
	for line := range strings.Lines(replaceSpans(content, literals, standInWord)) {
		key, value, isQuoted := soleSetting(line)
		isAssigned := strings.Contains(line[:value.start], "=")
		if isAssigned && strings.HasSuffix(key, "PASSWORD") && (isQuoted || strings.Contains(line, "export "+key+"=")) {
			line = replaceSpans(line, []span{value}, standInWord)
		}
		shown.WriteString(line)
	}
	return shown.String()
}

// soleSetting takes a line that gives one key one literal value, with or without a sign between them. For any other the key is "".
func soleSetting(line string) (key string, value span, isQuoted bool) {
	start := skip(line, 0, isBlank)
	if strings.HasPrefix(line[start:], "export ") {
		start += len("export ")
	}
	end := skip(line, start, func(c byte) bool { return isWordByte(c) || isOneOf(c, `/:@"'`) })
	at := skip(line, end, func(c byte) bool { return isBlank(c) || c == '=' })
	key = strings.Trim(line[start:end], `"':`)
	quote := quoteAt(line, at)
	value = span{at, skip(line, at, func(c byte) bool { return c > ' ' })}
	if quote != "" {
		value = span{at + len(quote), closingQuote(line, at+len(quote), quote)}
	}
	if at == end || !value.found() {
		return "", span{}, false
	}
	text, rest := line[value.start:value.end], strings.TrimLeft(line[value.end+len(quote):], " \t\r\n,;")
	// A table, such as that of services, has numbers after its names.
	isColumn := quote == "" && !strings.ContainsAny(line[start:at], "=:") && isDigit(text[0]) && strings.Trim(text, "0123456789/tcpud") == ""
	isExpression := isOneOf(text[0], "$/%") || strings.Contains(text, "${") || quote == "" && strings.ContainsAny(text, "([{`")
	if rest != "" && rest[0] != '#' || len(text) < shortestWeak || isColumn || isExpression || !isLiteral(text) {
		return "", span{}, false
	}
	return key, value, quote != ""
}

// namesPassword reports whether a setting's value is a credential, however ordinary it looks.
func namesPassword(key string) bool {
	lower := strings.ToLower(key)
	endsIn := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(lower, word) })
	}
	return endsIn("password", "passphrase", "pass", "pw", "pwd", "token", "secret", "apikey", "api_key", "masterauth", ":_auth") &&
		!endsIn("askpass", "bypass", "proxypass", "proxy_pass", "cgi_pass")
}
