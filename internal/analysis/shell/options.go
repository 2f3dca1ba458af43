package shell

import (
	"bytes"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// option returns the flag behind a name that set or shopt takes. Known is false
// for an option that changes the language in a way that is not followed.
func option(name string) (flag options, known bool) {
	switch name {
	case "e", "errexit":
		return errExit, true
	case "f", "noglob":
		return noGlob, true
	case "a", "allexport":
		return allExport, true
	case "dotglob":
		return dotGlob, true
	case "nullglob":
		return nullGlob, true
	case "nocaseglob":
		return noCaseGlob, true
	case "u", "nounset", "x", "xtrace", "v", "verbose", "C", "noclobber", "E", "errtrace", "T", "functrace", "m", "monitor",
		"b", "notify", "h", "hashall", "pipefail", "globstar", "extglob", "failglob", "inherit_errexit", "checkwinsize", "huponexit":
		return 0, true
	}
	return 0, false
}

func (e *evaluator) switchOption(s *state, name effects.Word, on bool) *state {
	flag, known := option(name.Text)
	endsHistory := !on && (name.Text == "H" || name.Text == "histexpand" || name.Text == "history")
	if !known && !endsHistory {
		e.notModelled(s, name.Source, "this shell option is not followed")
	}
	return s.change(func(s *state) {
		if on {
			s.options |= flag
		} else {
			s.options &^= flag
		}
	})
}

func (e *evaluator) setOptions(args []effects.Word, s *state) flow {
	if len(args) == 1 {
		return succeeds(e.printsEnvironment(s, "set", ""))
	}
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		word := rest[0]
		if word.Text == "--" || word.Text == "-" && len(rest) > 1 {
			return succeeds(s.withArguments(rest[1:]))
		}
		if word.Open() {
			e.notModelled(s, word.Source, "it could be any shell option")
		}
		if !strings.HasPrefix(word.Text, "-") && !strings.HasPrefix(word.Text, "+") {
			return succeeds(s.withArguments(rest))
		}
		for _, letter := range word.Text[1:] {
			name := word.With(string(letter))
			if letter == 'o' {
				if len(rest) == 1 {
					return succeeds(e.print(s, effects.Anything))
				}
				rest, name = rest[1:], rest[1]
			}
			s = e.switchOption(s, name, word.Text[0] == '-')
		}
	}
	return succeeds(s)
}

func (e *evaluator) shopt(args []effects.Word, s *state) flow {
	var flags []byte
	for _, word := range args[1:] {
		if strings.HasPrefix(word.Text, "-") && word.Known() {
			flags = append(flags, word.Text...)
		} else if flag, _ := option(word.Text); !word.Known() || slices.Contains(flags, 'o') || flag&(errExit|noGlob|allExport) != 0 {
			e.notModelled(s, word.Source, "this shell option is not followed")
		} else if bytes.ContainsAny(flags, "su") {
			s = e.switchOption(s, word, slices.Contains(flags, 's'))
		}
	}
	return either(e.print(s, effects.Anything))
}
