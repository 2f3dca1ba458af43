// Package project finds the project that a command is run in.
package project

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"example.com/remit/internal/git"
)

// PolicyFile is the name of a project's policy.
const PolicyFile = "remit.yaml"

// Root returns the nearest folder, from the working directory up, that holds a
// policy file or is the top of a git checkout; failing that, the working
// directory. A home folder that is under git does not swallow the folders in it.
func Root() (string, error) {
	start, err := WorkingDir()
	if err != nil {
		return "", err
	}
	for dir := start; !IsTooWide(dir); dir = filepath.Dir(dir) {
		if Has(dir, PolicyFile) || Has(dir, ".git") && !git.HasStandIn(dir) {
			return dir, nil
		}
	}
	return start, nil
}

// WorkingDir returns the working directory, with its links resolved.
func WorkingDir() (string, error) {
	// Unlike $PWD, the kernel's answer has its links resolved and, where letter case is ignored, the folder's own spelling.
	dir, err := syscall.Getwd()
	if err != nil {
		return "", fmt.Errorf("finding the project: %w", err)
	}
	return dir, nil
}

// IsTooWide reports whether dir is the user's home or the root of the file system.
func IsTooWide(dir string) bool {
	home, err := os.UserHomeDir()
	if err == nil {
		home, _ = filepath.EvalSymlinks(home) // a home that does not exist is not dir
	}
	return dir == home || dir == filepath.Dir(dir)
}

// Has reports whether dir holds something of this name.
func Has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
