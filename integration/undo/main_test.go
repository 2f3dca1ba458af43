//go:build integration && linux

// Package undo tests `remit changes` and `remit undo` on what real programs change in the real sandbox.
package undo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.MainUnprivileged(m) }

// work leaves packed and loose history, a stash, a commit that only the reflog holds, and each kind of unsaved work.
const work = `
mkdir -p src/deep docs empty locked
for name in src/a src/b src/deep/c docs/d locked/e run; do echo "first $name" > $name; done
printf '*.log\nbuild/\n' > .gitignore
chmod 755 run; ln -s src/a link; ln docs/d twin
git checkout -qB main; git add -A; git commit -qm first; git gc -q
echo dropped > src/b; git commit -qam dropped; git reset -q --hard HEAD~
echo stashed > src/b; git stash -q
echo second > src/b; git commit -qam second
echo staged > src/deep/c; git add src/deep/c
echo unsaved >> src/a; echo untracked > src/new; echo ignored > notes.log
mkdir build; echo built > build/out
chmod 600 src/new; chmod 555 locked
python3 -c 'import os; os.setxattr("src/a", "user.note", b"mine")'
`

// project is a person's repository under the starter policy.
type project struct {
	*harness.World
	t *testing.T
	// isLoose has trees compared without which names are one file, and allows git more objects than it had.
	isLoose bool
}

func newProject(t *testing.T, setup string) project {
	t.Helper()
	p := project{World: harness.NewWorld(t, nil), t: t}
	t.Cleanup(func() {
		p.killServer()
		_ = exec.Command("chmod", "-R", "u+rwx", p.Project).Run()
	})
	p.Env = append(p.Env, "PATH="+p.Bin+":/usr/bin:/bin")
	p.Remit("init", "--agent", "dev", "--client", harness.ClaudeCode.Name)
	p.person(work + setup)
	return p
}

// person runs a script outside the sandbox.
func (p project) person(script string) string {
	p.t.Helper()
	return p.Run(p.Command("bash", "-ec", script))
}

// call prepares a call of the agent's one session.
func (p project) call(script string) *exec.Cmd {
	return p.RemitCommand("run", "--agent", "dev", "--session", "s", "--shell", "--", script)
}

func (p project) agent(script string) {
	p.t.Helper()
	p.Run(p.call("set -e; " + script))
}

// findServer returns the id of the process that serves this project's session, or 0.
func (p project) findServer() (pid int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if arguments, _ := os.ReadFile(file); strings.HasPrefix(string(arguments), "remit-session-server\x00"+p.RemitHome+"\x00") {
			_, _ = fmt.Sscanf(file, "/proc/%d/", &pid)
		}
	}
	return pid
}

func (p project) killServer() {
	if pid := p.findServer(); pid != 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// tree describes each name in a project, git's own included.
type tree map[string]string

func (p project) tree() tree {
	p.t.Helper()
	found, firstNames := tree{}, map[uint64]string{}
	err := filepath.Walk(p.Project, func(path string, info fs.FileInfo, err error) error {
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		name := strings.TrimPrefix(path, p.Project+"/")
		if found[name] = describe(path); info == nil || !info.Mode().IsRegular() || p.isLoose || isObject(name) {
			return nil
		}
		if inode := info.Sys().(*syscall.Stat_t).Ino; firstNames[inode] != "" {
			found[name] += ", the same file as " + firstNames[inode]
		} else {
			firstNames[inode] = name
		}
		return nil
	})
	if err != nil {
		p.t.Fatal(err)
	}
	// The index also holds the times of files, which undo does not put back.
	if _, exists := found[".git/index"]; exists {
		entries, _ := p.Command("git", "ls-files", "--stage").Output()
		found[".git/index"] = string(entries)
	}
	return found
}

func isObject(name string) bool { return strings.Contains(name, ".git/objects/") }

func describe(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	var content []byte
	if info.Mode().IsRegular() {
		if content, _ = os.ReadFile(path); len(content) > 100 {
			content = fmt.Appendf(nil, "%x", sha256.Sum256(content))
		}
	}
	target, _ := os.Readlink(path)
	note := make([]byte, 32)
	size, _ := unix.Lgetxattr(path, "user.note", note)
	return fmt.Sprintf("%v %q %s", info.Mode(), string(content)+target, note[:max(size, 0)])
}

// differences returns the names at which two trees differ.
func (one tree) differences(other tree) []string {
	all := maps.Clone(one)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return one[name] == other[name] })
}

func (p project) expect(want tree, when string) {
	p.t.Helper()
	got := p.tree()
	var lines []string
	for _, name := range got.differences(want) {
		if !p.isLoose || !isObject(name) || want[name] != "" {
			lines = append(lines, fmt.Sprintf("%q is <%s>, want <%s>", name, got[name], want[name]))
		}
	}
	if lines != nil {
		p.t.Fatalf("%s:\n%s", when, strings.Join(lines, "\n"))
	}
}

// undoTo runs `remit undo`, which must give a tree, and returns the id by which it can be reversed.
func (p project) undoTo(want tree, arguments ...string) (id string) {
	p.t.Helper()
	output := p.Remit(append([]string{"undo"}, arguments...)...)
	p.expect(want, "after `remit undo "+strings.Join(arguments, " ")+"`, which printed\n"+output)
	_, id, _ = strings.Cut(output, "To reverse that: remit undo ")
	return strings.TrimSpace(id)
}

func (p project) checkRepository() {
	p.t.Helper()
	p.person("git fsck --strict --full --no-dangling")
}

// fails returns what a command printed. It must not succeed.
func (p project) fails(command *exec.Cmd) string {
	p.t.Helper()
	output, err := command.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatalf("%s should fail, and ended with %v:\n%s", command, err, output)
	}
	return string(output)
}

func (p project) contains(output string, wants ...string) {
	p.t.Helper()
	for _, want := range wants {
		if !strings.Contains(output, want) {
			p.t.Errorf("no %q in:\n%s", want, output)
		}
	}
}
