package shell

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// tilde expands a leading ~, and in what looks like an assignment one after = or a colon.
func (x *expander) tilde(parts []syntax.WordPart, isValue bool) []syntax.WordPart {
	if len(parts) == 0 {
		return parts
	}
	first, ok := parts[0].(*syntax.Lit)
	if !ok || !strings.Contains(first.Value, "~") {
		return parts
	}
	var expanded []syntax.WordPart
	text := first.Value
	if name, value, found := strings.Cut(text, "="); found && !isValue && !x.isZsh && syntax.ValidName(name) {
		expanded, text, isValue = append(expanded, &syntax.Lit{Value: name + "="}), value, true
	}
	pieces := []string{text}
	if isValue {
		pieces = strings.SplitAfter(text, ":")
	}
	for i, piece := range pieces {
		end := strings.IndexAny(piece, "/:")
		if end < 0 && len(parts) == 1 && i == len(pieces)-1 {
			end = len(piece)
		}
		if strings.HasPrefix(piece, "~") && end > 0 {
			expanded, piece = append(expanded, &syntax.SglQuoted{Value: x.home(piece[1:end])}), piece[end:]
		}
		expanded = append(expanded, &syntax.Lit{Value: piece})
	}
	return append(expanded, parts[1:]...)
}

func (x *expander) home(user string) string {
	switch user {
	case "":
		if home := x.lookup(x.state, "HOME"); !home.unset {
			return home.value
		}
	case "+":
		return x.lookup(x.state, "PWD").value
	}
	return "/" + effects.Anything
}

// glob appends the words that a field turns into.
func (x *expander) glob(words []effects.Word, f *field, source string) []effects.Word {
	word, glob, s := effects.Word{Text: f.text.String(), Source: source, Splits: f.splits}, f.glob.String(), x.state
	if s.options&noGlob != 0 || !effects.HasWildcard(glob) {
		return append(words, word)
	}
	if !effects.KnownButForNumbers(glob) || !effects.Known(s.dir) && !path.IsAbs(glob) {
		return append(words, effects.Word{Text: word.Text + effects.Anything, Source: source, Splits: true})
	}
	globOptions := effects.GlobOptions{Dot: s.options&dotGlob != 0, FoldCase: s.options&noCaseGlob != 0}
	matches, err := x.record.GlobNumbered(s.dir, glob, globOptions)
	if err != nil {
		x.record.Refuse(fmt.Errorf("expanding %s: %w", effects.Shorten(source, 80), err), source)
	}
	if len(matches) == 0 && s.options&nullGlob == 0 {
		return append(words, word)
	}
	// Matching shows the names in a folder, as listing it would.
	start, _ := path.Split(glob[:max(0, strings.IndexAny(glob, "*?["+effects.Hole))])
	x.record.Touch(s.dir, word.With(effects.Unescape(start)+"."), effects.Read)
	for _, match := range matches {
		words = append(words, word.With(match))
	}
	return words
}
