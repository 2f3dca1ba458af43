package shell

import (
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

// read is read, mapfile and readarray. The one thing that it follows is a listing, read a name at a time.
func (e *evaluator) read(args []effects.Word, s *state) flow {
	names, flags := e.readArguments(args, s)
	line, ifs := effects.Anything, e.lookup(s, "IFS").value
	text := strings.TrimSuffix(e.input(s).Text, "\n")
	takesWholeLine := args[0].Text == "read" && len(names) == 1 && strings.Trim(flags, "r") == "" && strings.Trim(ifs, " \t\n") == ""
	switch {
	case !takesWholeLine:
		e.stdin.Spent = true
	case !e.record.IsListed(text):
	case flags == "" || ifs != "":
		// Without -r, or with IFS, a name with odd characters in it comes out changed.
		line = e.record.SplitAtBlanks(text)
	default:
		line = text
	}
	ok, failed := s, s
	for _, name := range names {
		ok, failed = e.assignNamed(ok, name, line), e.assignNamed(failed, name, effects.Anything)
	}
	return flow{ok: states{ok}, failed: states{failed}}
}

// readArguments returns the variables that are read into, and the letters of the options.
func (e *evaluator) readArguments(args []effects.Word, s *state) (names []effects.Word, flags string) {
	takesValue, fallback := "adinNptu", "REPLY"
	if args[0].Text != "read" {
		takesValue, fallback = "dnOsuCc", "MAPFILE"
	}
	var letters []byte
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		word := rest[0]
		if !strings.HasPrefix(word.Text, "-") || !word.Known() {
			names = append(names, word)
			continue
		}
		end := strings.IndexAny(word.Text, takesValue)
		if end < 0 {
			letters = append(letters, word.Text[1:]...)
			continue
		}
		letters = append(letters, word.Text[1:end+1]...)
		value := word.With(word.Text[end+1:])
		if value.Text == "" && len(rest) > 1 {
			rest, value = rest[1:], rest[1]
		}
		switch letter := word.Text[end]; {
		case letter == 'a':
			names = append(names, value)
		case letter == 'C':
			e.record.Execute(s.dir, policy.InlineCode, value.Source, "")
		case letter == 'd' && value.Text == "":
			letters = letters[:len(letters)-1] // Names that end in NUL are still read one at a time.
		}
	}
	if len(names) == 0 {
		names = []effects.Word{effects.Literal(fallback)}
	}
	return names, string(letters)
}
