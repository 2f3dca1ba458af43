package git

import (
	"path"
	"slices"
	"strings"
)

// pathspec is a pattern by which a command names files, with its magic.
type pathspec struct {
	// pattern starts at the top.
	pattern string
	magic   []string
}

// parsePathspec takes the command's folder, from the top.
func parsePathspec(word, top, below string) (p pathspec) {
	if rest, isLong := strings.CutPrefix(word, ":("); isLong {
		var magic string
		magic, word, _ = strings.Cut(rest, ")")
		p.magic = strings.Split(magic, ",")
	} else if rest, isShort := strings.CutPrefix(word, ":"); isShort {
		word = strings.TrimLeft(rest, "/!^")
		for _, sign := range rest[:len(rest)-len(word)] {
			p.magic = append(p.magic, map[rune]string{'/': "top", '!': "exclude", '^': "exclude"}[sign])
		}
		word = strings.TrimPrefix(word, ":")
	}
	if rest, isAbsolute := strings.CutPrefix(word+"/", top+"/"); isAbsolute {
		word = rest
	} else if !p.has("top") {
		word = below + word
	}
	p.pattern = path.Clean(word)
	return p
}

func (p pathspec) has(magic string) bool { return slices.Contains(p.magic, magic) }

func (p pathspec) matches(name string) bool {
	pattern := p.pattern
	if p.has("icase") {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	switch {
	case pattern == "." || strings.HasPrefix(name+"/", pattern+"/"):
		return true
	case p.has("literal"):
		return false
	case p.has("glob"):
		return wildmatch(pattern, name, false)
	default:
		// Here a wildcard matches a slash too.
		return wildmatch(strings.ReplaceAll(pattern, "/", "\x01"), strings.ReplaceAll(name, "/", "\x01"), false)
	}
}

// selects reports whether some pathspecs name a file. Where all of them exclude, or there is none, they start from every file.
func selects(pathspecs []pathspec, name string) bool {
	hasIncluding, isIncluded := false, false
	for _, p := range pathspecs {
		if !p.has("exclude") {
			hasIncluding, isIncluded = true, isIncluded || p.matches(name)
		} else if p.matches(name) {
			return false
		}
	}
	return isIncluded || !hasIncluding
}
