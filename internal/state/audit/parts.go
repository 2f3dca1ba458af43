package audit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const liveName = "audit.jsonl"

// part is one file of the log.
type part struct {
	path string
	// last is the seq of its last line. For the live file it is the greatest possible.
	last uint64
	// file is set for the live file, whose path may come to name another.
	file *os.File
}

// sealedName is the name that rotation gives a file. Such names sort in the order of the log.
func sealedName(last uint64) string { return fmt.Sprintf("audit.%012d.jsonl", last) }

func sealedParts(home string) ([]part, error) {
	files, err := os.ReadDir(home)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var parts []part
	for _, file := range files {
		digits := strings.TrimSuffix(strings.TrimPrefix(file.Name(), "audit."), ".jsonl")
		if last, err := strconv.ParseUint(digits, 10, 63); err == nil && file.Name() == sealedName(last) {
			parts = append(parts, part{path: filepath.Join(home, file.Name()), last: last})
		}
	}
	return parts, nil
}

// withParts calls use with the log's files, oldest first, as they were at one
// moment. Readers take no lock, so one that is slow or stopped holds up no call.
func (l *Log) withParts(use func([]part) error) error {
	for {
		live, err := os.Open(l.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		parts, err := sealedParts(l.home)
		if live == nil {
			if err != nil {
				return err
			}
			return use(parts)
		}
		opened, statErr := live.Stat()
		named, _ := os.Stat(l.path)
		if err = errors.Join(err, statErr); err == nil && !os.SameFile(opened, named) {
			// It was rotated meanwhile, and so may be among the parts already.
			_ = live.Close()
			continue
		}
		if err == nil {
			err = use(append(parts, part{l.path, math.MaxUint64, live}))
		}
		return errors.Join(err, live.Close())
	}
}

// lines yields the part's lines on one side of seq: going forward, those from
// seq on; going backward, those before it.
func (p part) lines(seq uint64, backward bool) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		file := p.file
		if file == nil {
			var err error
			if file, err = os.Open(p.path); err != nil {
				yield(piece{}, err)
				return
			}
			defer file.Close()
		}
		switch offset, err := offsetOf(file, seq); {
		case err != nil:
			yield(piece{}, err)
		case backward:
			linesBefore(file, offset)(yield)
		default:
			linesFrom(file, offset)(yield)
		}
	}
}

// The seqs that stand for the two ends of the log.
const (
	oldest = 0
	newest = math.MaxUint64
)

func offsetOf(file *os.File, seq uint64) (int64, error) {
	info, err := file.Stat()
	switch {
	case err != nil || seq <= oldest+1:
		return 0, err
	case seq == newest:
		return info.Size(), nil
	default:
		return seek(file, info.Size(), seq)
	}
}

// headOf returns the head that the next line must follow, and whether the parts
// hold any sound line. It counts past damaged lines: they stay in the chain as
// evidence, and stop no call.
func headOf(parts []part) (head Head, found bool, err error) {
	for _, part := range slices.Backward(parts) {
		for line, err := range part.lines(newest, true) {
			if err != nil {
				return Head{}, false, err
			}
			if !line.whole {
				continue
			}
			if head.Seq == 0 {
				head.Hash = sha256.Sum256(line.text)
			}
			// Counting on from a seq that no log could reach might overflow.
			if seq, _, ok := chainFields(line.text); ok && seq <= math.MaxInt64 {
				head.Seq += seq
				return head, true, nil
			}
			head.Seq++
		}
	}
	return head, false, nil
}

// fileState changes whenever the file is written or replaced.
type fileState struct {
	size, modified int64
	inode          uint64
	missing        bool
}

func stateOf(path string) fileState {
	info, err := os.Stat(path)
	if err != nil {
		return fileState{missing: true}
	}
	state := fileState{size: info.Size(), modified: info.ModTime().UnixNano()}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		state.inode = stat.Ino
	}
	return state
}
