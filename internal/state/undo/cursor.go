package undo

import (
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// cursor turns absolute names into entries without following a link. It holds the folders above the last name open.
type cursor struct{ open []Entry }

// entry is good until the cursor's next use.
func (c *cursor) entry(name string) (Entry, error) {
	folder, err := c.folder(path.Dir(name))
	return Entry{Folder: folder, Name: name}, err
}

func (c *cursor) folder(name string) (int, error) {
	for len(c.open) > 0 {
		last := c.open[len(c.open)-1]
		if last.Name == name {
			return last.Folder, nil
		}
		if last.Name == "/" || within(name, last.Name) {
			break
		}
		_ = unix.Close(last.Folder)
		c.open = c.open[:len(c.open)-1]
	}
	parent := Entry{Folder: unix.AT_FDCWD, Name: name}
	if name != "/" {
		var err error
		if parent, err = c.entry(name); err != nil {
			return -1, err
		}
	}
	fd, err := unix.Openat(parent.Folder, parent.base(), searchOnly|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		c.open = append(c.open, Entry{Folder: fd, Name: name})
	}
	return fd, err
}

// unmasked returns the same entry as this process sees it. In the sandbox, mounts hide the secret files below a folder.
func (c *cursor) unmasked(e Entry) Entry {
	own, err := c.entry(e.Name)
	if err != nil {
		return e
	}
	given, _ := e.stat()
	if found, _ := own.stat(); found.inode() != given.inode() {
		return e
	}
	return own
}

func (c *cursor) close() {
	for _, folder := range c.open {
		_ = unix.Close(folder.Folder)
	}
	c.open = nil
}

// eachChild visits what a folder holds, in order.
func (e Entry) eachChild(visit func(Entry) error) error {
	fd, err := unix.Openat(e.Folder, e.base(), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	folder := os.NewFile(uintptr(fd), e.Name)
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if err := visit(Entry{Folder: fd, Name: e.Name + "/" + name}); err != nil {
			return err
		}
	}
	return nil
}
