package unconfined

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var errNotFound = errors.New("command not found")

// safeFolders returns the folders of a PATH, but for those in which the agent could put a program.
func (r reach) safeFolders(path string) (folders []string) {
	for _, folder := range filepath.SplitList(path) {
		resolved, err := filepath.EvalSymlinks(folder)
		if err == nil && filepath.IsAbs(folder) && !r.mayInstallIn(resolved) {
			folders = append(folders, resolved)
		}
	}
	return folders
}

// safePath returns a PATH of the given folders, and then the call's safe ones.
func (e wrapper) safePath(first ...string) string {
	return strings.Join(slices.Concat(first, e.safeFolders), ":")
}

// find returns the file that the safe PATH holds for a program.
func (e wrapper) find(name string) (string, error) {
	if name == "remit" {
		return os.Executable()
	}
	for _, program := range programsNamed(name, e.safeFolders) {
		if target, err := filepath.EvalSymlinks(program); err == nil && !e.reach.mayInstallIn(filepath.Dir(target)) {
			return program, nil
		}
	}
	if programsNamed(name, filepath.SplitList(e.env["PATH"])) == nil {
		return "", errNotFound
	}
	return "", fmt.Errorf("PATH has no %s outside the folders that the agent can write", name)
}

func programsNamed(name string, folders []string) (programs []string) {
	for _, folder := range folders {
		if program, err := filepath.Abs(filepath.Join(folder, name)); err == nil && isExecutable(program) {
			programs = append(programs, program)
		}
	}
	return programs
}

func isExecutable(file string) bool {
	_, err := exec.LookPath(file)
	return err == nil
}
