package secret

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// piece is a stretch of a secret file. The pieces of a file, in order, make up all of it.
type piece struct {
	kind pieceKind
	text string
	// key is that of a value, and lead is the text from that key to the value, if they stand together.
	key, lead string
	// isBare is set for a value with no quotes, in a format that has them.
	isBare bool
}

type pieceKind uint8

const (
	// unknown is a comment, or what does not parse. It may hold anything.
	unknown pieceKind = iota
	// structure is keys, punctuation and certificates.
	structure
	value
	// privateKey is the body of a PEM block.
	privateKey
)

// format is the syntax of a secret file.
type format uint8

const (
	// assignments are lines of keys and values: dotenv, shell, INI, properties, and the plainer parts of TOML, YAML and HCL.
	assignments format = iota
	jsonText
	xmlText
	// keyless are lines in which "=" is a part of a password or of base64.
	keyless
	opaque
)

func formatOf(name, content string) format {
	switch start := strings.TrimLeft(content, " \t\r\n"); {
	case isBinary(content):
		return opaque
	case strings.HasPrefix(start, "<") && path.Base(name) == "settings.xml":
		return xmlText
	case start != "" && isOneOf(start[0], "{[") && json.Valid([]byte(content)):
		return jsonText
	case isKeyless(path.Base(name), strings.TrimSpace(content)):
		return keyless
	default:
		return assignments
	}
}

// isBinary is false of text in an older encoding, such as Latin-1.
func isBinary(content string) bool {
	isControl := func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' }
	return strings.Contains(content, "\x00") || !utf8.ValidString(content) && strings.ContainsFunc(content, isControl)
}

func isKeyless(base, content string) bool {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(base, ending) })
	}
	return endsIn("pgpass", "git-credentials") || !strings.ContainsAny(content, " \t\n") && endsIn(".key", "pass", "password", "token", "secret")
}

// scanner cuts a file into pieces.
type scanner struct {
	text  string
	at    int
	yield func(piece)
	// key is the last one seen, which the items of a list belong to.
	key string
}

func scan(name, content string, yield func(piece)) {
	s := &scanner{text: strings.TrimPrefix(content, "\ufeff"), yield: yield}
	step := [...]func(){
		assignments: s.line, jsonText: s.jsonToken, xmlText: s.xmlToken, keyless: s.keylessLine, opaque: func() { s.at = len(s.text) },
	}[formatOf(name, s.text)]
	for s.at < len(s.text) {
		step()
	}
}

func (s *scanner) take(kind pieceKind, end int) {
	if end > s.at {
		s.yield(piece{kind: kind, text: s.text[s.at:end], key: s.key})
		s.at = end
	}
}

// takeValue takes a value whose key starts at a position, which is that of the value if it has none on its line.
func (s *scanner) takeValue(keyStart, end int, isBare bool) {
	s.yield(piece{kind: value, text: s.text[s.at:end], key: s.key, lead: s.text[keyStart:s.at], isBare: isBare})
	s.at = end
}

// until returns where a mark next starts, or else the end of the text.
func (s *scanner) until(at int, mark string) int {
	if i := strings.Index(s.text[at:], mark); i >= 0 {
		return at + i
	}
	return len(s.text)
}

func (s *scanner) lineEnd(at int) int {
	return skip(s.text, at, func(c byte) bool { return c != '\n' && c != '\r' })
}

func (s *scanner) line() {
	s.take(structure, skip(s.text, s.at, func(c byte) bool { return c <= ' ' }))
	line := s.text[s.at:s.lineEnd(s.at)]
	switch trimmed := strings.TrimRight(line, " \t"); {
	case strings.HasPrefix(line, "-----BEGIN "):
		s.pemBlock()
	case strings.Trim(line, "[]{},- \t") == "", isSection(trimmed):
		s.take(structure, s.at+len(line))
	default:
		s.assignment()
	}
	s.take(unknown, s.lineEnd(s.at))
}

func (s *scanner) keylessLine() {
	s.take(structure, skip(s.text, s.at, func(c byte) bool { return c <= ' ' }))
	s.take(unknown, s.lineEnd(s.at))
}

func isSection(line string) bool {
	name := strings.Trim(line, "[]")
	return line[0] == '[' && line[len(line)-1] == ']' && !strings.ContainsAny(name, ",=") && !isOneOf(name[0], `"'`) && isPlainKey(name)
}

// isPlainKey rules out a credential that stands where a key would, such as a line of base64 that ends in "=".
func isPlainKey(key string) bool { return randomRuns(key) == nil && Mask(key) == key }

func (s *scanner) pemBlock() {
	header, kind := s.text[s.at:s.lineEnd(s.at)], privateKey
	label, rest, _ := strings.Cut(strings.TrimPrefix(header, "-----BEGIN "), "-----")
	if strings.TrimSpace(rest) != "" || strings.Trim(label, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ") != "" {
		return
	}
	s.take(structure, s.at+len(header))
	end := s.until(s.at, "-----")
	footer := "-----END " + label + "-----"
	isWhole := strings.HasPrefix(s.text[end:], footer)
	if isWhole && (strings.HasSuffix(label, "CERTIFICATE") || strings.HasSuffix(label, "PUBLIC KEY")) {
		kind = structure
	}
	if s.take(kind, end); isWhole {
		s.take(structure, end+len(footer))
	}
}

