package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Record keeps what a change would lose, then calls perform and returns its error. If something cannot be kept,
// it returns a [*KeepError] instead. The session's other changes wait meanwhile, so perform must not block.
func (j *Journal) Record(change Change, perform func() error) error {
	// A file that is not covered may be a hard link to one that is.
	mayReachOthers := (change.Kind == Write || change.Kind == SetAttributes) && j.session.knowsLinks()
	if !mayReachOthers && !j.covers(change.Entry.Name) && !j.covers(change.To.Name) {
		return perform()
	}
	return j.transact(func(b *batch) error { return b.add(change) }, perform)
}

// batch is what is kept for one change. It counts only if the change is made.
type batch struct {
	*Journal
	lines []line
	// states holds the same as lines, by name.
	states map[string]*State
	names  []string
	// made holds the paths of the new copies.
	made []string
	// copied is how many bytes they hold.
	copied int64
	// current is the name that is being kept.
	current string
}

func (j *Journal) transact(keep func(*batch) error, perform func() error) error {
	j.session.mutex.Lock()
	defer j.session.mutex.Unlock()
	b := &batch{Journal: j}
	err := keep(b)
	if err == nil && len(b.lines) > 0 {
		err = j.open()
	}
	size := j.size
	if err == nil {
		err = j.append(b.lines)
	}
	if err != nil {
		if inner, hasPath := errors.AsType[*fs.PathError](err); hasPath {
			err = inner.Err
		}
		err = &KeepError{Name: b.current, Store: j.session.root, Err: err}
	} else {
		err = perform()
	}
	if j.file != nil || len(b.names) > 0 {
		if j.session.unsettled[j] = true; j.pause != nil {
			j.pause.Reset(pauseLength)
		}
	}
	// Lines that cannot be withdrawn are still true, and need their copies.
	if err != nil && (j.size == size || j.file.Truncate(size) == nil) {
		j.size = size
		for _, name := range b.made {
			_ = os.Remove(name) // It goes with the journal otherwise.
		}
		return err
	}
	b.commit()
	return err
}

func (b *batch) commit() {
	if b.before == nil {
		b.before = map[string]*State{}
	}
	if b.touched == nil {
		b.touched = map[string]bool{}
	}
	for name, state := range b.states {
		if b.before[name] = state; !state.Exists() {
			b.before[name] = nil
		}
	}
	for _, name := range b.names {
		b.touched[name] = true
		delete(b.left, name)
	}
}

// fate is what is about to become of a file's content.
type fate int

const (
	stays fate = iota
	// mayChange is for content that is to be written, or that a later write could reach.
	mayChange
	// moves is for content that lives on under another name.
	moves
	// goes is for content whose name is removed or given to another file.
	goes
)

func (b *batch) add(c Change) error {
	switch c.Kind {
	case Create:
		return b.create(c.Entry)
	case Write:
		return errors.Join(b.keep(c.Entry, mayChange), b.keepOtherNames(c.Entry, mayChange))
	case SetAttributes:
		return errors.Join(b.keep(c.Entry, stays), b.keepOtherNames(c.Entry, stays))
	case Remove:
		return b.keep(c.Entry, goes)
	case Link:
		return b.link(c.Entry, c.To)
	case Rename:
		return b.rename(c.Entry, c.To)
	case Exchange:
		return b.exchange(c.Entry, c.To)
	}
	return unix.EINVAL
}

// create leaves out a folder that exists, since programs make the same one again and again.
func (b *batch) create(e Entry) error {
	if !b.covers(e.Name) {
		return nil
	}
	b.current = e.Name
	switch state, err := e.stat(); {
	case err != nil:
		return err
	case !state.Exists():
		b.expect(e.Name)
	case state.IsFile():
		return b.keep(e, mayChange)
	}
	return nil
}

func (b *batch) link(from, to Entry) error {
	if err := errors.Join(b.keep(from, moves), b.create(to)); err != nil {
		return err
	}
	if before, _ := b.known(from.Name); before != nil && before.Exists() {
		b.session.noteLink(before.inode(), from.Name)
	}
	return nil
}

func (b *batch) rename(from, to Entry) error {
	source, err := from.stat()
	if b.current = from.Name; err != nil || !source.Exists() {
		return err
	}
	// Between two names of one file, a rename does nothing.
	if replaced, err := to.stat(); err != nil || replaced.inode() == source.inode() {
		return err
	}
	if err := b.keep(to, goes); err != nil {
		return err
	}
	if !source.IsFolder() {
		return b.keep(from, moves)
	}
	var outside cursor
	defer outside.close()
	from = outside.unmasked(from)
	return errors.Join(b.keepTree(from, moves), b.expectTree(from, to.Name))
}

