// Package effects holds what the analysis of a call shares: words that may be
// only partly known, and the record of what the call would do.
package effects

import "strings"

// Holes stand in a text for what cannot be known. Each starts with NUL, which
// no real argument can hold.
const (
	// Hole is what each of them starts with.
	Hole = "\x00"
	// Anything is any text at all.
	Anything = Hole + "A"
	// Name is an identifier, such as a branch or a commit, or nothing. It is never an option.
	Name = Hole + "N"
	// Number is a run of digits, or nothing, as when `grep -c` fails or `$!` is unset.
	Number = Hole + "D"
	// listed, with an index and a colon after it, is each of the names in a Listing.
	listed = Hole + "L"
)

// Word is an argument after expansion.
type Word struct {
	// Text is the value, with holes where it cannot be known.
	Text string
	// Source is the word as it was written.
	Source string
	// Splits is set when the word may turn out to be several, or none.
	Splits bool
}

// Literal returns the word that is just this text.
func Literal(text string) Word { return Word{Text: text, Source: text} }

// With returns a word of the same source that has another text.
func (w Word) With(text string) Word { return Word{Text: text, Source: w.Source} }

// Known reports whether the word has no holes.
func (w Word) Known() bool { return Known(w.Text) }

// Known reports whether the text has no holes.
func Known(text string) bool { return strings.IndexByte(text, 0) < 0 }

// KnownButForNumbers reports whether the text has no holes other than [Number].
func KnownButForNumbers(text string) bool { return Known(strings.ReplaceAll(text, Number, "")) }

// Open reports whether the word may turn out to be, or to bring with it, any option.
func (w Word) Open() bool {
	if w.Known() {
		return false
	}
	text := w.Text
	if strings.HasPrefix(text, Number) {
		// The dashes of a date or a range make no option, even if the numbers are missing.
		text = strings.ReplaceAll(text, Number, "")
		if name := strings.TrimPrefix(strings.TrimPrefix(text, "-"), "-"); name != text && name != "" && !strings.ContainsAny(name[:1], "-._/") {
			return true
		}
	}
	for strings.HasPrefix(text, Name) {
		text = text[len(Name):]
		if strings.HasPrefix(text, "-") {
			return true
		}
	}
	return strings.HasPrefix(text, Anything) || w.Splits && strings.Contains(text, Anything)
}

// IsNumeric reports whether the text is a whole number, known or not.
func IsNumeric(text string) bool {
	digits := strings.TrimPrefix(strings.ReplaceAll(text, Number, "0"), "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// Display returns the text with each hole shown as an ellipsis.
func Display(text string) string {
	if Known(text) {
		return text
	}
	pieces := strings.Split(text, Hole)
	for i, piece := range pieces[1:] {
		rest := piece[min(1, len(piece)):]
		if strings.HasPrefix(Hole+piece, listed) {
			_, rest, _ = strings.Cut(piece, ":")
		}
		pieces[i+1] = rest
	}
	return strings.Join(pieces, "…")
}

// Shorten returns the first line of a text, cut to about limit bytes.
func Shorten(text string, limit int) string {
	line, _, _ := strings.Cut(text[:min(len(text), limit)], "\n")
	if len(line) == len(text) {
		return text
	}
	return strings.ToValidUTF8(line, "") + "…"
}
