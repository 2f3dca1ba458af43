package jail

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/rawx"
)

// mountSystem gives the new root a /proc and a /dev of its own.
func (b *builder) mountSystem(files []*os.File) error {
	const readWrite = rawx.Read | rawx.Write
	b.unsealed = append(b.unsealed, "/dev")
	for _, system := range []struct {
		path, kind string
		attributes int
		options    []string
		access     rawx.Capabilities
	}{
		// Read-only, because root may write /proc/sys without any capability.
		{"/proc", "proc", unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOEXEC, nil, rawx.Read},
		{"/dev", "tmpfs", 0, []string{"mode", "755"}, 0},
		{"/dev/shm", "tmpfs", unix.MOUNT_ATTR_NODEV, nil, readWrite},
		{"/dev/pts", "devpts", unix.MOUNT_ATTR_NOEXEC, []string{"ptmxmode", "666", "mode", "620"}, readWrite},
	} {
		tree, err := b.newFileSystem(system.kind, system.attributes, system.options...)
		if err != nil {
			return err
		}
		if err := errors.Join(b.attach(tree, system.path), b.rules.allow(tree, system.access)); err != nil {
			return err
		}
		b.closeAbove(b.root)
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		if err := b.mountDevice("/dev/"+name, "/dev/"+name); err != nil {
			return err
		}
	}
	// The caller's terminal needs a name inside, or ttyname(3) fails.
	for _, file := range files {
		if name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd())); strings.HasPrefix(name, "/dev/pts/") {
			_ = b.mountDevice(name, "/dev/console")
			break
		}
	}
	for name, target := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
	} {
		if err := b.mount(plan.Mount{Path: "/dev/" + name, Kind: plan.Link, Text: target}, ""); err != nil {
			return err
		}
	}
	if _, err := b.target(backstage, true); err != nil || b.plan.Mounts[0].Kind != plan.Bind {
		return err
	}
	// The machine's root was granted whole, and /sys came with it.
	system, err := b.target("/sys", true)
	if err != nil {
		return err
	}
	return unix.MountSetattr(system, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// mountDevice shows a device. A read-only mount still lets it be written, but not have its mode changed.
func (b *builder) mountDevice(device, name string) error {
	defer b.closeAbove(b.root)
	source, err := b.source(device)
	if err != nil {
		return err
	}
	tree, err := b.clone(source, unix.MOUNT_ATTR_RDONLY)
	if err != nil {
		return err
	}
	return errors.Join(b.attach(tree, name), b.rules.allow(source, rawx.Read|rawx.Write))
}
