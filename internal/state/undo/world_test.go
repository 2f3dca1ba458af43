package undo

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "100") != nil {
		os.Exit(2)
	}
	m.Run()
}

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// world is a project and a home. It makes changes as the broker would.
type world struct {
	t             tester
	home, project string
	session       *Session
	journal       *Journal
	calls         int
}

func newWorld(t tester, files ...string) *world {
	root, err := os.MkdirTemp("", "undo")
	w := &world{t: t}
	w.must(err)
	t.Cleanup(func() {
		if os.RemoveAll(root) != nil {
			_ = exec.Command("chmod", "-R", "u+rwx", root).Run()
			_ = os.RemoveAll(root)
		}
	})
	root, err = filepath.EvalSymlinks(root)
	w.home, w.project = root+"/home", root+"/project"
	w.must(errors.Join(err, os.Mkdir(w.project, 0o755)))
	for _, name := range files {
		w.put(name, "first "+name)
	}
	w.session = NewSession(w.home, []string{w.project})
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.project, name) }

// put writes a file as the person would.
func (w *world) put(name, content string) {
	w.t.Helper()
	w.must(errors.Join(os.MkdirAll(filepath.Dir(w.path(name)), 0o755), os.WriteFile(w.path(name), []byte(content), 0o644)))
}

// restart begins a new session, later than every file so far.
func (w *world) restart() {
	time.Sleep(2 * clockTick)
	w.session = NewSession(w.home, []string{w.project})
}

func (w *world) begin() string {
	w.calls++
	w.journal = w.session.Begin(Call{ID: fmt.Sprint(w.calls), Agent: "dev", Session: fmt.Sprint(w.session.started), Project: w.project})
	return w.journal.call.ID
}

// call makes some changes as one call, and returns its id.
func (w *world) call(work func() error) string {
	w.t.Helper()
	id := w.begin()
	w.must(errors.Join(work(), w.journal.Settle()))
	return id
}

func (w *world) record(kind Kind, name, to string, perform func() error) (err error) {
	var one, other cursor
	defer one.close()
	defer other.close()
	change := Change{Kind: kind}
	if change.Entry, err = one.entry(w.path(name)); err == nil && to != "" {
		change.To, err = other.entry(w.path(to))
	}
	if err != nil {
		return err
	}
	return w.journal.Record(change, perform)
}

func (w *world) open(name string, flags int) (file *os.File, err error) {
	kind := Write
	if _, err := os.Lstat(w.path(name)); err != nil {
		kind = Create
	}
	return file, w.record(kind, name, "", func() error {
		file, err = os.OpenFile(w.path(name), flags|os.O_WRONLY|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o644)
		return err
	})
}

func (w *world) writeWith(name, content string, flags int) error {
	file, err := w.open(name, flags)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

func (w *world) write(name, content string) error { return w.writeWith(name, content, os.O_TRUNC) }

func (w *world) mkdir(name string) error {
	return w.record(Create, name, "", func() error { return os.Mkdir(w.path(name), 0o755) })
}

func (w *world) remove(name string) error {
	return w.record(Remove, name, "", func() error { return os.Remove(w.path(name)) })
}

func (w *world) removeAll(name string) (err error) {
	if info, _ := os.Lstat(w.path(name)); info != nil && info.IsDir() {
		entries, _ := os.ReadDir(w.path(name))
		for _, entry := range entries {
			err = errors.Join(err, w.removeAll(name+"/"+entry.Name()))
		}
	}
	return errors.Join(err, w.remove(name))
}

func (w *world) rename(from, to string) error {
	return w.record(Rename, from, to, func() error { return unix.Rename(w.path(from), w.path(to)) })
}

func (w *world) link(from, to string) error {
	return w.record(Link, from, to, func() error { return unix.Linkat(unix.AT_FDCWD, w.path(from), unix.AT_FDCWD, w.path(to), 0) })
}

func (w *world) chmod(name string, mode uint32) error {
	if info, err := os.Lstat(w.path(name)); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return err
	}
	return w.record(SetAttributes, name, "", func() error { return unix.Chmod(w.path(name), mode) })
}

// calls returns the calls with the ids, or with none all of the agent's.
func (w *world) history(ids ...string) (all, chosen History) {
	all, err := Load(w.home)
	w.must(err)
	return all, all.Where(func(r Recorded) bool { return len(ids) == 0 && r.Undoes == "" || slices.Contains(ids, r.ID) })
}

func (w *world) changed(ids ...string) (names []string) {
	_, calls := w.history(ids...)
	files, err := calls.Changes()
	w.must(err)
	for _, f := range files {
		names = append(names, strings.TrimPrefix(f.Name, w.project+"/"))
	}
	return names
}

// undo returns its own id, and the obstacle of each name that it left alone.
func (w *world) undo(options Options, ids ...string) (id string, left map[string]string) {
	w.t.Helper()
	all, calls := w.history(ids...)
	plan, err := all.Plan(calls, options)
	w.must(err)
	w.calls++
	id, left = fmt.Sprint(w.calls), map[string]string{}
	w.must(plan.Apply(w.home, Call{ID: id, Project: w.project, Undoes: "calls"}))
	for _, a := range plan.Actions {
		if a.Obstacle != "" {
			left[strings.TrimPrefix(a.Name, w.project+"/")] = a.Obstacle
		}
	}
	return id, left
}

// undoTo undoes calls, and checks that this gives a tree.
func (w *world) undoTo(want map[string]string, ids ...string) string {
	w.t.Helper()
	id, left := w.undo(Options{}, ids...)
	if len(left) > 0 {
		w.t.Fatalf("left alone: %q", left)
	}
	w.expect(want)
	return id
}

// tree describes each name in the project, by other means than the package's.
func (w *world) tree() map[string]string {
	tree := map[string]string{}
	w.must(filepath.Walk(w.project, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() && info.Size() < 1<<20 {
			content, _ = os.ReadFile(name)
		}
		target, _ := os.Readlink(name)
		attribute := make([]byte, 32)
		n, _ := unix.Lgetxattr(name, "user.note", attribute)
		tree[name[len(w.project):]] = fmt.Sprintf("%v %s%s %s", info.Mode(), content, target, attribute[:max(n, 0)])
		return nil
	}))
	return tree
}

func (w *world) expect(want map[string]string) {
	w.t.Helper()
	if got := w.tree(); !maps.Equal(got, want) {
		var lines []string
		for _, name := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
			if got[name] != want[name] {
				lines = append(lines, fmt.Sprintf("%q is %q, want %q", name, got[name], want[name]))
			}
		}
		w.t.Fatalf("%s", strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n"))
	}
}

func (w *world) read(name string) string {
	content, _ := os.ReadFile(w.path(name))
	return string(content)
}

func (w *world) git(arguments ...string) string {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "maintenance.auto=false"}, arguments...)...)
	cmd.Dir, cmd.Env = w.project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (w *world) commitAll() {
	w.git("init", "-q", "-b", "main")
	w.git("add", "-A")
	w.git("commit", "-qm", "work")
}
