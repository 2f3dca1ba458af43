package programs

import (
	"path"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

func sed(r *run) {
	inPlace, edits := r.last("-i")
	suffix := inPlace.value.Text
	// BSD sed takes the suffix as a word of its own. To GNU's, no script starts like one.
	if edits && suffix == "" && !r.IsBSD && inPlace.index+2 < len(r.Args) && len(r.operands) > 1 && r.operands[0] == r.Args[inPlace.index+1] {
		if next := r.operands[0].Text; next == "" || strings.HasPrefix(next, ".") && !r.has("-e", "-f") {
			suffix, r.operands = next, r.operands[1:]
		}
	}
	// And its -l takes no value, so what is no number may be the script.
	for _, length := range r.values("--line-length") {
		if !effects.IsNumeric(length.Text) {
			r.inline(length)
		}
	}
	scripts := readings(r.scriptFrom())
	for _, script := range scripts {
		scanner := sedScanner{run: r, script: script, rest: script.Text}
		if !script.Known() || !scanner.commands() {
			r.inline(script)
		}
	}
	r.roles = "read..."
	if !edits {
		// Printing a range of lines hands on the names that came in.
		if r.has("-n") && strings.Trim(scripts[0].Text, "0123456789,$p") == "" {
			r.passThrough()
		}
		return
	}
	r.roles = "edit..."
	for _, file := range r.operands {
		isListing := r.Record.IsListed(file.Text)
		switch {
		case strings.Contains(suffix, "*") && !isListing:
			r.touch(file.With(strings.ReplaceAll(suffix, "*", file.Text)), effects.Write)
			r.touch(file.With(path.Dir(file.Text)+"/"+strings.ReplaceAll(suffix, "*", path.Base(file.Text))), effects.Write)
		case isListing && among(".bak .orig ~", suffix) || suffix == "":
		default:
			r.touch(file.With(file.Text+suffix), effects.Write)
		}
		// The result replaces the link itself, wherever that leads.
		r.touch(file, effects.Access{Capabilities: effects.Edit.Capabilities, Entry: true})
	}
}

// sedScanner reads a sed script for the files that it opens and the commands that it runs.
type sedScanner struct {
	*run
	script word
	rest   string
}

// commands reports whether the script was understood and runs nothing.
func (s *sedScanner) commands() bool {
	for s.skip(" \t\n;{}"); s.rest != ""; s.skip(" \t\n;{}") {
		if !s.addresses() || s.rest == "" {
			return false
		}
		command := s.rest[0]
		s.rest = s.rest[1:]
		switch command {
		case '#':
			s.line()
		case 'a', 'i', 'c':
			for line := s.line(); continues(line) && s.rest != ""; {
				line = s.line()
			}
		case ':', 'b', 't', 'T', 'v':
			// Versions differ on where a label ends, so take the earliest place.
			s.skip(" \t")
			s.rest = from(s.rest, "; \t\n}")
		case 'r', 'R':
			s.touch(s.script.With(strings.TrimLeft(s.line(), " \t")), effects.Read)
		case 'w', 'W':
			s.writes()
		case 's', 'y':
			if !s.substitution(command == 's') {
				return false
			}
		case 'q', 'Q', 'l', 'L':
			s.skip(" 0123456789")
		case '{', '}', '=', 'd', 'D', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z', 'F':
		default:
			return false
		}
	}
	return true
}

// continues reports whether a line ends in a backslash that is not itself escaped.
func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func (s *sedScanner) skip(characters string) { s.rest = strings.TrimLeft(s.rest, characters) }

func (s *sedScanner) line() (line string) {
	line, s.rest, _ = strings.Cut(s.rest, "\n")
	return line
}

func (s *sedScanner) writes() {
	s.touch(s.script.With(strings.TrimLeft(s.line(), " \t")), effects.Write)
}

func (s *sedScanner) addresses() bool {
	for s.skip("0123456789$,~+! \t"); strings.HasPrefix(s.rest, "/") || strings.HasPrefix(s.rest, `\`); s.skip("0123456789$,~+! \tIM") {
		s.rest = strings.TrimPrefix(s.rest, `\`)
		if s.rest == "" {
			return false
		}
		delimiter := s.rest[0]
		s.rest = s.rest[1:]
		if !s.delimited(delimiter, true) {
			return false
		}
	}
	return true
}

func (s *sedScanner) substitution(isRegexp bool) bool {
	if s.rest == "" {
		return false
	}
	delimiter := s.rest[0]
	s.rest = s.rest[1:]
	if !s.delimited(delimiter, isRegexp) || !s.delimited(delimiter, false) {
		return false
	}
	// The flag e is left to be taken for the command e.
	s.skip("gpiImM0123456789 \t")
	if strings.HasPrefix(s.rest, "w") {
		s.rest = s.rest[1:]
		s.writes()
		return true
	}
	return s.rest == "" || strings.IndexByte(";\n}#", s.rest[0]) >= 0
}

// delimited skips past the next delimiter that is neither escaped nor, in a regular expression, in brackets.
func (s *sedScanner) delimited(delimiter byte, isRegexp bool) bool {
	for i := 0; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == delimiter:
			s.rest = s.rest[i+1:]
			return true
		case c == '\\':
			i++
		case c == '[' && isRegexp:
			length := bracketLength(s.rest[i:])
			if length < 0 {
				return false
			}
			i += length - 1
		}
	}
	return false
}
