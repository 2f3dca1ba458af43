package git

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/text"
)

const runTimeout = 30 * time.Second

// run starts git in dir and returns its output without the last newline.
func run(dir string, arguments ...string) (string, error) {
	printed, err := output(dir, arguments...)
	return strings.TrimSuffix(printed, "\n"), err
}

func output(dir string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), runTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "git", arguments...)
	command.Dir = dir
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", arguments[0], err)
	}
	return string(printed), nil
}

// FindsRepository reports whether git is installed, and finds a repository from dir.
func FindsRepository(dir string) bool {
	_, err := run(dir, "rev-parse", "--git-dir")
	return err == nil
}

// EverAdded asks git for the sorted paths, from dir, of the files below it that any commit added.
func EverAdded(dir string) ([]string, error) {
	// With -c and --root, a file also counts that a merge or the first commit added.
	output, err := run(dir, "log", "--all", "-c", "--root", "--relative", "--no-renames", "--no-show-signature",
		"--diff-filter=A", "--name-only", "--format=", "-z")
	names := strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
	slices.Sort(names)
	return slices.Compact(names), err
}

// Tracks asks git whether it tracks a file, named from dir.
func Tracks(dir, file string) bool {
	_, err := run(dir, "ls-files", "--error-unmatch", "--", file)
	return err == nil
}

// Ignores asks git whether it ignores a file, named from dir.
func Ignores(dir, file string) bool {
	_, err := run(dir, "check-ignore", "--quiet", "--", file)
	return err == nil
}

// OriginURL asks git for the URL of the remote "origin".
func OriginURL(dir string) (string, error) { return run(dir, "remote", "get-url", "origin") }

// Exclusion returns the repository's private ignore file and the pattern for a file in it.
// It is not ok outside a repository, or without git.
func Exclusion(dir, file string) (excludeFile, pattern string, ok bool) {
	output, err := run(dir, "rev-parse", "--git-path", "info/exclude", "--show-prefix")
	if err != nil {
		return "", "", false
	}
	excludeFile, prefix, _ := strings.Cut(output, "\n")
	if !filepath.IsAbs(excludeFile) {
		excludeFile = filepath.Join(dir, excludeFile)
	}
	return excludeFile, "/" + text.EscapeGlob(prefix+file), true
}
