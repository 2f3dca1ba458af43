package undo

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// Recorded is a call that has a journal.
type Recorded struct {
	Call
	// Time is that of its first change.
	Time time.Time `json:"time"`
	// Projects are the folders in which its changes were recorded.
	Projects []string `json:"-"`

	folder  string
	isNamed bool
}

// History is the calls that have a journal, oldest first. A call may have more than one.
type History []Recorded

// Load lists the journals of a home.
func Load(home string) (History, error) { return load(filepath.Join(home, Folder)) }

func load(root string) (history History, err error) {
	folders, err := filepath.Glob(filepath.Join(text.EscapeGlob(root), "*", "call-*"))
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		// One that has no first line was cut short before its call changed anything.
		err := readJournal(folder, func(first line) bool {
			if first.Call != nil {
				history = append(history, Recorded{Call: *first.Call, Time: time.Unix(0, first.Time), Projects: first.Projects, folder: folder, isNamed: first.Named})
			}
			return false
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(history, func(a, b Recorded) int { return a.Time.Compare(b.Time) })
	return history, nil
}

// readJournal passes over a line that a crash has torn: the change that it announced was never made.
func readJournal(folder string, visit func(line) (more bool)) error {
	file, err := os.Open(filepath.Join(folder, journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		data, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", file.Name(), err)
		}
		var l line
		if json.Unmarshal(data, &l) == nil && !visit(l) {
			return nil
		}
	}
}

// Where returns the calls that pass a test.
func (h History) Where(test func(Recorded) bool) History {
	return slices.DeleteFunc(slices.Clone(h), func(r Recorded) bool { return !test(r) })
}

// UndoneBy returns the id of the last undo of a call or its session, unless that has itself been undone.
func (h History) UndoneBy(call Recorded) string {
	for _, later := range slices.Backward(h) {
		if later.Undoes != "" && (later.Undoes == call.ID || later.Undoes == call.Session) && later.Time.After(call.Time) && h.UndoneBy(later) == "" {
			return later.ID
		}
	}
	return ""
}

// step is what one call did to one name.
type step struct {
	call          *Recorded
	before, after State
	// began is when the call first touched the name, and lastSeen when it last wrote to its journal.
	began, lastSeen int64
	// isSettled is false if after is not known, because the call is running, was killed or never started.
	isSettled bool
	// earlier is the same call's step before someone else changed the file, if any.
	earlier *step
}

// all yields the call's steps on the name, the last first.
func (s *step) all(yield func(*step) bool) {
	for s != nil && yield(s) {
		s = s.earlier
	}
}

// steps reads the journal, and returns the last step on each name.
func (r *Recorded) steps() (map[string]*step, error) {
	steps, lastSeen := map[string]*step{}, int64(0)
	err := readJournal(r.folder, func(l line) bool {
		name := string(l.Name)
		s := steps[name]
		switch lastSeen = l.Time; {
		case l.Unchanged && s != nil && s.earlier != nil:
			steps[name] = s.earlier
		case l.Unchanged:
			delete(steps, name)
		case l.Again && s != nil:
			s.isSettled = false
		case l.Before != nil:
			if s == nil || s.isSettled {
				s = &step{call: r, began: l.Time, earlier: s}
				steps[name] = s
			}
			if s.before, s.isSettled = *l.Before, false; s.before.Copy != "" {
				s.before.Copy = filepath.Join(r.folder, filepath.Base(s.before.Copy))
			}
		case s != nil && l.After != nil:
			s.after, s.isSettled = *l.After, true
		}
		return true
	})
	for _, s := range steps {
		s.lastSeen = lastSeen
	}
	return steps, err
}

// checked returns the state with no copy if that has gone or is no longer intact.
func (s State) checked() State {
	if s.Copy == "" {
		return s
	}
	switch copied, err := statPath(s.Copy); {
	case err != nil || s.Linked == nil && copied.Size != s.Size:
		s.Copy, s.Omitted = "", Dropped
	case s.Linked != nil && (copied.Size != s.Size || copied.Modified != *s.Linked):
		s.Copy, s.Omitted = "", Spoilt
	}
	return s
}

// File is a name that some calls touched, with its state before the first of them and after the last.
type File struct {
	Name          string
	Before, After State
	// IsHidden is set if After is not known, as in a folder that cannot be searched.
	IsHidden bool

	steps []*step
}

// Lost says why the file cannot be put back, or is empty.
func (f File) Lost() Omission {
	if f.After.Omitted == Excluded && !f.Before.Exists() {
		return Excluded
	}
	if f.Before.Omitted == notAtStake {
		return ""
	}
	return f.Before.Omitted
}

// HasNewContent is false for a file of which only attributes changed.
func (f File) HasNewContent() bool { return !sameContent(f.Name, f.Before, f.After) }

// Renames returns the earlier name of each new file that is another, moved and not changed.
func Renames(files []File) map[string]string {
	gone, earlier := map[version]string{}, map[string]string{}
	for _, f := range files {
		if f.Before.Exists() && !f.Before.IsFolder() && !f.After.Exists() && !f.IsHidden {
			gone[f.Before.version()] = f.Name
		}
	}
	for _, f := range files {
		if from, isGone := gone[f.After.version()]; isGone && !f.Before.Exists() {
			earlier[f.Name] = from
			delete(gone, f.After.version())
		}
	}
	return earlier
}

// Changes returns, sorted by name, the files that the calls left otherwise than they found them.
func (h History) Changes() ([]File, error) {
	files, err := h.files()
	return slices.DeleteFunc(files, func(f File) bool {
		return f.Before.Omitted != TooMany && !f.IsHidden && isUnchanged(f.Name, f.Before, f.After)
	}), err
}

// files takes what lies at a name now for its state after a call that was not settled.
func (h History) files() ([]File, error) {
	byName := map[string][]*step{}
	for i := range h {
		steps, err := h[i].steps()
		if err != nil {
			return nil, err
		}
		for name, last := range steps {
			for s := range last.all {
				s.before = s.before.checked()
				byName[name] = append(byName[name], s)
			}
		}
	}
	look := observer{}
	defer look.close()
	var files []File
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		steps := byName[name]
		slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(a.began, b.began) })
		for i := len(steps) - 2; i >= 0; i-- {
			steps[i].borrowContent(steps[i+1])
		}
		last := steps[len(steps)-1]
		f := File{Name: name, Before: steps[0].before, After: last.after, steps: steps}
		if !last.isSettled {
			var err error
			f.After, err = look.now(name)
			f.IsHidden = err != nil
		}
		// Someone else may have changed it between two calls, of which the second has then discarded that work.
		if _, _, isGit := git.SplitMetadata(name); !isGit && len(steps) > 1 && last.isSettled && isUnchanged(name, f.Before, f.After) {
			f.Before = f.rewind(f.After)
		}
		files = append(files, f)
	}
	return files, nil
}

