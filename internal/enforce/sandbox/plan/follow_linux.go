package plan

import (
	"errors"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/inotify"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/rawx"
)

const (
	nameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	// contentEvents matter only to the mounts that hide a file, which are made after it.
	contentEvents = unix.IN_CLOSE_WRITE | unix.IN_ATTRIB
	// batch is how long events gather, so that a busy build does not wake the follower for each file.
	batch = 10 * time.Millisecond
)

// Follower keeps a plan current: it searches once, and then looks only at the names that change.
type Follower struct {
	// hide is called, with the lock held, when there are new files to hide, or why they cannot be found.
	hide func([]Mount, error)
	// learn is given the credentials of each secret file that is read, before the file is hidden.
	learn func([]secret.Credential)
	// spared holds when a call made each secret file that it did.
	spared sync.Map

	mutex  sync.Mutex
	search *search
	queue  *inotify.Queue
	places map[int32][]place
	// isBlind is set if a change could pass unnoticed, so that only a new search gives a true plan.
	isBlind bool
	// isFailed is set while the search is incomplete, and isUsed once it has given a plan.
	isFailed, isUsed bool

	// arranged is nil after a change, and current after one that calls can see.
	arranged, current *Plan
	git               *gitAdapter
	gitInputs         string
}

// Follow searches for a policy's files, and goes on following them until it is closed.
func Follow(p *policy.Policy, options Options, hide func([]Mount, error), learn func([]secret.Credential)) (*Follower, error) {
	f := &Follower{hide: hide, learn: learn, search: newSearch(p, options), git: newGitAdapter(p), places: map[int32][]place{}}
	f.search.fill = f.fill
	var err error
	if f.queue, err = inotify.New(); err == nil {
		f.search.watch = f.watch
	}
	f.isBlind = err != nil
	if err := f.search.restart(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.search.found = nil
	if f.queue != nil {
		go f.follow()
	}
	return f, nil
}

// Close ends the following.
func (f *Follower) Close() error {
	if f.queue == nil {
		return nil
	}
	return f.queue.Close()
}

func (f *Follower) watch(folder place) {
	watch, err := f.queue.Add(folder.path, nameEvents|contentEvents|unix.IN_DONT_FOLLOW)
	if err != nil {
		// A folder that is gone, or that this user cannot read, has nothing to tell.
		f.isBlind = f.isBlind || !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.EACCES)
		return
	}
	others := slices.DeleteFunc(f.places[watch], func(other place) bool { return other.path == folder.path })
	f.places[watch] = append(others, folder)
	f.isBlind = f.isBlind || folder.access != 0 && isRemote(folder.path)
}

// isRemote reports whether a folder can be changed without this kernel's knowledge.
func isRemote(folder string) bool {
	var system unix.Statfs_t
	return unix.Statfs(folder, &system) == nil && slices.Contains([]int64{
		unix.NFS_SUPER_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC,
	}, system.Type)
}

func (f *Follower) follow() {
	for f.queue.Wait() {
		f.mutex.Lock()
		_ = f.catchUp(false) // hide is told.
		f.mutex.Unlock()
		time.Sleep(batch)
	}
}

// catchUp applies the changes that have been made so far.
func (f *Follower) catchUp(mustRestart bool) (err error) {
	var found []Mount
	if f.queue != nil {
		for event := range f.queue.Take() {
			if mustRestart = mustRestart || event.Mask&unix.IN_Q_OVERFLOW != 0; event.Mask&unix.IN_IGNORED != 0 {
				delete(f.places, event.Watch)
			} else if !mustRestart && err == nil && event.Name != "" {
				found, err = f.apply(event, found)
			}
		}
	}
	if mustRestart {
		err = f.search.restart()
		found, f.search.found, f.isFailed, f.arranged, f.current = f.search.found, nil, false, nil, nil
	}
	if err != nil {
		f.isFailed = true
		f.hide(nil, err)
	} else if len(found) > 0 {
		if hidden := slices.DeleteFunc(found, func(m Mount) bool { return m.Access != 0 || m.Kind == Link }); len(hidden) > 0 {
			f.hide(f.hiding(hidden), nil)
		}
	}
	return err
}

func (f *Follower) apply(event inotify.Event, found []Mount) ([]Mount, error) {
	for _, folder := range slices.Clone(f.places[event.Watch]) {
		name := path.Join(folder.path, event.Name)
		if event.Mask&nameEvents == 0 && !f.search.mounts[name].IsHiding() {
			continue
		}
		matters, err := f.search.revisit(folder, event.Name, event.Mask&unix.IN_ISDIR != 0)
		if err != nil {
			return nil, err
		}
		if !matters {
			continue
		}
		// A protected file in a readable folder, such as git's config, has no mount of its own under the broker.
		isSeen := f.current == nil || !f.current.IsBrokered || !folder.access.Contains(rawx.Read) ||
			slices.ContainsFunc(f.search.found, func(m Mount) bool { return !m.Access.Contains(rawx.Read) }) ||
			f.current.Enclosing(name).Path == name || f.current.Holds(name)
		if found, f.arranged = append(found, f.search.found...), nil; isSeen {
			f.current = nil
		}
	}
	return found, nil
}

func (f *Follower) arrange() *Plan {
	if f.arranged == nil {
		f.arranged = f.search.plan()
	}
	return f.arranged
}

// hiding returns the mounts that hide some closed places. One that is partly open is hidden whole.
func (f *Follower) hiding(closed []Mount) (masks []Mount) {
	p := f.arrange()
	for _, place := range closed {
		// There is no time to ask git, so a tracked file looks as it did.
		tracked, isTracked := f.git.tracked[place.Path]
		switch mount := p.Enclosing(place.Path); {
		case mount.Kind == StandIn && f.IsSpared(mount.Path):
		case mount.Kind == StandIn && isTracked:
			masks = append(masks, tracked)
		case mount.IsHiding():
			masks = append(masks, mount)
		case mount.Kind == Skeleton && p.Enclosing(path.Dir(place.Path)).Kind == Bind:
			masks = append(masks, Mount{Path: place.Path, Kind: Mask})
		}
	}
	return masks
}

// Plan returns the plan as it is now: the same one as last time, if it still holds.
// The function use gets it while no new file can be hidden, so it may build on it without missing one.
func (f *Follower) Plan(use func(*Plan) error) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err := f.catchUp(f.isFailed || f.isBlind && f.isUsed); err != nil {
		return err
	}
	f.isUsed = true
	if f.current == nil || f.git.inputs() != f.gitInputs {
		next, inputs := f.git.adapt(f.arrange())
		if f.gitInputs = inputs; f.current == nil || !slices.Equal(next.Mounts, f.current.Mounts) || !slices.Equal(next.GitConfig, f.current.GitConfig) {
			f.current = next
			f.learnStaged()
		}
	}
	return use(f.current)
}

// Guarded returns the files and folders in a writable tree that may not be written, as far as they were sought.
func (f *Follower) Guarded() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	_ = f.catchUp(false) // hide is told.
	return slices.Collect(maps.Keys(f.search.guarded))
}
