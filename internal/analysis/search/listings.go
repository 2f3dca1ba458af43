package search

import (
	"path"
	"runtime"
	"slices"
	"sync"
)

// manyEntries is how many a search reads by itself before others help.
const manyEntries = 5000

// Listings remembers the folders that searches under one policy have read, for a call that is judged
// in several readings or forms. It must not outlast that call's decision. The zero value is ready to use.
type Listings struct {
	names *notableNames
	// byFolder is used by one goroutine only.
	byFolder map[string]func() (listing, error)
	entries  int
	// ahead takes the folders that other goroutines are to read before the walk comes to them.
	ahead chan func() (listing, error)
}

// listing is a folder without its plain files, which get the folder's own answer.
type listing struct {
	entries []entry
	size    int
}

// read returns the entries of a folder that a walk must look at, and how many it has in all.
func (l *Listings) read(folder string, needsAll bool) (listing, error) {
	if l == nil || needsAll {
		entries, err := readFolder(folder)
		l.readAhead(folder, entries)
		return listing{entries, len(entries)}, err
	}
	read, _ := l.reader(folder)
	found, err := read()
	l.entries += found.size
	l.readAhead(folder, found.entries)
	return found, err
}

func (l *Listings) reader(folder string) (read func() (listing, error), isNew bool) {
	if read = l.byFolder[folder]; read != nil {
		return read, false
	}
	read = sync.OnceValues(func() (listing, error) {
		all, err := readFolder(folder)
		size := len(all)
		return listing{slices.Clone(slices.DeleteFunc(all, func(e entry) bool {
			return e.kind.IsRegular() && !l.names.Notable(e.name) && e.name != ".git" && !slices.Contains(ignoreNames[:], e.name)
		})), size}, err
	})
	l.byFolder[folder] = read
	return read, true
}

// readAhead has the subfolders of a large tree read on the other processors. One that the walk passes over costs a single listing.
func (l *Listings) readAhead(folder string, entries []entry) {
	if l == nil || l.entries < manyEntries {
		return
	}
	if l.ahead == nil {
		l.ahead = make(chan func() (listing, error), 4096)
		for range runtime.GOMAXPROCS(0) - 1 {
			go func(ahead <-chan func() (listing, error)) {
				for read := range ahead {
					_, _ = read() // The walk gets the result.
				}
			}(l.ahead)
		}
	}
	// They start from the far end, so that the walk seldom waits for them.
	for _, e := range slices.Backward(entries) {
		if e.kind.IsDir() && len(l.ahead) < cap(l.ahead) {
			if read, isNew := l.reader(path.Join(folder, e.name)); isNew {
				l.ahead <- read
			}
		}
	}
}

// stop ends the reading ahead.
func (l *Listings) stop() {
	if l != nil && l.ahead != nil {
		close(l.ahead)
		for range l.ahead { // What is left is not wanted.
		}
		l.ahead = nil
	}
}
