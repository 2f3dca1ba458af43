package audit

import (
	"bytes"
	"errors"
	"io"
	"iter"
)

const (
	smallRead = 4 << 10
	largeRead = 256 << 10
)

// piece is one line of a file. Its text is valid until the next piece is read.
type piece struct {
	offset int64
	// text has no newline.
	text []byte
	// whole is false if no newline follows: the line is torn, still being written, or past maxLine.
	whole bool
}

func (p piece) end() int64 {
	if p.whole {
		return p.offset + int64(len(p.text)) + 1
	}
	return p.offset + int64(len(p.text))
}

// linesFrom yields the lines from offset on, leaving out an unfinished last
// one. Each line comes from a single read, so a writer that repairs a torn line
// meanwhile cannot splice two together.
func linesFrom(file io.ReaderAt, offset int64) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		buffer := make([]byte, smallRead)
		for {
			n, err := file.ReadAt(buffer, offset)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(piece{}, err)
				return
			}
			complete := buffer[:bytes.LastIndexByte(buffer[:n], '\n')+1]
			if len(complete) == 0 && n == maxLine {
				complete = buffer
			}
			for line := range bytes.Lines(complete) {
				text, whole := bytes.CutSuffix(line, []byte("\n"))
				if !yield(piece{offset, text, whole}, nil) {
					return
				}
				offset += int64(len(line))
			}
			if n < len(buffer) {
				return
			}
			if len(complete) == 0 || len(buffer) < largeRead {
				buffer = make([]byte, 2*len(buffer))
			}
		}
	}
}

// linesBefore yields the lines that lie before the offset end, last first.
func linesBefore(file io.ReaderAt, end int64) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		buffer := make([]byte, smallRead)
		for end > 0 {
			start := max(0, end-int64(len(buffer)))
			n, err := file.ReadAt(buffer[:end-start], start)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(piece{}, err)
				return
			}
			rest := buffer[:n]
			for len(rest) > 0 {
				text, whole := bytes.CutSuffix(rest, []byte("\n"))
				at := bytes.LastIndexByte(text, '\n') + 1
				if at == 0 && start > 0 && len(rest) < maxLine {
					break
				}
				if !yield(piece{start + int64(at), text[at:], whole}, nil) {
					return
				}
				rest = rest[:at]
			}
			end = start + int64(len(rest))
			if end > 0 && len(buffer) < maxLine && (len(rest) == n || len(buffer) < largeRead) {
				buffer = make([]byte, 2*len(buffer))
			}
		}
	}
}

// seek finds by bisection the offset that parts the lines whose seq is below the given one from the rest.
func seek(file io.ReaderAt, size int64, seq uint64) (int64, error) {
	low, high := int64(0), size
	for low < high {
		middle := low + (high-low)/2
		line, found, err := firstSeqFrom(file, middle)
		if err != nil {
			return 0, err
		}
		if found != 0 && found < seq {
			low = line.end()
		} else {
			high = middle
		}
	}
	return low, nil
}

// firstSeqFrom returns the first sound line that starts at or after offset, and its seq, or 0 if there is none.
func firstSeqFrom(file io.ReaderAt, offset int64) (piece, uint64, error) {
	for line, err := range linesFrom(file, max(0, offset-1)) {
		if seq, _, ok := chainFields(line.text); err != nil || ok && line.offset >= offset {
			return line, seq, err
		}
	}
	return piece{}, 0, nil
}
