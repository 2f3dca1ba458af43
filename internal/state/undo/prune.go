package undo

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/remit/internal/text"
)

// The journals are kept for so long, and their copies up to this size.
const (
	retention = 14 * 24 * time.Hour
	capacity  = 5 << 30
)

// Pruning reads every journal, so it waits until a time has passed or an amount has been kept.
const (
	pruneInterval = 6 * time.Hour
	pruneAfter    = 256 << 20
	// tallyFile was made at the last pruning, and has grown since by a byte for each tallyUnit kept.
	tallyFile = "tally"
	tallyUnit = 64 << 10
)

// Prune deletes what has outlived its time, if that is due. Settling a journal does so too.
func Prune(home string) error { return pruneIfDue(filepath.Join(home, Folder), 0) }

func pruneIfDue(root string, kept int64) error {
	name := filepath.Join(root, tallyFile)
	tally, err := statPath(name)
	size := tally.Size + (kept+tallyUnit-1)/tallyUnit
	if pruned := time.Unix(0, tally.Modified); err == nil && time.Since(pruned) < pruneInterval && size*tallyUnit < pruneAfter {
		if size == tally.Size {
			return nil
		}
		return errors.Join(os.Truncate(name, size), os.Chtimes(name, time.Time{}, pruned))
	}
	if err := os.WriteFile(name, nil, 0o600); isAbsent(err) {
		return nil
	}
	return prune(root, time.Now().Add(-retention), capacity)
}

// prune deletes the journals that were last written before a time, and then copies until they fit.
func prune(root string, before time.Time, room int64) error {
	isOld := func(name string) bool {
		state, err := statPath(name)
		return err != nil || state.Modified < before.UnixNano()
	}
	sessions, err := filepath.Glob(filepath.Join(text.EscapeGlob(root), "*", startFile))
	for _, start := range sessions {
		session := filepath.Dir(start)
		isIdle := isOld(session)
		calls, _ := filepath.Glob(filepath.Join(text.EscapeGlob(session), "call-*"))
		for _, folder := range calls {
			if isOld(folder) && isOld(filepath.Join(folder, journalFile)) {
				err = errors.Join(err, os.RemoveAll(folder))
			} else {
				isIdle = false
			}
		}
		if isIdle {
			err = errors.Join(err, os.RemoveAll(session))
		}
	}
	return errors.Join(err, makeRoom(root, room))
}

// makeRoom deletes first the copies of what an agent wrote or only moved, so that it cannot push the person's work out, and then the oldest.
func makeRoom(root string, room int64) error {
	history, err := load(root)
	if err != nil || sizeOfCopies(history) <= room {
		return err
	}
	var copies []keptCopy
	// written holds the files that an agent has filled. A program can set a file's time, so that is no part of the key.
	written, unsettled := map[sizedFile]bool{}, map[string]*step{}
	for i := range history {
		steps, err := history[i].steps()
		if err != nil {
			return err
		}
		found, left := map[sizedFile]bool{}, map[version]State{}
		for _, s := range steps {
			found[s.before.sizedFile()], left[s.after.version()] = true, s.after
		}
		for name, last := range steps {
			for s := range last.all {
				kept := s.before.checked()
				if kept.Copy != "" || kept.Omitted == Spoilt {
					after, earlier := left[kept.version()], unsettled[name]
					isOnlyMoved := after.Digest != "" && after.Digest == kept.digest(name)
					now, _ := statPath(name) // A call whose end was not seen still has its copies of the files that it left alone.
					isSpare := isOnlyMoved || !s.isSettled && kept.isUntouched(now) || written[kept.sizedFile()] || earlier != nil && earlier.left(name, kept)
					copies = append(copies, keptCopy{path: s.before.Copy, size: kept.Size, call: i, isSpare: isSpare})
					room -= kept.Size
				}
			}
			delete(unsettled, name)
			if last.call.Undoes == "" && !last.isSettled && !last.before.Exists() {
				unsettled[name] = last
			}
		}
		for _, s := range steps {
			// A file that the call only moved, or of which it changed only attributes, is not its own work.
			if s.after.IsFile() && !found[s.after.sizedFile()] && s.before.Omitted != notAtStake && s.call.Undoes == "" {
				written[s.after.sizedFile()] = true
			}
		}
	}
	slices.SortFunc(copies, func(a, b keptCopy) int {
		switch {
		case a.isSpare && b.isSpare:
			return cmp.Or(cmp.Compare(b.size, a.size), a.call-b.call)
		case a.isSpare:
			return -1
		case b.isSpare:
			return 1
		}
		return cmp.Or(a.call-b.call, cmp.Compare(b.size, a.size))
	})
	for _, c := range copies {
		if room >= 0 {
			break
		}
		err = errors.Join(err, os.RemoveAll(c.path))
		room += c.size
	}
	return err
}

// sizeOfCopies spares the reading of the journals.
func sizeOfCopies(history History) (size int64) {
	for _, call := range history {
		entries, _ := os.ReadDir(call.folder) // What cannot be listed cannot be deleted either.
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && entry.Name() != journalFile {
				size += info.Size()
			}
		}
	}
	return size
}

type keptCopy struct {
	path string
	size int64
	// call is the position in the history.
	call int
	// isSpare is set if no work of the person's goes with it.
	isSpare bool
}

type sizedFile struct {
	inode
	size int64
}

func (s State) sizedFile() sizedFile { return sizedFile{s.inode(), s.Size} }
