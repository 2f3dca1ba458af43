package cli

import (
	"errors"
	"os"
	"path/filepath"

	"example.com/remit/internal/config"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/project"
	"example.com/remit/rawx"
)

// requireRead keeps an agent from reading, through what a command says of a file, one that it may not read.
func (a *app) requireRead(command string, paths ...string) error {
	if a.caller == "" {
		return nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	needs := make([]policy.Need, len(paths))
	for i, path := range paths {
		needs[i] = governor.NeedOnPath(rawx.Read, dir, path)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			needs[i].Tree = &policy.Tree{}
		}
	}
	return a.require(command, needs...)
}

// loadPolicyFiles loads the named files, or else the project's.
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
		files[i], errs[i] = config.Load(path)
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
