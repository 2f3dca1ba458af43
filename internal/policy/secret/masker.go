package secret

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
)

// Credential is a value to keep out of output.
type Credential struct {
	// Before, if set, must precede Value. It lets a weak password be masked after its key, and left alone as a word.
	Before, Value string
}

const (
	// window is how many bytes the filter looks at, and so the least that a credential has, with what comes before it.
	window = 8
	// longest bounds what a [Writer] holds back. A longer credential is masked piece by piece.
	longest    = 2048
	filterBits = 17
)

// Masker finds known credentials. It does not change once it is made.
type Masker struct {
	// needles are sorted by their text.
	needles []needle
	// filter has a bit set for the first window of each needle.
	filter [1 << filterBits / 8]byte
}

type needle struct {
	text string
	// shown is the length of the part that stays.
	shown int
}

// NewMasker returns a masker of those credentials that are long enough to be told from chance.
func NewMasker(credentials []Credential) *Masker {
	m := new(Masker)
	add := func(text string, shown int) {
		slot := slotOf([]byte(text[:window]))
		m.filter[slot/8] |= 1 << (slot % 8)
		m.needles = append(m.needles, needle{text, shown})
	}
	for _, c := range credentials {
		switch {
		case len(c.Value) > longest:
			for at := 0; at < len(c.Value); at += longest {
				add(c.Value[min(at, len(c.Value)-longest):][:longest], 0)
			}
		case c.Value != "" && len(c.Before)+len(c.Value) >= window && len(c.Before) <= longest:
			add(c.Before+c.Value, len(c.Before))
		}
	}
	slices.SortFunc(m.needles, func(a, b needle) int {
		if order := strings.Compare(a.text, b.text); order != 0 {
			return order
		}
		return a.shown - b.shown
	})
	m.needles = slices.CompactFunc(m.needles, func(a, b needle) bool { return a.text == b.text })
	return m
}

func slotOf(text []byte) uint64 {
	return binary.LittleEndian.Uint64(text) * 0x9e3779b97f4a7c15 >> (64 - filterBits)
}

// next returns the first position from at where a needle may start. In the last few bytes any may.
func (m *Masker) next(text []byte, at int) int {
	for ; at+window <= len(text); at++ {
		if slot := slotOf(text[at : at+window]); m.filter[slot/8]&(1<<(slot%8)) != 0 {
			break
		}
	}
	return at
}

// match returns the longest needle that text starts with, and whether more text could complete one.
func (m *Masker) match(text []byte) (found needle, isOpen bool) {
	for isWhole := true; len(text) > 0; isWhole = false {
		after, _ := slices.BinarySearchFunc(m.needles, text, func(n needle, text []byte) int {
			if n.text <= string(text) {
				return -1
			}
			return 1
		})
		if isWhole && after < len(m.needles) {
			isOpen = commonPrefix(m.needles[after].text, text) == len(text)
		}
		if after == 0 {
			break
		}
		before := m.needles[after-1]
		common := commonPrefix(before.text, text)
		if common == len(before.text) {
			return before, isOpen
		}
		if text = text[:common]; common < window {
			break
		}
	}
	return needle{}, isOpen
}

func commonPrefix(a string, b []byte) (length int) {
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}

// Mask returns text with each known credential replaced by [Masked].
func (m *Masker) Mask(text string) string {
	var masked strings.Builder
	w := Writer{Masker: m, Out: &masked}
	_, _ = w.Write([]byte(text)) // A builder does not fail.
	_ = w.Flush()
	return masked.String()
}

// Writer masks a stream, in constant memory. It holds back what may be the start of a credential.
type Writer struct {
	// Masker may be replaced between writes.
	Masker *Masker
	Out    io.Writer
	// Count is the number of credentials masked so far.
	Count int

	// held may be the start of a credential. Its first done bytes have been passed on or masked already.
	held []byte
	done int
	// endsMasked is set if the last thing passed on was a mask.
	endsMasked bool
	out        bytes.Buffer
}

func (w *Writer) Write(p []byte) (int, error) {
	const chunk = 64 << 10
	for at := 0; at < len(p); at += chunk {
		w.held = append(w.held, p[at:min(at+chunk, len(p))]...)
		if err := w.pass(false); err != nil {
			return at, err
		}
	}
	return len(p), nil
}

// Flush passes on what is held back. Should a credential be completed later, the rest of it is masked.
func (w *Writer) Flush() error { return w.pass(true) }

// Unfinished returns the end of a flushed stream that may be the start of a credential.
func (w *Writer) Unfinished() []byte { return w.held }

// Resume has a new writer carry on from another's [Writer.Unfinished].
func (w *Writer) Resume(unfinished []byte) { w.held, w.done = unfinished, len(unfinished) }

func (w *Writer) pass(isFlush bool) error {
	text, hold := w.held, len(w.held)
	w.out.Reset()
	copyTo := func(end int) {
		if end > w.done {
			w.out.Write(text[w.done:end])
			w.done, w.endsMasked = end, false
		}
	}
	for at := w.Masker.next(text, 0); at < len(text); at = w.Masker.next(text, at+1) {
		found, isOpen := w.Masker.match(text[at:])
		if isOpen {
			if hold = min(hold, at); !isFlush {
				break
			}
		}
		if end := at + len(found.text); found.text != "" && end > w.done {
			if copyTo(at + found.shown); !w.endsMasked {
				w.out.WriteString(Masked)
				w.Count++
			}
			w.done, w.endsMasked = end, true
		}
	}
	if copyTo(hold); isFlush {
		copyTo(len(text))
	}
	w.held, w.done = text[:copy(text, text[hold:])], w.done-hold
	if w.out.Len() == 0 {
		return nil
	}
	_, err := w.Out.Write(w.out.Bytes())
	return err
}