func (b *batch) exchange(one, other Entry) error {
	var first, second cursor
	defer first.close()
	defer second.close()
	one, other = first.unmasked(one), second.unmasked(other)
	if err := errors.Join(b.keepTree(one, moves), b.keepTree(other, moves)); err != nil {
		return err
	}
	return errors.Join(b.expectTree(one, other.Name), b.expectTree(other, one.Name))
}

// keepTree keeps an entry and all that is covered below it.
func (b *batch) keepTree(e Entry, fate fate) error {
	if !b.covers(e.Name) {
		return nil
	}
	if err := b.keep(e, fate); err != nil {
		return err
	}
	if state, err := e.stat(); err != nil || !state.IsFolder() || b.excludes(e.Name) {
		return err
	}
	return e.eachChild(func(child Entry) error { return b.keepTree(child, fate) })
}

// expectTree notes that what lies below an entry is about to appear below another name.
func (b *batch) expectTree(e Entry, to string) error {
	if state, err := e.stat(); err != nil || !state.IsFolder() || !b.covers(to) || b.excludes(to) {
		return err
	}
	if b.covers(e.Name) && b.excludes(e.Name) {
		return nil
	}
	return e.eachChild(func(child Entry) error {
		b.expect(to + "/" + child.base())
		return b.expectTree(child, to+"/"+child.base())
	})
}

// expect notes that nothing lies at a name, unless something has been kept for it.
func (b *batch) expect(name string) {
	if _, isKnown := b.known(name); !isKnown || !b.goesOn(name, func() State { return State{} }) {
		b.note(name, &State{})
	}
	b.names = append(b.names, name)
}

// goesOn is for a known name that is touched again. It is false if someone else has changed it since it was settled.
func (b *batch) goesOn(name string, look func() State) bool {
	left, isSettled := b.left[name]
	if _, isNoted := b.states[name]; !isSettled || isNoted {
		return true
	}
	// A folder's stamp changes with the names in it.
	if now := look(); now.stamp() != left && (!now.IsFolder() || now.inode() != left.inode) {
		b.hasEarlierSteps = true
		return false
	}
	b.lines = append(b.lines, line{Time: time.Now().UnixNano(), Name: raw(name), Again: true})
	return true
}

func (b *batch) known(name string) (*State, bool) {
	if state, isKnown := b.states[name]; isKnown {
		return state, true
	}
	state, isKnown := b.before[name]
	return state, isKnown
}

func (b *batch) note(name string, state *State) {
	if b.states == nil {
		b.states = map[string]*State{}
	}
	b.states[name] = state
	b.lines = append(b.lines, line{Time: time.Now().UnixNano(), Name: raw(name), Before: state})
}

// keep notes an entry's state, and copies its content if that is at stake.
func (b *batch) keep(e Entry, fate fate) error {
	if !b.covers(e.Name) {
		return nil
	}
	b.current, b.names = e.Name, append(b.names, e.Name)
	earlier, isKnown := b.known(e.Name)
	isKnown = isKnown && b.goesOn(e.Name, func() State {
		now, _ := e.stat() // The look below reports a failure.
		return now
	})
	if isKnown && (earlier == nil || !earlier.IsFile() || earlier.Copy != "" || fate == stays || earlier.Omitted == TooLarge && fate == mayChange) {
		return nil
	}
	state, err := e.stat()
	if err != nil {
		return err
	}
	if state.IsFile() || state.IsFolder() {
		if err := b.keepContent(e, &state, fate); err != nil {
			return err
		}
	}
	if isKnown {
		// Only its attributes were kept so far, and the content is the same unless it was too large to keep.
		if earlier.Omitted == TooLarge && !earlier.isUntouched(state) {
			return nil
		}
		content := state
		state = *earlier
		state.Size, state.Copy, state.Linked, state.Omitted = content.Size, content.Copy, content.Linked, content.Omitted
	}
	b.note(e.Name, &state)
	return nil
}

// keepOtherNames is for a file that is about to change. It keeps the names that it is known to have
// in the project besides, and replaces the copies that are links to it.
func (b *batch) keepOtherNames(e Entry, fate fate) error {
	if !b.session.knowsLinks() {
		return nil
	}
	state, err := e.stat()
	if err != nil {
		return err
	}
	var folders cursor
	defer folders.close()
	for _, name := range b.session.linked[state.inode()] {
		other, err := folders.entry(name)
		if found, _ := other.stat(); err == nil && found.inode() == state.inode() {
			if err := b.keep(other, fate); err != nil {
				return err
			}
		}
	}
	if state.Size > maxCopy {
		return nil
	}
	for _, name := range b.session.shared[state.inode()] {
		if err := separate(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	delete(b.session.shared, state.inode())
	return nil
}

func (j *Journal) pathOf(name string) string { return filepath.Join(j.folder, name) }
