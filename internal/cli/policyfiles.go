package cli

import (
	"errors"
	"os"
	"path/filepath"

	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/config"
)

// loadPolicyFiles loads the named files, which may be a fleet's, or else the project's.
func (a *app) loadPolicyFiles(command string, paths []string) ([]*config.File, error) {
	if len(paths) == 0 {
		root, err := project.Root()
		if err != nil {
			return nil, err
		}
		if !project.Has(root, project.PolicyFile) {
			return nil, usagef("%s has no %s: name a policy file", root, project.PolicyFile)
		}
		paths = []string{filepath.Join(root, project.PolicyFile)}
	}
	if err := a.requireRead(command, paths...); err != nil {
		return nil, err
	}
	files, errs := make([]*config.File, len(paths)), make([]error, len(paths))
	for i, path := range paths {
		load := config.LoadEither
		// A project's own file must not pass here, and then fail to sync.
		if filepath.Base(path) == project.PolicyFile {
			load = config.Load
		}
		files[i], errs[i] = load(path)
	}
	return files, errors.Join(errs...)
}

// fromHere shortens a path that lies below the working directory.
func fromHere(path string) string {
	dir, _ := os.Getwd()
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func isSameFile(path, other string) bool {
	info, err := os.Stat(path)
	otherInfo, otherErr := os.Stat(other)
	return err == nil && otherErr == nil && os.SameFile(info, otherInfo)
}
