package undo

import (
	"os"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_RDONLY

func findWriter(*os.File) (bool, error) { return false, unix.ENOTSUP }

// clone makes a copy that shares the blocks of source, where the file system can.
func clone(source *os.File, name string) error {
	if err := unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, name, 0); err != nil {
		return err
	}
	return os.Chmod(name, 0o600)
}

func makePipe(e Entry) error { return unix.Mkfifo(e.Name, 0o600) }
