package undo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/git"
)

// temporaryName is where a file is put together, beside its place. A crash may leave it, and the next try takes it away.
const temporaryName = ".remit-undo"

// ownerRights are what an undo needs on a folder that it works in.
const ownerRights = 0o700

// Lock keeps other undos out until the file that it returns is closed.
func Lock(home string) (*os.File, error) {
	folder, err := os.Open(filepath.Join(home, Folder))
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// Apply carries out the plan, and records that as the changes of a call, so that it can be undone in turn.
// An action that fails gets the cause for its obstacle.
func (p *Plan) Apply(home string, as Call) error {
	session := NewSession(home, p.projects)
	// What a call's journal holds was covered then, whatever it would count as now.
	for _, a := range p.Actions {
		for folder := path.Dir(a.Name); folder != "/"; folder = path.Dir(folder) {
			session.scope.excluded[folder] = false
		}
	}
	r := restorer{journal: session.Begin(as), restored: map[version]string{}, opened: map[string]State{}}
	defer r.close()
	err := r.uncover(p)
	if err == nil {
		r.carryOut(p)
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(r.opened))) {
		if failure := r.setAttributes(name, r.opened[name]); !isAbsent(failure) {
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, r.journal.Settle())
}

// uncover opens the folders that hide names of the plan, and then plans again.
func (r *restorer) uncover(p *Plan) error {
	for _, a := range p.Actions {
		for end := range a.Name {
			if folder := a.Name[:end]; a.isHidden && a.Name[end] == '/' && r.journal.covers(folder) {
				_ = r.unlock(folder) // The name stays hidden.
			}
		}
	}
	if len(r.opened) > 0 {
		again, err := p.again(r.opened)
		if err != nil {
			return err
		}
		p.Actions = again.Actions
	}
	for i, a := range p.Actions {
		if a.isHidden {
			p.Actions[i].Obstacle = unix.EACCES.Error()
		}
	}
	return nil
}

func (r *restorer) carryOut(p *Plan) {
	for _, a := range p.Actions {
		if a.Now.Links > 1 && !a.Now.IsFolder() {
			r.journal.session.noteLink(a.Now.inode(), a.Name)
		}
	}
	r.findTwins(p)
	replaced := map[string]bool{}
	for _, a := range p.Actions {
		replaced[a.Name] = a.Obstacle == "" && a.Wanted.Exists() && a.Now.Exists() && a.Wanted.IsFolder() != a.Now.IsFolder()
	}
	isInTheWay := func(a *Action) bool {
		for name := a.Name; name != "/"; name = path.Dir(name) {
			if replaced[name] {
				return a.Now.Exists()
			}
		}
		return false
	}
	p.each(slices.All, func(a *Action) bool { return a.movedTo != "" }, r.moveBack)
	p.each(slices.Backward, isInTheWay, r.remove)
	// A file that is put back in place comes first, so that its other names can be linked to it.
	isInPlace := func(a *Action) bool {
		return a.Wanted.IsFile() && a.Now.IsFile() && a.Wanted.inode() == a.Now.inode() && !isInTheWay(a)
	}
	p.each(slices.All, isInPlace, r.put)
	p.each(slices.All, func(a *Action) bool { return a.Wanted.Exists() && a.movedTo == "" && !isInPlace(a) }, r.put)
	// Removals come last, and git's objects only once nothing refers to them.
	hasFailed := r.hasFailed
	p.each(slices.Backward, func(a *Action) bool {
		return !a.Wanted.Exists() && (!hasFailed || !git.IsObject(a.Name))
	}, r.remove)
}

// findTwins searches the projects for the names that a lost hard link still has. Git's objects never change, and need none.
func (r *restorer) findTwins(p *Plan) {
	lost := map[version]State{}
	for _, a := range p.Actions {
		if a.Obstacle == "" && a.Wanted.IsFile() && a.Wanted.Links > 1 && a.Wanted.inode() != a.Now.inode() && !git.IsObject(a.Name) {
			lost[a.Wanted.version()] = a.Wanted
		}
	}
	var look observer
	defer look.close()
	for _, project := range p.projects {
		_ = filepath.WalkDir(project, func(name string, entry fs.DirEntry, err error) error { // Without its twin a file is copied.
			switch {
			case len(lost) == 0:
				return fs.SkipAll
			case err != nil || !entry.Type().IsRegular():
				return nil
			}
			found, _ := statPath(name)
			if wanted, isLost := lost[found.version()]; isLost {
				if now, err := look.now(name); err == nil && same(name, wanted, now) {
					r.restored[found.version()] = name
					delete(lost, found.version())
				}
			}
			return nil
		})
	}
}

func (p *Plan) each(order func([]Action) iter.Seq2[int, Action], applies func(*Action) bool, do func(*Action) error) {
	for i := range order(p.Actions) {
		if a := &p.Actions[i]; a.Obstacle == "" && applies(a) {
			if err := do(a); errors.Is(err, unix.ENOTEMPTY) {
				a.Obstacle = NotEmpty
			} else if err != nil {
				a.Obstacle = err.Error()
			}
		}
	}
}

// NotEmpty is the obstacle to removing a folder in which something stays.
const NotEmpty = "it is not empty"

type restorer struct {
	cursor
	journal *Journal
	// restored holds the name under which each file with several links has been put back.
	restored map[version]string
	// opened holds the folders that are to get their attributes at the end, since those may forbid writing.
	opened    map[string]State
	hasFailed bool
}

// change makes one recorded change, in a folder that it makes or opens for writing if need be.
func (r *restorer) change(kind Kind, name string, perform func(Entry) error) error {
	err := r.prepare(path.Dir(name))
	if err != nil {
		return err
	}
	e, err := r.entry(name)
	if err != nil {
		return err
	}
	return r.journal.Record(Change{Kind: kind, Entry: e}, func() error { return perform(e) })
}

func (r *restorer) prepare(folder string) error {
	err := r.unlock(folder)
	if errors.Is(err, unix.ENOENT) {
		return r.change(Create, folder, func(e Entry) error { return unix.Mkdirat(e.Folder, e.base(), 0o777) })
	} else if isAbsent(err) {
		return fmt.Errorf("%s is no longer a folder", folder)
	}
	return err
}

// unlock gives the person all rights on a folder of theirs, until the undo ends.
func (r *restorer) unlock(folder string) error {
	fd, err := r.folder(folder)
	var st unix.Stat_t
	if err == nil {
		err = unix.Fstat(fd, &st)
	}
	if err != nil || st.Mode&ownerRights == ownerRights || int(st.Uid) != os.Geteuid() {
		return err
	}
	var look observer
	defer look.close()
	state, err := look.now(folder)
	if _, isOpened := r.opened[folder]; err == nil && !isOpened {
		r.opened[folder] = state
	}
	state.Mode |= ownerRights
	return errors.Join(err, r.setAttributes(folder, state))
}

func (r *restorer) remove(a *Action) error {
	e, err := r.entry(a.Name)
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	now, err := e.stat()
	if err != nil || !now.Exists() {
		return err
	}
	flags := 0
	if now.IsFolder() {
		flags = unix.AT_REMOVEDIR
	}
	err = r.change(Remove, a.Name, func(e Entry) error { return unix.Unlinkat(e.Folder, e.base(), flags) })
	if err == nil {
		delete(r.opened, a.Name)
	}
	return err
}

func (r *restorer) moveBack(a *Action) error {
	var source cursor
	defer source.close()
	from, err := source.entry(a.movedTo)
	if err = errors.Join(err, r.prepare(path.Dir(a.Name))); err != nil {
		return err
	}
	to, err := r.entry(a.Name)
	if err != nil {
		return err
	}
	return r.journal.Record(Change{Kind: Rename, Entry: from, To: to}, func() error {
		return unix.Renameat(from.Folder, from.base(), to.Folder, to.base())
	})
}

func (r *restorer) put(a *Action) (err error) {
	defer func() {
		if r.hasFailed = r.hasFailed || err != nil; err == nil && a.Wanted.IsFile() && a.Wanted.Links > 1 {
			r.restored[a.Wanted.version()] = a.Name
		}
	}()
	switch wanted := a.Wanted; {
	case wanted.IsFolder():
		r.opened[a.Name] = wanted
		if a.Now.IsFolder() {
			return r.prepare(a.Name)
		}
		err := r.change(Create, a.Name, func(e Entry) error { return unix.Mkdirat(e.Folder, e.base(), 0o700) })
		if errors.Is(err, unix.EEXIST) {
			return r.prepare(a.Name)
		}
		return err
	case wanted.IsFile() && sameContent(a.Name, wanted, a.Now) && (a.Now.Links == 1 && wanted.Links == 1 || wanted.inode() == a.Now.inode() || wanted.Copy == ""):
		return r.setAttributes(a.Name, wanted)
	case isRewritten(wanted, a.Now):
		writable := wanted
		writable.Mode |= 0o600
		if err := r.setAttributes(a.Name, writable); err != nil {
			return err
		}
		return r.change(Write, a.Name, func(e Entry) error { return writeFile(e, unix.O_TRUNC, wanted) })
	default:
		return r.replace(a)
	}
}

// replace puts a file in its place in one step.
func (r *restorer) replace(a *Action) error {
	// To the journal it is a removal: whatever lies there loses its name.
	return r.change(Remove, a.Name, func(e Entry) error {
		temporary := Entry{Folder: e.Folder, Name: path.Dir(e.Name) + "/" + temporaryName}
		_ = unix.Unlinkat(e.Folder, temporaryName, 0) // If it stays, the next step says so.
		err := r.make(temporary, a)
		if err == nil {
			err = unix.Renameat(e.Folder, temporaryName, e.Folder, e.base())
		}
		if err != nil {
			_ = unix.Unlinkat(e.Folder, temporaryName, 0)
		}
		return err
	})
}

func (r *restorer) make(e Entry, a *Action) error {
	switch wanted := a.Wanted; {
	case wanted.IsSymlink():
		return unix.Symlinkat(string(wanted.Target), e.Folder, e.base())
	case wanted.kind() == unix.S_IFIFO:
		return errors.Join(makePipe(e), applyAttributes(e, wanted))
	case !wanted.IsFile():
		return errors.New("it was a device")
	}
	if twin, isRestored := r.restored[a.Wanted.version()]; isRestored {
		var other cursor
		defer other.close()
		if from, err := other.entry(twin); err == nil && unix.Linkat(from.Folder, from.base(), e.Folder, e.base(), 0) == nil {
			return nil
		}
	}
	if err := writeFile(e, unix.O_CREAT|unix.O_EXCL, a.Wanted); err != nil {
		return err
	}
	// A file that replaces another is left as new, or build tools would take what they built from the other for current.
	if a.Now.IsFile() && a.Wanted.Size <= maxCopy {
		return nil
	}
	times := []unix.Timespec{unix.NsecToTimespec(a.Wanted.Modified), unix.NsecToTimespec(a.Wanted.Modified)}
	return unix.UtimesNanoAt(e.Folder, e.base(), times, unix.AT_SYMLINK_NOFOLLOW)
}

func writeFile(e Entry, flags int, wanted State) error {
	source, err := wanted.openCopy()
	if err != nil {
		return err
	}
	defer source.Close()
	fd, err := unix.Openat(e.Folder, e.base(), flags|unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), e.Name)
	if _, err = io.Copy(file, source); err == nil {
		err = applyTo(fd, wanted)
	}
	return errors.Join(err, file.Close())
}

