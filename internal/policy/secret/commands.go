package secret

import "strings"

// These find the secrets that only the shape of a command, a statement or a URL marks.

// passwordOptions lists the options that take a password only after this word.
func passwordOptions(program string) string {
	switch program {
	case "curl":
		return " -u -U --user --proxy-user "
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass", "login", "mongosh", "mongo", "mongodump", "mongorestore", "cqlsh", "7z":
		return " -p "
	case "sqlcmd", "bcp", "osql", "isql", "tsql", "zip", "unzip", "mosquitto_pub", "mosquitto_sub": //nolint:misspell // Programs' names.
		return " -P "
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapwhoami":
		return " -w "
	case "keytool", "jarsigner":
		return " -storepass -keypass "
	case "redis-cli":
		return " -a "
	case "secret":
		return " -b --body "
	default:
		return ""
	}
}

// readsPassword reports whether a command takes a password from its input.
func readsPassword(command string) bool {
	words := strings.Fields(command)
	for i, word := range words {
		if strings.HasSuffix(word, "-stdin") && classify(strings.TrimSuffix(word, "-stdin"), false) != ordinary ||
			word == "--with-token" || word == "--with-api-key" || word == "chpasswd" || i > 0 && words[i-1] == "sudo" && word == "-S" ||
			i > 0 && words[i-1] == "secret" && (word == "set" || word == "put" || word == "create") {
			return true
		}
	}
	return false
}

// farthestCommand bounds how far a command is followed, which keeps the search linear.
const farthestCommand = 1 << 10

// restOfCommand returns the text from a position to the next operator.
func (f *finder) restOfCommand(at int) string {
	rest := f.text[at:min(len(f.text), at+farthestCommand)]
	return rest[:skip(rest, 0, func(c byte) bool { return !isOneOf(c, "|;&\n") })]
}

// piped returns the last word that an echo or printf prints, if the next command reads a password.
func (f *finder) piped(word span) span {
	var last span
	at := word.end
	for limit := at + farthestCommand; at < min(len(f.text), limit) && !isOneOf(f.text[at], "|;&\n"); at = skip(f.text, at, isBlank) {
		quote := quoteAt(f.text, at)
		if last = f.valueIf(at, func(string) bool { return true }); last.found() {
			at = min(last.end+len(quote), len(f.text))
		} else if isBlank(f.text[at]) {
			at++
		} else {
			return span{}
		}
	}
	if !last.found() || !strings.HasPrefix(f.text[at:], "|") || !isLiteral(f.text[last.start:last.end]) || !readsPassword(f.restOfCommand(at+1)) {
		return span{}
	}
	return last
}

// hereString returns the word after a <<< at a position, if its command reads a password.
func (f *finder) hereString(at int) span {
	start := max(0, at-farthestCommand)
	start += strings.LastIndexAny(f.text[start:at], "|;&\n") + 1
	if !readsPassword(f.text[start:at] + " " + f.restOfCommand(at)) {
		return span{}
	}
	return f.valueIf(skip(f.text, at+len("<<<"), isBlank), isLiteral)
}

// inStatement returns the password in SQL's PASSWORD '…' or IDENTIFIED BY '…'.
func (f *finder) inStatement(word span) span {
	at := skip(f.text, word.end, isBlank)
	// In a shell's single quotes, a quote is spelt '\'' or '"'"'.
	for _, quote := range [...]string{`'\''`, `'"'"'`, `'`} {
		if rest, isQuoted := strings.CutPrefix(f.text[at:min(len(f.text), at+maxExamined)], quote); isQuoted && at > word.end {
			if end := strings.IndexByte(rest, '\''); end > 0 && !isBlank(rest[0]) && isLiteral(rest[:end]) {
				return span{at + len(quote), at + len(quote) + end}
			}
			break
		}
	}
	return span{}
}

// webhook returns the path of a URL that is itself the leave to post there. Its host starts at a position.
func (f *finder) webhook(start int) span {
	end := skip(f.text, start, func(c byte) bool { return c > ' ' && !isOneOf(c, "\"'`;|<>?#)\\") })
	address := f.text[start:min(end, start+farthestCommand)]
	host, _, _ := strings.Cut(address, "/")
	markers := []string{"/webhook/", "/webhooks/", "/webhookb2/"}
	if strings.HasPrefix(host, "hooks.") || strings.HasPrefix(host, "hook.") || host == "api.telegram.org" {
		markers = []string{"/"}
	} else if !strings.Contains(address, "/repos/") {
		markers = append(markers, "/hooks/")
	}
	for _, marker := range markers {
		if _, rest, isMarked := strings.Cut(address, marker); isMarked && len(rest) >= 16 && (looksRandom(rest) || isTokenBody(rest[strings.LastIndexByte(rest, '/')+1:])) &&
			!strings.Contains(rest, "$") && !strings.Contains(rest, ".") {
			if last := rest[strings.LastIndexByte(rest, '/')+1:]; len(last) >= 16 {
				rest = last
			}
			return span{start + len(address) - len(rest), end}
		}
	}
	return span{}
}
