// Package project finds the project that a command is run in.
package project

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"example.com/remit/internal/fspath"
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
	root, _ := RootOf(start)
	return root, nil
}

// RootOf is [Root] from a folder. It also reports whether anything marks the answer as a project.
func RootOf(start string) (root string, isMarked bool) {
	for dir := start; !IsTooWide(dir); dir = filepath.Dir(dir) {
		if Has(dir, PolicyFile) || Has(dir, ".git") && !git.HasStandIn(dir) {
			return dir, true
		}
	}
	return start, false
}

// UserFile returns the place of the user's own policy, which holds in every project. The links in its folder are resolved.
func UserFile() (string, error) {
	folder := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("finding your own policy file: %w", err)
		}
		folder = filepath.Join(home, ".config")
	}
	folder = filepath.Join(folder, "remit")
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return filepath.Join(folder, PolicyFile), nil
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

// IsTooWide reports whether dir is the user's home, or a folder above it.
func IsTooWide(dir string) bool {
	home, err := os.UserHomeDir()
	if err == nil {
		home, _ = filepath.EvalSymlinks(home) // a home that does not exist is not dir
	}
	return home != "" && fspath.Within(dir, home) || dir == filepath.Dir(dir)
}

// Has reports whether dir holds something of this name.
func Has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
