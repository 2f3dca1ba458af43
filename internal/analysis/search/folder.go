package search

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// entry is a name in a folder, and the type of file that it is.
type entry struct {
	name string
	kind fs.FileMode
}

// readFolder lists a folder. One that the call could not list either is empty.
func readFolder(name string) ([]entry, error) {
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", name, err)
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	listed, err := dir.ReadDir(-1)
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", name, err)
	}
	entries := make([]entry, len(listed))
	for i, e := range listed {
		entries[i] = entry{e.Name(), e.Type()}
	}
	return entries, nil
}
