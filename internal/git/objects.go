package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/text"
)

// Objects reads a repository's objects from outside the sandbox. It uses only
// commands that run no program which the repository's config names, and fetches nothing.
type Objects struct {
	// Program is a git that no agent can replace.
	Program string
	Repo    Repo
}

func (o Objects) command(ctx context.Context, input string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, o.Program, append([]string{"--git-dir", o.Repo.GitDir, "--no-replace-objects", "-c", "core.fsmonitor=false"}, arguments...)...)
	command.Dir, command.Stdin = "/", strings.NewReader(input)
	command.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "LC_ALL=C"}
	return command
}

func (o Objects) output(ctx context.Context, input string, arguments ...string) (string, error) {
	printed, err := o.command(ctx, input, arguments...).Output()
	if exit, isExit := errors.AsType[*exec.ExitError](err); isExit {
		line, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return "", fmt.Errorf("git %s: %s (%w)", arguments[0], line, err)
	}
	return string(printed), err
}

// stream has read take a command's output as it comes.
func (o Objects) stream(ctx context.Context, input string, read func(*bufio.Reader) error, arguments ...string) error {
	command := o.command(ctx, input, arguments...)
	printed, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	if err = read(bufio.NewReader(printed)); errors.Is(err, io.EOF) {
		err = nil
	} else {
		_ = printed.Close() // That ends git.
	}
	if err := errors.Join(err, command.Wait()); err != nil {
		return fmt.Errorf("git %s: %w", arguments[0], err)
	}
	return nil
}

// Tips returns the commits that the refs, each work tree's HEAD and the reflogs name.
func (o Objects) Tips(ctx context.Context) ([]string, error) {
	tips, err := o.output(ctx, "", "rev-list", "--no-walk=unsorted", "--all", "--reflog", "--")
	return strings.Fields(tips), err
}

// Version is one content that a file has had.
type Version struct{ Path, ID string }

// Versions returns what the picked files held in the commits that tips reach and searched do not. Paths are from the top.
func (o Objects) Versions(ctx context.Context, tips, searched []string, picks func(path string) bool) (versions []Version, err error) {
	var input strings.Builder
	for _, tip := range tips {
		input.WriteString(tip + "\n")
	}
	for _, tip := range searched {
		input.WriteString("^" + tip + "\n")
	}
	commits, err := o.output(ctx, input.String(), "rev-list", "--ignore-missing", "--stdin", "--")
	if err != nil || commits == "" {
		return nil, err
	}
	seen := map[Version]bool{}
	// With -c, a merge lists only what it holds and none of its parents does.
	err = o.stream(ctx, commits, func(printed *bufio.Reader) error {
		for {
			change, err := printed.ReadString(0)
			if err != nil {
				return err
			}
			if !strings.HasPrefix(change, ":") {
				continue
			}
			name, err := printed.ReadString(0)
			if err != nil {
				return err
			}
			// A change ends in the new id, which is zero for a removal, and a status.
			fields := strings.Fields(change)
			version := Version{Path: name[:len(name)-1], ID: fields[max(0, len(fields)-2)]}
			if idOrNone(version.ID) != "" && picks(version.Path) && !seen[version] {
				versions, seen[version] = append(versions, version), true
			}
		}
	}, "diff-tree", "--stdin", "-r", "-c", "--raw", "--root", "--no-renames", "--no-abbrev", "--no-commit-id", "--ignore-submodules", "-z")
	return versions, err
}

// Unfiltered returns those of some versions whose paths the staged attributes give no filter.
func (o Objects) Unfiltered(ctx context.Context, versions []Version) (unfiltered []Version, err error) {
	var input strings.Builder
	for _, version := range versions {
		input.WriteString(version.Path + "\x00")
	}
	printed, err := o.output(ctx, input.String(), "check-attr", "--cached", "--stdin", "-z", "filter")
	// Each answer is a path, the attribute and its value.
	for i, fields := 0, strings.Split(printed, "\x00"); i < len(versions) && 3*i+2 < len(fields); i++ {
		if value := fields[3*i+2]; value == "unspecified" || value == "unset" {
			unfiltered = append(unfiltered, versions[i])
		}
	}
	return unfiltered, err
}

// Read calls use with the content of each version that is at hand and has at most so many bytes.
func (o Objects) Read(ctx context.Context, versions []Version, limit int, use func(version Version, content string)) error {
	if len(versions) == 0 {
		return nil
	}
	var input strings.Builder
	for _, version := range versions {
		input.WriteString(version.ID + "\n")
	}
	return o.stream(ctx, input.String(), func(printed *bufio.Reader) error {
		for _, version := range versions {
			header, err := printed.ReadString('\n')
			if err != nil {
				return err
			}
			size, err := strconv.Atoi(strings.TrimSpace(header))
			if err != nil {
				continue // A partial clone lacks it.
			}
			if size <= limit {
				content := make([]byte, size)
				if _, err := io.ReadFull(printed, content); err != nil {
					return err
				}
				use(version, string(content))
				size = 0
			}
			if _, err := printed.Discard(size + 1); err != nil {
				return err
			}
		}
		return io.EOF
	}, "cat-file", "--batch=%(objectsize)")
}

// RefFolders returns the folders in which a change of any ref, HEAD included, replaces a file.
// It returns a work tree's HEAD in place of its folder, which changes with the index too.
func (r Repo) RefFolders() (names []string) {
	names = []string{r.CommonDir + "/packed-refs", r.CommonDir + "/worktrees"}
	others, _ := filepath.Glob(text.EscapeGlob(r.CommonDir) + "/worktrees/*") // The pattern is valid.
	for _, gitDir := range slices.Concat([]string{r.CommonDir}, others) {
		names = append(names, gitDir+"/HEAD", gitDir+"/reftable")
	}
	_ = filepath.WalkDir(r.CommonDir+"/refs", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}
