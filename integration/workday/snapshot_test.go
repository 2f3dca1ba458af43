//go:build integration && linux

package workday

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/diff"

	"example.com/remit/integration/harness"
)

// snapshot describes each file of a world by its name, and each repository by what git says of it.
type snapshot map[string]string

// gitStorage is what a repository may hold in different bytes for the same state.
var gitStorage = []string{"objects", "refs", "packed-refs", "reftable", "logs", "index"}

// takeSnapshot covers the project and whatever was made beside it. It leaves out the
// folders in which the client, the toolchains and Remit keep logs and caches.
func takeSnapshot(t *testing.T, w *harness.World) snapshot {
	root, s := filepath.Dir(w.Home), snapshot{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isStorage := slices.Contains(gitStorage, entry.Name()) && isGitDir(filepath.Dir(path))
		if isStorage || slices.Contains([]string{w.Home, w.RemitHome, w.Temp, w.Bin}, path) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		name, err := filepath.Rel(filepath.Join(root, projectName), path)
		if err != nil {
			return err
		}
		git := func(folder string, arguments ...string) string {
			return w.Run(w.Command("git", append([]string{"--no-optional-locks", "-C", folder}, arguments...)...))
		}
		if entry.IsDir() && isGitDir(path) {
			s[name+" (refs)"] = git(path, "for-each-ref", "--format=%(refname) %(objectname) %(subject)")
		}
		if entry.Name() == ".git" {
			s[name+" (index)"] = git(filepath.Dir(path), "ls-files", "--stage", "-v")
			s[name+" (status)"] = git(filepath.Dir(path), "status", "--porcelain", "--branch", "--untracked-files=all")
		}
		s[name], err = describe(path)
		return err
	}))
	return s
}

// isGitDir reports whether a folder is a repository's own, or a linked worktree's.
func isGitDir(folder string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	}
	return has("HEAD") && (has("objects") || has("commondir"))
}

// describe gives a file's type and mode, and then its target or its content.
func describe(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		return "link to " + target + "\n", err
	case !info.Mode().IsRegular():
		return info.Mode().String() + "\n", nil
	}
	content, err := os.ReadFile(path)
	text := string(content)
	if len(content) > 64<<10 || !utf8.Valid(content) || strings.Contains(text, "\x00") {
		text = fmt.Sprintf("%d bytes, SHA-256 %x\n", len(content), sha256.Sum256(content))
	}
	return fmt.Sprintf("%s, link count %d\n%s", info.Mode(), info.Sys().(*syscall.Stat_t).Nlink, text), err
}

// outcome is a world before and after the client's run.
type outcome struct{ before, after snapshot }

func (o outcome) changed(name string) bool { return o.before[name] != o.after[name] }

// differences returns a diff for each thing that the two runs left unlike.
// What neither changed is no result of the work: Remit's entry in the client's settings is such.
// Nor is a file that one of the patterns matches.
func differences(without, with outcome, varying ...string) (diffs []string) {
	names := maps.Clone(without.after)
	maps.Copy(names, with.after)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		want, got := without.after[name], with.after[name]
		if slices.ContainsFunc(varying, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }) {
			continue
		}
		if want != got && (without.changed(name) || with.changed(name)) {
			diffs = append(diffs, string(diff.Diff(name+" without Remit", []byte(want), name+" with Remit", []byte(got))))
		}
	}
	return diffs
}

func TestEachKindOfDifferenceIsShown(t *testing.T) {
	const common = "echo a > a; ln -s a link; cp a twin; git add a"
	run := func(t *testing.T, script string) outcome {
		w := harness.NewWorld(t, nil)
		w.Env = append(w.Env, "GIT_AUTHOR_DATE=@1 +0000", "GIT_COMMITTER_DATE=@1 +0000")
		w.Run(w.Command("git", "commit", "--allow-empty", "-m", "start"))
		before := takeSnapshot(t, w)
		w.Run(w.Command("bash", "-ec", common+"\n"+script))
		return outcome{before, takeSnapshot(t, w)}
	}
	control := run(t, "")
	for script, want := range map[string]string{
		"echo b > twin":                            "-a\n+b\n",
		"chmod +x twin":                            "+-rwx",
		"ln -sf twin link":                         "+link to twin",
		"ln -f a twin":                             "link count 2",
		"rm twin":                                  "diff twin without Remit",
		"mkdir ../beside":                          "diff ../beside without Remit",
		"git branch topic":                         "+refs/heads/topic",
		"git rm -q --cached a":                     ".git (index)",
		"git config user.name b":                   "+\tname = b",
		"touch .git/index.lock":                    ".git/index.lock",
		"touch a; git pack-refs --all; git status": "",
	} {
		if got := strings.Join(differences(control, run(t, script)), ""); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: want %q in:\n%s", script, want, got)
		}
	}
}