func (s *scanner) assignment() {
	start, isItem := s.at, false
	for _, word := range [...]string{"- ", "export "} {
		if strings.HasPrefix(s.text[start:], word) {
			start, isItem = skip(s.text, start+len(word), isBlank), word == "- "
		}
	}
	end := skip(s.text, start, func(c byte) bool { return isWordByte(c) || isOneOf(c, `/:@[]"'`) })
	sign := skip(s.text, end, isBlank)
	key, rest := s.text[start:end], s.text[sign:s.lineEnd(sign)]
	isKeyed := strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==")
	if isKeyed {
		sign++
	} else {
		key, isKeyed = strings.CutSuffix(key, ":")
		isKeyed = isKeyed && (sign > end || rest == "")
	}
	name := strings.Trim(key, `"'`)
	switch isQuoted := start < len(s.text) && isOneOf(s.text[start], `"'`); {
	case isKeyed && name != "" && (!isQuoted || len(key) == len(name)+2) && isPlainKey(name):
		s.key = name
		s.take(structure, skip(s.text, sign, isBlank))
		s.value(start)
	case isItem || isQuoted:
		s.take(structure, start)
		s.value(start)
	}
}

func (s *scanner) value(keyStart int) {
	line := s.text[s.at:s.lineEnd(s.at)]
	for _, quote := range [...]string{`"""`, `'''`, `"`, `'`, "`"} {
		if !strings.HasPrefix(line, quote) {
			continue
		}
		s.take(structure, s.at+len(quote))
		end := s.closing(quote)
		if end == len(s.text) {
			// With no closing quote there is no telling where the value ends.
			s.take(unknown, end)
			return
		}
		s.takeValue(keyStart, end, false)
		s.take(structure, skip(s.text, end+len(quote), func(c byte) bool { return c == ',' }))
		return
	}
	line, _, _ = strings.Cut(line, " #")
	switch line = strings.TrimRight(line, " \t"); {
	case line == "" || line[0] == '#' && isBlank(s.text[s.at-1]):
	case line == "[" || line == "{":
		s.take(structure, s.at+1)
	case isOneOf(line[0], "|>") && len(line) <= 2:
		s.take(structure, s.at+len(line))
		s.take(unknown, s.lineEnd(s.at))
		s.block(keyStart)
	case strings.HasPrefix(line, "-----BEGIN "):
		s.takeValue(keyStart, s.lineEnd(s.until(s.at, "-----END ")), true)
	case strings.HasPrefix(line, "<<") && len(line) > 3:
		mark := strings.Trim(line, `<-"' `)
		s.takeValue(keyStart, min(s.until(s.at+len(line), mark)+len(mark), len(s.text)), true)
	default:
		end := s.at + len(line)
		for s.text[end-1] == '\\' && end < len(s.text) && isOneOf(s.text[end], "\r\n") {
			end = s.lineEnd(min(s.until(end, "\n")+1, len(s.text)))
		}
		s.takeValue(keyStart, end, true)
	}
}

// block takes the lines of a YAML text block, which are indented further than its key.
func (s *scanner) block(keyStart int) {
	indent := keyStart - strings.LastIndexByte(s.text[:keyStart], '\n') - 1
	for s.at < len(s.text) {
		start := skip(s.text, s.at, func(c byte) bool { return c <= ' ' })
		if start-strings.LastIndexByte(s.text[:start], '\n')-1 <= indent {
			return
		}
		s.take(structure, start)
		s.takeValue(start, s.lineEnd(start), true)
	}
}

// closing returns where a quoted value ends, or else the end of the text.
func (s *scanner) closing(quote string) int {
	for at := s.at; at < len(s.text); at++ {
		if strings.HasPrefix(s.text[at:], quote) {
			return at
		}
		if s.text[at] == '\\' && quote[0] == '"' {
			at++
		}
	}
	return len(s.text)
}

func (s *scanner) jsonToken() {
	s.take(structure, skip(s.text, s.at, func(c byte) bool { return c <= ' ' || isOneOf(c, "{}[],:") }))
	switch {
	case s.at == len(s.text):
	case s.text[s.at] != '"':
		s.takeValue(s.at, skip(s.text, s.at, func(c byte) bool { return isWordByte(c) || c == '+' }), true)
	default:
		s.take(structure, s.at+1)
		end := s.closing(`"`)
		isKey := strings.HasPrefix(strings.TrimLeft(s.text[end+1:], " \t\r\n"), ":")
		if text := s.text[s.at:end]; isKey && isPlainKey(text) {
			s.key = text
			s.take(structure, end)
		} else {
			// In a file of one line the key and the value stand together wherever the file is shown.
			keyStart := max(0, strings.LastIndex(s.text[max(0, s.at-len(s.key)-8):s.at], s.key+`"`)) + max(0, s.at-len(s.key)-8)
			s.takeValue(keyStart, end, false)
		}
		s.take(structure, end+1)
	}
}

func (s *scanner) xmlToken() {
	if strings.HasPrefix(s.text[s.at:], "<!--") {
		s.take(unknown, min(s.until(s.at, "-->")+len("-->"), len(s.text)))
		return
	}
	start := s.at
	if s.text[s.at] == '<' && !strings.HasPrefix(s.text[s.at:], "<![CDATA[") {
		s.key = s.text[s.at+1 : skip(s.text, s.at+1, isWordByte)]
		s.take(structure, min(s.until(s.at, ">")+1, len(s.text)))
	}
	s.take(structure, skip(s.text, s.at, func(c byte) bool { return c <= ' ' }))
	end := s.until(s.at, "<")
	if strings.HasPrefix(s.text[s.at:], "<![CDATA[") {
		end = min(s.until(s.at, "]]>")+len("]]>"), len(s.text))
	}
	if text := strings.TrimRight(s.text[s.at:end], " \t\r\n"); text != "" {
		s.takeValue(start, s.at+len(text), false)
	}
}
