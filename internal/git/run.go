package git

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const runTimeout = 30 * time.Second

// Run runs git in dir and returns its output without the last newline.
func Run(dir string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), runTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "git", arguments...)
	command.Dir = dir
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", arguments[0], err)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// FindsRepository reports whether git is installed, and finds a repository from dir.
func FindsRepository(dir string) bool {
	_, err := Run(dir, "rev-parse", "--git-dir")
	return err == nil
}

// EverAdded asks git for the sorted paths, from dir, of the files below it that any commit added.
func EverAdded(dir string) ([]string, error) {
	// With -c and --root, a file also counts that a merge or the first commit added.
	output, err := Run(dir, "log", "--all", "-c", "--root", "--relative", "--no-renames", "--no-show-signature",
		"--diff-filter=A", "--name-only", "--format=", "-z")
	names := strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
	slices.Sort(names)
	return slices.Compact(names), err
}
