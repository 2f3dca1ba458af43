package console

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/remit/internal/text"
)

// piece is a stretch of a call's text, and the positions of the needs that it gave rise to.
type piece struct {
	Text  string `json:"text"`
	Needs []int  `json:"needs,omitempty"`
}

type span struct {
	start, end int
	needs      []int
}

// mark cuts a text into pieces that together spell all of it. The log holds a
// need's word but not its place, so a word that is repeated is marked where it first stands alone.
func mark(subject string, needs []needView) []piece {
	var spans []span
	for i, need := range needs {
		word := strings.TrimSuffix(need.word, "…")
		start := findWord(subject, word)
		if start < 0 {
			continue
		}
		end := start + len(word)
		if j := slices.IndexFunc(spans, func(s span) bool { return s.start < end && start < s.end }); j >= 0 {
			spans[j].needs = append(spans[j].needs, i)
		} else {
			spans = append(spans, span{start, end, []int{i}})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	pieces, at := []piece{}, 0
	add := func(end int, needs []int) {
		if end > at {
			pieces, at = append(pieces, piece{text.PrintableLines(subject[at:end]), needs}), end
		}
	}
	for _, s := range spans {
		add(s.start, nil)
		add(s.end, s.needs)
	}
	add(len(subject), nil)
	return pieces
}

// findWord returns where a word first stands alone, or else where it first is at all, or -1.
func findWord(subject, word string) int {
	if word == "" || !utf8.ValidString(word) {
		return -1
	}
	joins := func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./", r)
	}
	for from := 0; ; from++ {
		i := strings.Index(subject[from:], word)
		if i < 0 {
			return strings.Index(subject, word)
		}
		if from += i; !joins(utf8.DecodeLastRuneInString(subject[:from])) && !joins(utf8.DecodeRuneInString(subject[from+len(word):])) {
			return from
		}
	}
}
