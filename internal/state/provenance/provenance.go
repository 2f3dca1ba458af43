// Package provenance tells the content that people committed from the agent's own.
//
// An agent can commit a file that it may not write, by way of git's index. A checkout must not then write it.
package provenance

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/git"
)

// Log is a project's list of the commits that were made in the sandbox, and of what its protected files held at the time.
type Log struct{ file string }

// Open returns the log of a project and its worktrees. Nothing is read or made until it is used.
func Open(home string, projects []string) Log {
	repository := ""
	if len(projects) > 0 {
		repository, _ = git.MainCheckout(projects[0])
	}
	return Log{filepath.Join(home, "provenance", fmt.Sprintf("%.8x", sha256.Sum256([]byte(repository))))}
}

func commitLine(id string) string { return "commit " + id }

func versionLine(v git.Version) string { return "present " + v.ID + " " + strconv.Quote(v.Path) }

func (l Log) lines() (map[string]bool, error) {
	content, err := os.ReadFile(l.file)
	lines := map[string]bool{}
	for line := range strings.SplitSeq(string(content), "\n") {
		lines[line] = true
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return lines, err
}

// Add notes a commit of the agent's. The versions are those of the protected files, which only a person or an approval can have put there.
func (l Log) Add(commit string, present []git.Version) error {
	added := []string{commitLine(commit)}
	if len(present) > 0 {
		known, err := l.lines()
		if err != nil {
			return err
		}
		for _, version := range present {
			added = append(added, versionLine(version))
		}
		added = slices.DeleteFunc(added, func(line string) bool { return known[line] })
	}
	if err := os.MkdirAll(filepath.Dir(l.file), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The first break ends a line that a crash has cut short.
	_, err = file.WriteString("\n" + strings.Join(added, "\n"))
	return errors.Join(err, file.Close())
}

// WasPresent reports whether a version was in the work tree when the agent made a commit.
func (l Log) WasPresent(version git.Version) bool {
	known, _ := l.lines() // What cannot be read shows nothing.
	return known[versionLine(version)]
}

// IsTrusted reports whether a version has been in the work tree before, or comes from a commit that is not the agent's or is on a remote.
func (l Log) IsTrusted(ctx context.Context, objects git.Objects, version git.Version) bool {
	known, err := l.lines()
	return err == nil && (known[versionLine(version)] ||
		objects.IsCommitted(ctx, version, func(commit string) bool { return !known[commitLine(commit)] }, objects.Repo.AllTips()...) ||
		objects.IsCommitted(ctx, version, func(string) bool { return true }, "--remotes"))
}
