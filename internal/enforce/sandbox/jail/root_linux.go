package jail

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/rawx"
)

// backstage holds the files behind masks, stand-ins and overlays, and the pins. It ends up covered.
const backstage = "/dev/.remit"

// builder assembles a new root while the thread's own is still the machine's.
// It works through descriptors and follows no link, so a link that a running
// process swaps in makes the launch fail, and cannot redirect a mount.
type builder struct {
	plan *plan.Plan
	// root is the new root.
	root int
	// unsealed are the made-up folders, which stay writable until all is mounted on them.
	unsealed []string
	props    int
	open     []int
	// standIns holds the path that each of some props stands in for.
	standIns map[string]string
}

// buildRoot makes a plan the calling thread's whole file system.
func buildRoot(p *plan.Plan, stateDir, temp string, files []*os.File, r *readers) error {
	unix.Umask(0)
	b := &builder{plan: p, root: -1, standIns: map[string]string{}}
	defer b.closeAbove(0)
	for i, mount := range p.Mounts {
		if err := b.mountOrMaskAbove(mount, temp); err != nil && !isGone(mount, err) {
			return fmt.Errorf("putting %s into the sandbox: %w", mount.Path, err)
		}
		if i == 0 {
			if err := errors.Join(b.mountSystem(files), b.mountStubs(stateDir)); err != nil {
				return fmt.Errorf("making the sandbox's /dev and /proc: %w", err)
			}
		}
		b.closeAbove(b.root)
	}
	for _, folder := range p.Pins {
		if err := b.pin(folder); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("pinning %s: %w", folder, err)
		}
		b.closeAbove(b.root)
	}
	r.watch(b)
	if err := b.enter(); err != nil {
		return fmt.Errorf("entering the sandbox: %w", err)
	}
	return nil
}

// mountOrMaskAbove hides the nearest folder that it can, if a place within a real one cannot be reached. Its owner could open the way later.
func (b *builder) mountOrMaskAbove(mount plan.Mount, temp string) error {
	err := b.mount(mount, temp)
	for folder := path.Dir(mount.Path); errors.Is(err, unix.EACCES) && folder != "/" && b.plan.Enclosing(folder).Kind == plan.Bind; folder = path.Dir(folder) {
		err = b.mount(plan.Mount{Path: folder, Kind: plan.Mask}, temp)
	}
	return err
}

// isGone reports whether a mount failed because its file was removed after it was found, which leaves nothing to show or hide.
func isGone(mount plan.Mount, err error) bool {
	return errors.Is(err, unix.ENOENT) && (mount.IsHiding() || mount.Kind == plan.Bind) && mount.Path != "/"
}

// keep notes a descriptor for closing, and passes the result of its system call on.
func (b *builder) keep(descriptor int, err error) (int, error) {
	if err == nil {
		b.open = append(b.open, descriptor)
	}
	return descriptor, err
}

// closeAbove closes the descriptors that were opened after the given one. Few may be
// open at once: to grow its table past 64, the kernel stalls a threaded process for 10 ms.
func (b *builder) closeAbove(descriptor int) {
	for len(b.open) > 0 && b.open[len(b.open)-1] != descriptor {
		closeDescriptor(b.open[len(b.open)-1])
		b.open = b.open[:len(b.open)-1]
	}
}

