package undo

import (
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/git"
)

// Settle notes the state in which the call has left what it touched, so that a later change by someone else shows.
// It may be called again, for what the call has touched or held open since.
func (j *Journal) Settle() error {
	j.session.mutex.Lock()
	if !j.session.unsettled[j] {
		j.session.mutex.Unlock()
		return nil
	}
	err := j.settle()
	kept := max(j.kept, 0)
	j.kept = 0
	j.session.mutex.Unlock()
	return errors.Join(err, pruneIfDue(j.session.root, kept))
}

// pauseLength is how long a running call must have changed nothing for its journal to be settled.
const pauseLength = time.Second

// Follow settles the journal in each pause of the call's, so that what a person changes while a job runs on is told
// from the job's work. Call stop when the last process has ended, and then Settle, which reports any error.
func (j *Journal) Follow() (stop func()) {
	j.session.mutex.Lock()
	defer j.session.mutex.Unlock()
	if j.followers++; j.followers == 1 {
		j.pause = time.AfterFunc(pauseLength, func() { _ = j.Settle() })
	}
	return func() {
		j.session.mutex.Lock()
		defer j.session.mutex.Unlock()
		if j.followers--; j.followers == 0 {
			j.pause.Stop()
			j.pause = nil
		}
	}
}

func (j *Journal) settle() error {
	defer j.session.scope.trim()
	look := observer{budget: maxCopy, expectsWriters: j.pause != nil}
	defer look.close()
	if j.isNamed {
		if err := j.noteNewTrees(&look.cursor); err != nil {
			return errors.Join(err, j.close())
		}
	}
	var lines []line
	stillOpen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(j.touched)) {
		if j.isPlainlyUntouched(name) {
			lines = append(lines, line{Time: time.Now().UnixNano(), Name: raw(name), Unchanged: true})
			continue
		}
		after, isOpen, err := look.observe(name)
		if err != nil {
			continue // Its state after the call stays unknown.
		}
		if after.IsFolder() && j.excludes(name) {
			after.Omitted = Excluded
		}
		if after.Links > 1 && !after.IsFolder() && !git.IsObject(name) {
			j.session.noteLink(after.inode(), name)
		}
		l := line{Time: time.Now().UnixNano(), Name: raw(name), After: &after}
		switch {
		case isOpen:
			// Its writer needs no further call to change it, and may be killed with the session.
			if stillOpen[name] = true; look.expectsWriters {
				l.After, l.Again = nil, true
			}
		case isUnchanged(name, j.stateBefore(name), after):
			l.After, l.Unchanged = nil, true
		case j.keptAt != 0 && time.Since(time.Unix(0, j.keptAt)) > longestWait:
			continue // The change may be the person's.
		}
		lines = append(lines, l)
	}
	if err := j.append(lines); err != nil {
		return errors.Join(err, j.close())
	}
	if j.left == nil {
		j.left = map[string]stamp{}
	}
	for _, l := range lines {
		if name := string(l.Name); l.Unchanged {
			if kept := j.stateBefore(name); kept.Copy != "" {
				_ = os.Remove(kept.Copy) // It goes with the journal otherwise.
				j.kept -= kept.Size
			}
			delete(j.before, name)
		} else if !stillOpen[name] {
			j.left[name] = l.After.stamp()
		}
	}
	if j.touched = stillOpen; len(stillOpen) == 0 {
		delete(j.session.unsettled, j)
	}
	err := j.close()
	if len(j.before) == 0 && !j.hasEarlierSteps && j.folder != "" {
		err = errors.Join(err, os.RemoveAll(j.folder))
		j.folder, j.size = "", 0
	}
	return err
}

// coarsestTick is the longest that a file system's times stand still.
const coarsestTick = 2 * time.Second

// isPlainlyUntouched spares the reading of unsaved files and their copies, of which a call changes few.
// A change to a file that had changed just before it was kept may not show in its stamp.
func (j *Journal) isPlainlyUntouched(name string) bool {
	before := j.before[name]
	if before == nil || !before.IsFile() || before.Changed > j.keptAt-int64(coarsestTick) {
		return false
	}
	now, err := statPath(name)
	return err == nil && before.isUntouched(now)
}

// isUnchanged does not go by a file's time of modification alone, which a program can set.
func isUnchanged(name string, before, after State) bool {
	if before.IsFile() && before.Omitted != notAtStake && (after.Digest == "" || before.Copy == "") {
		return before.isUntouched(after)
	}
	return same(name, before, after)
}

// stateBefore gives the copy by its path.
func (j *Journal) stateBefore(name string) (state State) {
	if kept := j.before[name]; kept != nil {
		state = *kept
	}
	if state.Copy != "" {
		state.Copy = j.pathOf(state.Copy)
	}
	return state
}

// observer finds what lies at names now.
type observer struct {
	cursor
	// budget is how many more bytes may be read. Files beyond it are known only by size and time.
	budget int64
	// expectsWriters leaves an open file unread, and takes a file for open where the system cannot tell.
	expectsWriters bool
}

// observe also reports whether a process may still be writing the file.
func (o *observer) observe(name string) (state State, isOpen bool, err error) {
	e, err := o.entry(name)
	if isAbsent(err) {
		return State{}, false, nil
	}
	if err == nil {
		state, err = e.stat()
	}
	if err != nil || !state.IsFile() && !state.IsFolder() {
		return state, false, err
	}
	file, err := e.open(&state)
	if errors.Is(err, os.ErrPermission) {
		return state, false, nil
	} else if err != nil {
		return state, false, err
	}
	defer file.Close()
	if state.IsFolder() {
		return state, false, nil
	}
	isOpen, leaseErr := findWriter(file)
	if o.expectsWriters && (isOpen || leaseErr != nil) {
		return state, true, nil
	}
	if state.Size <= o.budget {
		o.budget -= state.Size
		state.Digest, err = digestOf(name, file)
	}
	if _, _, isRef := git.RefOf(name); isRef {
		content := make([]byte, min(state.Size, unix.PathMax))
		n, _ := file.ReadAt(content, 0)
		state.Ref = raw(content[:n])
	}
	return state, isOpen, err
}

// now observes one file with a budget of its own.
func (o *observer) now(name string) (State, error) {
	o.budget = maxCopy
	state, _, err := o.observe(name)
	return state, err
}