// openCopy also opens a copy that is a hard link to a file which its owner could not read.
func (s State) openCopy() (*os.File, error) {
	file, err := os.Open(s.Copy)
	if copied, _ := statPath(s.Copy); errors.Is(err, os.ErrPermission) && os.Chmod(s.Copy, 0o600) == nil {
		file, err = os.Open(s.Copy)
		_ = unix.Chmod(s.Copy, copied.Permissions()) // The file may have another name.
	}
	return file, err
}

func (r *restorer) setAttributes(name string, wanted State) error {
	e, err := r.entry(name)
	if err != nil {
		return err
	}
	return r.journal.Record(Change{Kind: SetAttributes, Entry: e}, func() error { return applyAttributes(e, wanted) })
}

func applyAttributes(e Entry, wanted State) error {
	file, err := e.open(&State{Mode: wanted.Mode})
	if errors.Is(err, unix.EACCES) {
		if err = unix.Fchmodat(e.Folder, e.base(), wanted.Permissions()|0o600, unix.AT_SYMLINK_NOFOLLOW); err == nil {
			file, err = e.open(&State{Mode: wanted.Mode})
		}
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return applyTo(int(file.Fd()), wanted)
}

// applyTo sets the owner and the extended attributes as far as the person may, and the mode.
func applyTo(fd int, wanted State) error {
	_ = unix.Fchown(fd, int(wanted.Owner), int(wanted.Group))
	if present := attributesOf(fd); !maps.Equal(present, wanted.Attributes) {
		_ = unix.Fchmod(fd, wanted.Permissions()|0o200)
		for name := range present {
			_ = unix.Fremovexattr(fd, string(name))
		}
		for name, value := range wanted.Attributes {
			_ = unix.Fsetxattr(fd, string(name), []byte(value), 0)
		}
	}
	return unix.Fchmod(fd, wanted.Permissions())
}
