package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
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

// WrittenOriginURL is [OriginURL] by the repository's own config file alone, or "". It runs nothing and heeds no variable.
func (r Repo) WrittenOriginURL() string {
	own, _ := r.OwnConfig() // What cannot be read names no origin.
	return cmp.Or(own.All("remote.origin.url")...)
}

// IsAcknowledged reports whether git's folder lies in the work tree or names it. A .git file alone could point anywhere.
func (r Repo) IsAcknowledged() bool {
	own, _ := r.OwnConfig() // As above.
	dotGit, workTree := filepath.Join(r.Top, ".git"), own.Get("core.worktree")
	if r.GitDir != r.CommonDir {
		return filepath.Dir(filepath.Dir(r.GitDir)) == r.CommonDir && join(r.GitDir, firstLine(filepath.Join(r.GitDir, "gitdir"))) == dotGit
	}
	info, err := os.Lstat(dotGit)
	return err == nil && info.IsDir() || workTree != "" && join(r.GitDir, workTree) == r.Top
}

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