func (b *builder) mount(mount plan.Mount, temp string) error {
	var tree int
	var err error
	switch mount.Kind {
	case plan.Link:
		if b.plan.Enclosing(path.Dir(mount.Path)).Kind == plan.ScratchHome {
			return nil
		}
		folder, err := b.target(path.Dir(mount.Path), true)
		if err != nil {
			return err
		}
		return unix.Symlinkat(mount.Text, folder, path.Base(mount.Path))
	case plan.Skeleton:
		b.unsealed = append(b.unsealed, mount.Path)
		tree, err = b.newFileSystem("tmpfs", 0, "mode", "755")
	case plan.Mask:
		tree, err = b.mask(mount.Path)
	case plan.StandIn, plan.Committed:
		tree, err = b.standIn(mount)
	case plan.Overlay:
		tree, err = b.prop(mount.Mode|0o444, func(file *os.File) error { _, err := file.WriteString(mount.Text); return err })
	case plan.PrivateTemp:
		if mount.OnlyFile != "" {
			tree, err = b.folderHolding(mount.OnlyFile, mount.Text)
		} else {
			tree, err = b.bind(cmp.Or(mount.Text, temp), true)
		}
	case plan.ScratchHome:
		tree, err = b.bind(mount.Text, mount.Access.Contains(rawx.Write))
	case plan.Placeholder:
		// What a placeholder covers is empty, or something protected that has just appeared.
		if tree, err = b.bind(mount.Path, false); mount.Access == 0 && mount.Text == "" {
			tree, err = b.mask(mount.Path)
		}
	default:
		tree, err = b.bind(cmp.Or(mount.Text, mount.Path), mount.Access.Contains(rawx.Write) && !b.plan.IsBrokered)
	}
	if err != nil {
		return err
	}
	if mount.Path != "/" {
		return b.attach(tree, mount.Path)
	}
	// On top of the old root it is attached, as it must be, and yet out of the way.
	b.root = tree
	return unix.MoveMount(tree, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (b *builder) folderHolding(name, content string) (int, error) {
	tree, err := b.newFileSystem("tmpfs", 0, "mode", "700", "size", "16m")
	if err != nil {
		return tree, err
	}
	file, err := b.keep(unix.Openat(tree, name, unix.O_CREAT|unix.O_WRONLY|unix.O_CLOEXEC, 0o600))
	if err == nil {
		_, err = unix.Write(file, []byte(content))
	}
	return tree, err
}

func (b *builder) lookUp(from int, name string, resolve uint64) (int, error) {
	return b.keep(unix.Openat2(from, name, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: resolve | unix.RESOLVE_NO_SYMLINKS,
	}))
}

func (b *builder) source(name string) (int, error) { return b.lookUp(unix.AT_FDCWD, name, 0) }

// target opens a path in the new root. In a made-up folder it first creates it.
func (b *builder) target(name string, isFolder bool) (int, error) {
	found, err := b.lookUp(b.root, name, unix.RESOLVE_IN_ROOT)
	if !errors.Is(err, unix.ENOENT) {
		return found, err
	}
	kind := b.plan.Enclosing(path.Dir(name)).Kind
	if kind != plan.Skeleton && kind != plan.PrivateTemp && !strings.HasPrefix(name, "/dev/") {
		return found, err
	}
	folder, err := b.target(path.Dir(name), true)
	if err != nil {
		return folder, err
	}
	if isFolder {
		err = unix.Mkdirat(folder, path.Base(name), 0o755)
	} else {
		err = unix.Mknodat(folder, path.Base(name), unix.S_IFREG, 0)
	}
	if err != nil {
		return -1, err
	}
	return b.lookUp(b.root, name, unix.RESOLVE_IN_ROOT)
}

func isFolder(descriptor int) bool {
	var info unix.Stat_t
	return unix.Fstat(descriptor, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR
}

func (b *builder) attach(tree int, name string) error {
	target, err := b.target(name, isFolder(tree))
	if err != nil {
		return err
	}
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// clone returns a detached mount of an open file, with the given restrictions.
func (b *builder) clone(file int, attributes uint64) (int, error) {
	const flags = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := b.keep(unix.OpenTree(file, "", flags|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC))
	if err != nil {
		return tree, err
	}
	return tree, unix.MountSetattr(tree, "", flags, &unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NOSUID})
}

func (b *builder) bind(name string, isWritable bool) (int, error) {
	source, err := b.source(name)
	if err != nil {
		return source, err
	}
	attributes := uint64(unix.MOUNT_ATTR_NODEV)
	// Root may write much of /sys without any capability.
	if !isWritable || strings.HasPrefix(name+"/", "/sys/") {
		attributes |= unix.MOUNT_ATTR_RDONLY
	}
	return b.clone(source, attributes)
}

// newFileSystem returns a detached mount of a new file system, with options given as keys and values.
func (b *builder) newFileSystem(kind string, attributes int, options ...string) (int, error) {
	context, err := b.keep(unix.Fsopen(kind, unix.FSOPEN_CLOEXEC))
	for ; err == nil && len(options) > 0; options = options[2:] {
		err = unix.FsconfigSetString(context, options[0], options[1])
	}
	if err == nil {
		err = unix.FsconfigCreate(context)
	}
	if err != nil {
		return -1, fmt.Errorf("making a %s: %w", kind, err)
	}
	return b.keep(unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attributes|unix.MOUNT_ATTR_NOSUID))
}

// mask returns a mount that cannot be opened, but has the size and time of the
// file that it covers, so that git and make see no change.
func (b *builder) mask(name string) (int, error) {
	var info unix.Stat_t
	if err := unix.Lstat(name, &info); err != nil {
		return -1, err
	}
	if info.Mode&unix.S_IFMT == unix.S_IFDIR {
		return b.newFileSystem("tmpfs", unix.MOUNT_ATTR_RDONLY, "mode", "0")
	}
	return b.prop(info.Mode&unix.S_IXUSR, func(file *os.File) error {
		modified := unix.NsecToTimeval(info.Mtim.Nano())
		return errors.Join(file.Truncate(info.Size), unix.Futimes(int(file.Fd()), []unix.Timeval{modified, modified}))
	})
}

func (b *builder) nextProp() string {
	b.props++
	return path.Join(backstage, strconv.Itoa(b.props))
}

// prop returns a read-only mount of a new file.
func (b *builder) prop(mode uint32, fill func(*os.File) error) (int, error) {
	descriptor, err := unix.Openat2(b.root, b.nextProp(), &unix.OpenHow{
		Flags: unix.O_CREAT | unix.O_WRONLY | unix.O_CLOEXEC, Mode: uint64(mode), Resolve: unix.RESOLVE_IN_ROOT,
	})
	if err != nil {
		return -1, err
	}
	file := os.NewFile(uintptr(descriptor), "prop")
	defer file.Close()
	if err := fill(file); err != nil {
		return -1, err
	}
	if mode&unix.S_IXUSR != 0 {
		return b.clone(descriptor, unix.MOUNT_ATTR_RDONLY)
	}
	return b.clone(descriptor, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NOEXEC)
}

// pin makes a folder impossible to rename or remove, as anything is that has a
// mount on it anywhere in the namespace. That mount is put on a second view of
// the folder, because files cannot be renamed across one that is in their way.
func (b *builder) pin(folder string) error {
	source, err := b.source(folder)
	if err != nil {
		return err
	}
	place := b.nextProp()
	empty, err := b.target(path.Join(backstage, "empty"), true)
	for _, layer := range []int{source, empty} {
		if err == nil {
			layer, err = b.clone(layer, unix.MOUNT_ATTR_RDONLY)
		}
		if err == nil {
			err = b.attach(layer, place)
		}
	}
	return err
}

// enter seals what was made up, and makes the new root the thread's only one.
func (b *builder) enter() error {
	cover, err := b.newFileSystem("tmpfs", unix.MOUNT_ATTR_RDONLY, "mode", "0")
	if err == nil {
		err = b.attach(cover, backstage)
	}
	for _, name := range b.unsealed {
		var tree int
		if err == nil {
			tree, err = b.target(name, true)
		}
		if err == nil {
			err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
	}
	if err == nil {
		err = unix.Fchdir(b.root)
	}
	if err == nil {
		err = unix.PivotRoot(".", ".")
	}
	if err == nil {
		err = unix.Unmount(".", unix.MNT_DETACH)
	}
	return err
}
