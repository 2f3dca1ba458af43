package jail

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
)

const console = "/dev/console"

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// Terminal returns the terminal among a launch's files, or "". A view shows that of the launch which built it.
func Terminal(files []*os.File) string {
	for _, file := range files {
		if name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd())); strings.HasPrefix(name, "/dev/pts/") {
			// A stub's terminal may be one of the sandbox's own, which bears the name of another.
			named, _ := os.Stat(name)
			if open, err := file.Stat(); err == nil && os.SameFile(named, open) {
				return name
			}
		}
	}
	return ""
}

// mountSystem gives the new root a /proc and a /dev of its own.
func (b *builder) mountSystem(files []*os.File) error {
	b.unsealed = append(b.unsealed, "/dev")
	for _, system := range []struct {
		path, kind string
		attributes int
		options    []string
	}{
		// Read-only, because root may write /proc/sys without any capability.
		{"/proc", "proc", unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOEXEC, nil},
		{"/dev", "tmpfs", 0, []string{"mode", "755"}},
		{"/dev/shm", "tmpfs", unix.MOUNT_ATTR_NODEV, nil},
		{"/dev/pts", "devpts", unix.MOUNT_ATTR_NOEXEC, []string{"ptmxmode", "666", "mode", "620"}},
	} {
		tree, err := b.newFileSystem(system.kind, system.attributes, system.options...)
		if err != nil && system.kind == "proc" {
			return explainProc(err)
		} else if err != nil {
			return err
		}
		if err := b.attach(tree, system.path); err != nil {
			return err
		}
		b.closeAbove(b.root)
	}
	for _, name := range devices {
		if err := b.mountDevice(name, name); err != nil {
			return err
		}
	}
	// The caller's terminal needs a name inside, or ttyname(3) fails.
	if terminal := Terminal(files); terminal != "" {
		_ = b.mountDevice(terminal, console)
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
	return b.attach(tree, name)
}
