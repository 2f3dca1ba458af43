package undo

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_PATH

// findWriter reports whether a process has the file open or mapped for writing: the kernel then refuses a read lease.
// It fails for another user's file, and on a file system with no leases.
func findWriter(file *os.File) (bool, error) {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if errors.Is(err, unix.EAGAIN) {
		return true, nil
	} else if err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return false, err
}

// clone makes a copy that shares the blocks of source, where the file system can.
func clone(source *os.File, name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.IoctlFileClone(int(file.Fd()), int(source.Fd()))
}

func makePipe(e Entry) error { return unix.Mkfifoat(e.Folder, e.base(), 0o600) }
