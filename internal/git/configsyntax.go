package git

import (
	"errors"
	"fmt"
	"strings"
)

// blanks are what git takes for white space within a line.
const blanks = " \t\r"

// configParser consumes the text of a config file, in the syntax of git-config(1). The text ends in a line break.
type configParser struct{ rest string }

// parseConfig returns the settings of one file, and follows no include.
func parseConfig(text string) (Config, error) {
	if strings.Contains(text, "\x00") {
		// Git would cut a key or a value short there.
		return nil, errors.New("it holds a NUL byte")
	}
	// The second line break ends a value whose last line is continued.
	text = strings.ReplaceAll(text, "\r\n", "\n") + "\n\n"
	p := configParser{text}
	config, ok := p.settings()
	if !ok {
		return nil, fmt.Errorf("line %d is malformed", 1+strings.Count(text[:len(text)-len(p.rest)], "\n"))
	}
	return config, nil
}

func (p *configParser) settings() (config Config, ok bool) {
	prefix := ""
	for p.skip(blanks + "\n"); p.rest != ""; p.skip(blanks + "\n") {
		switch c := p.rest[0]; {
		case c == '#' || c == ';':
			p.skipLine()
		case p.accept("["):
			section, ok := p.header()
			if !ok {
				return nil, false
			}
			prefix = section + "."
		case isLetter(c):
			setting, ok := p.setting(prefix)
			if !ok {
				return nil, false
			}
			config = append(config, setting)
		default:
			return nil, false
		}
	}
	return config, true
}

// header reads the rest of [section], [section "subsection"] or the old [section.subsection], which loses its case.
func (p *configParser) header() (string, bool) {
	section := p.name(".")
	if p.accept("]") {
		return section, section != ""
	}
	if !p.skip(blanks) || !p.accept(`"`) {
		return "", false
	}
	name := []byte(section + ".")
	for !p.accept(`"`) {
		p.accept(`\`)
		if p.rest[0] == '\n' {
			return "", false
		}
		name = append(name, p.next())
	}
	return string(name), p.accept("]")
}

func (p *configParser) setting(prefix string) (setting Setting, ok bool) {
	setting.Key = prefix + p.name("")
	p.skip(" \t")
	if !p.accept("=") {
		setting.NoValue = true
		return setting, p.accept("\n")
	}
	setting.Value, ok = p.value()
	return setting, ok
}

func (p *configParser) value() (string, bool) {
	var value []byte
	// length leaves out the blanks that nothing has followed so far.
	length, quoted := 0, false
	for p.rest[0] != '\n' {
		switch c := p.next(); {
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			continue
		case !quoted && strings.IndexByte(blanks, c) >= 0:
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			value = append(value, c)
		case !p.accept("\n"):
			escape := strings.IndexByte(`ntb"\`, p.next())
			if escape < 0 {
				return "", false
			}
			value = append(value, "\n\t\b\"\\"[escape])
		}
		length = len(value)
	}
	return string(value[:length]), !quoted
}

// name reads letters, digits, hyphens and any other given characters, in lower case.
func (p *configParser) name(others string) string {
	end := 0
	for c := p.rest[0]; isLetter(c) || isDigit(c) || c == '-' || strings.IndexByte(others, c) >= 0; c = p.rest[end] {
		end++
	}
	name := p.rest[:end]
	p.rest = p.rest[end:]
	return strings.ToLower(name)
}

func (p *configParser) next() byte {
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

func (p *configParser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// skip reports whether any of the characters came next.
func (p *configParser) skip(characters string) bool {
	before := len(p.rest)
	p.rest = strings.TrimLeft(p.rest, characters)
	return len(p.rest) < before
}

func (p *configParser) skipLine() { p.rest = p.rest[strings.IndexByte(p.rest, '\n'):] }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
