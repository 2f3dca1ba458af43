package jail

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/inotify"
	"example.com/remit/internal/enforce/sandbox/plan"
)

// standIn returns a mount of a secret file's stand-in.
func (b *builder) standIn(mount plan.Mount) (int, error) {
	tree, err := b.prop(mount.Mode|unix.S_IRUSR, func(file *os.File) error {
		_, err := file.WriteString(mount.Text)
		modified := unix.NsecToTimespec(mount.Modified)
		return errors.Join(err, unix.UtimesNanoAt(int(file.Fd()), "", []unix.Timespec{modified, modified}, unix.AT_EMPTY_PATH))
	})
	if mount.Kind == plan.StandIn {
		b.standIns[strconv.Itoa(b.props)] = mount.Path
	}
	return tree, err
}

// readers notes which stand-ins programs open. It costs them nothing, as a trap on each read would.
type readers struct {
	mutex sync.Mutex
	queue *inotify.Queue
	// standIns holds, for each folder of props, the path that each prop stands in for.
	standIns map[int32]map[string]string
}

// watch starts on the stand-ins that a builder has made. If the kernel has no watch to spare, their use goes untold.
func (r *readers) watch(b *builder) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(b.standIns) == 0 {
		return
	}
	if r.queue == nil {
		queue, err := inotify.New()
		if err != nil {
			return
		}
		r.queue, r.standIns = queue, map[int32]map[string]string{}
	}
	if unix.Fchdir(b.root) != nil {
		return
	}
	if watch, err := r.queue.Add(path.Join(".", backstage), unix.IN_OPEN); err == nil {
		r.standIns[watch] = b.standIns
	}
}

// take returns the paths of the stand-ins that were opened since the last time.
func (r *readers) take() (opened []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.queue == nil {
		return nil
	}
	for event := range r.queue.Take() {
		if name := r.standIns[event.Watch][event.Name]; name != "" {
			opened = append(opened, name)
		} else if event.Mask&unix.IN_IGNORED != 0 {
			delete(r.standIns, event.Watch)
		}
	}
	slices.Sort(opened)
	return slices.Compact(opened)
}
