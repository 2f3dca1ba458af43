//go:build integration

package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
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
// Each of the variables names a folder of programs that they need.
func MainUnprivileged(m *testing.M, variables ...string) {
	if !isIsolated() {
		exit(runIsolatedOutsideTmp())
	}
	err := errors.Join(raiseLoopback(), nameHosts())
	if err == nil && os.Getuid() == 0 {
		err = becomeNobody(variables)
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
func becomeNobody(variables []string) error {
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
	for _, variable := range variables {
		if err := exposeFolder(variable); err != nil {
			return err
		}
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody)); err != nil {
		return fmt.Errorf("giving up root: %w", err)
	}
	reachable := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		return unix.Access(folder, unix.X_OK) != nil
	})
	return os.Setenv("PATH", strings.Join(reachable, string(os.PathListSeparator)))
}

// exposeFolder has a variable name a copy of its folder, which may lie in root's home.
func exposeFolder(variable string) error {
	folder := os.Getenv(variable)
	if folder == "" {
		return fmt.Errorf("%s is not set: run these tests with scripts/integration", variable)
	}
	exposed := filepath.Join(os.TempDir(), variable, filepath.Base(folder))
	// Links are quicker, but cannot cross file systems.
	const script = `mkdir "${2%/*}" && { cp -al "$1" "$2" || { rm -rf "$2" && cp -a "$1" "$2"; }; }`
	if output, err := exec.Command("sh", "-c", script, "sh", folder, exposed).CombinedOutput(); err != nil {
		return fmt.Errorf("copying %s: %w\n%s", folder, err, output)
	}
	return os.Setenv(variable, exposed)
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