// borrowContent completes a step that changed only attributes, from the next one, which may have kept the content.
func (s *step) borrowContent(next *step) {
	if s.before.Omitted == notAtStake && next.before.IsFile() {
		s.before.Size, s.before.Copy, s.before.Omitted = next.before.Size, next.before.Copy, next.before.Omitted
	}
}

// killGrace is how long after its last line a call that was never settled may still have been writing to an open file.
const killGrace = int64(time.Minute)

// left reports whether a state is the one in which the step left the name.
func (s *step) left(name string, state State) bool {
	switch {
	case s.isSettled:
		return same(name, s.after, state)
	case !state.Exists():
		return true // Nothing is lost by putting it back.
	default:
		return !s.call.isNamed && state.Changed < s.lastSeen+killGrace
	}
}

// rewind takes from a state the steps that led to it.
func (f File) rewind(state State) State {
	for _, s := range slices.Backward(f.steps) {
		if s.left(f.Name, state) {
			state = s.before
		}
	}
	return state
}

// isAsLeft reports whether nothing but the calls, and undos of them, has changed the file since the first of them.
func (f File) isAsLeft(now State) bool {
	first := f.rewind(now)
	return first.Mode == f.Before.Mode && first.isUntouched(f.Before) || same(f.Name, f.Before, first)
}
