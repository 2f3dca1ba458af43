//go:build integration

package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// nobody is the user and the group that root becomes.
const nobody = 65534

// MainUnprivileged is [Main] for tests that must meet what a person meets. They do not run as root, who passes
// every check of a file's mode, and their worlds lie outside /tmp, which the starter policy grants whole.
// Of the clients they can count only on Claude Code, and they must embed any data of their own.
func MainUnprivileged(m *testing.M) {
	if !isIsolated() {
		exit(runIsolatedOutsideTmp())
	}
	err := raiseLoopback()
	if err == nil && os.Getuid() == 0 {
		err = becomeNobody()
	}
	if err != nil {
		exit(0, err)
	}
	exit(m.Run(), nil)
}

func runIsolatedOutsideTmp() (int, error) {
	folder, err := os.MkdirTemp("/var/tmp", "remit-test-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
	// Where GOTMPDIR is set, testing.T.TempDir prefers it.
	if err := errors.Join(os.Setenv("TMPDIR", folder), os.Unsetenv("GOTMPDIR")); err != nil {
		return 0, err
	}
	return runIsolated()
}

// becomeNobody hands over the temporary folder, which holds Remit's binaries, and gives up root for good.
func becomeNobody() error {
	err := filepath.WalkDir(os.TempDir(), func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(name, nobody, nobody))
	})
	if err != nil {
		return err
	}
	// This comes second, as a link shares its owner with the original.
	if err := exposeClaudeCode(filepath.Join(os.TempDir(), "node_modules")); err != nil {
		return err
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody)); err != nil {
		return fmt.Errorf("giving up root: %w", err)
	}
	reachable := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		return unix.Access(folder, unix.X_OK) != nil
	})
	return os.Setenv("PATH", strings.Join(reachable, string(os.PathListSeparator)))
}

// exposeClaudeCode puts the client in a new folder of npm packages, as the usual one lies in root's home.
func exposeClaudeCode(modules string) error {
	installed := os.Getenv(modulesVariable)
	found, err := fs.Glob(os.DirFS(installed), claudeProgram)
	if err != nil || len(found) == 0 {
		return fmt.Errorf("%s is not installed: run these tests with scripts/integration", claudeProgram)
	}
	folder := filepath.Dir(found[0])
	if err := os.MkdirAll(filepath.Join(modules, folder), 0o755); err != nil {
		return err
	}
	// The program is some 400 MB, so it is copied only from another file system.
	if err = os.Link(filepath.Join(installed, found[0]), filepath.Join(modules, found[0])); errors.Is(err, syscall.EXDEV) {
		err = os.CopyFS(filepath.Join(modules, folder), os.DirFS(filepath.Join(installed, folder)))
	}
	return errors.Join(err, os.Setenv(modulesVariable, modules))
}
