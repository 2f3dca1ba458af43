package undo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func TestCallsThatChangeNothingLeaveNoJournal(t *testing.T) {
	w := newWorld(t, "a", "node_modules/x/index.js")
	w.call(func() error {
		return errors.Join(w.write("node_modules/x/index.js", "new"), w.write("../outside", "new"))
	})
	if _, err := os.Stat(w.home); err == nil {
		t.Error("changes that are not covered made a home")
	}
	w.call(func() error {
		if err := w.record(Remove, "a", "", func() error { return os.ErrInvalid }); err != os.ErrInvalid { //nolint:errorlint // It must be the very error.
			t.Errorf("the error became %v", err)
		}
		return errors.Join(w.write("a", "first a"), w.write("b", "brief"), w.remove("b"))
	})
	if all, _ := w.history(); len(all) > 0 {
		t.Errorf("recorded %v", w.changed())
	}
}

func TestCopiesAreNotSpoilt(t *testing.T) {
	for name, work := range map[string]func(*world) error{
		"by an open descriptor": func(w *world) error {
			file, err := os.OpenFile(w.path("a"), os.O_WRONLY, 0)
			w.must(errors.Join(err, w.remove("a")))
			_, err = file.WriteString("later")
			return errors.Join(err, file.Close())
		},
		"under a new name": func(w *world) error { return errors.Join(w.rename("a", "b"), w.write("b", "later")) },
		"by a new link":    func(w *world) error { return errors.Join(w.link("a", "b"), w.write("b", "later")) },
		"by a link in a cache": func(w *world) error {
			return errors.Join(w.link("a", "node_modules/b"), w.write("node_modules/b", "later"))
		},
		"after a move to a cache": func(w *world) error {
			return errors.Join(w.rename("a", "node_modules/b"), w.write("node_modules/b", "later"), w.remove("node_modules/b"))
		},
		"after a failed removal": func(w *world) error {
			_ = w.record(Remove, "a", "", func() error { return os.ErrPermission })
			return w.write("a", "later")
		},
		"with the time put back": func(w *world) error {
			info, _ := os.Stat(w.path("a"))
			return errors.Join(w.write("a", "FIRST A"), os.Chtimes(w.path("a"), info.ModTime(), info.ModTime()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "a", "node_modules/x")
			w.call(func() error { return work(w) })
			if _, left := w.undo(Options{}); len(left) > 0 || w.read("a") != "first a" {
				t.Errorf("a holds %q, and %v is left", w.read("a"), left)
			}
		})
	}
}

func TestHardLinksAreRestored(t *testing.T) {
	w := newWorld(t, "a")
	w.must(os.Link(w.path("a"), w.path("b")))
	first := w.tree()
	w.undoTo(first, w.call(func() error { return w.write("a", "through both names") }))
	w.undoTo(first, w.call(func() error { return errors.Join(w.remove("a"), w.remove("b")) }))
	if w.put("a", "one file"); w.read("b") != "one file" {
		t.Error("the two names are no longer one file")
	}
}

func TestLaterChangesAreLeftAloneUnlessForced(t *testing.T) {
	w := newWorld(t, "edited", "removed", "between", "plain")
	first := w.tree()
	w.call(func() error {
		return errors.Join(w.write("edited", "agent"), w.remove("removed"), w.write("between", "agent"), w.write("plain", "agent"),
			w.mkdir("new"), w.write("new/a", "agent"))
	})
	w.put("between", "person")
	w.call(func() error { return w.write("between", "person, agent") })
	w.put("edited", "human")
	w.put("removed", "person")
	w.put("new/b", "person")
	w.put("plain", "agent")
	_, left := w.undo(Options{})
	if want := map[string]string{"edited": ChangedSince, "removed": ChangedSince, "between": ChangedSince, "new": NotEmpty}; !maps.Equal(left, want) {
		t.Errorf("left alone: %v", left)
	}
	if w.read("edited") != "human" || w.read("plain") != "first plain" {
		t.Errorf("the tree is %q", w.tree())
	}
	w.must(os.Remove(w.path("new/b")))
	mixed := w.tree()
	forced, _ := w.undo(Options{Force: true})
	w.expect(first)
	w.undoTo(mixed, forced)
}

func TestSettlingAgainCoversOnlyWhatTheCallStillTouches(t *testing.T) {
	w := newWorld(t, "log", "done", "late")
	w.begin()
	log, err := w.open("log", os.O_APPEND)
	w.must(errors.Join(err, w.write("done", "agent"), w.journal.Settle()))
	w.put("done", "person")
	_, err = log.WriteString(" and more")
	w.must(errors.Join(err, log.Close(), w.remove("late"), w.session.Close()))
	_, left := w.undo(Options{})
	if !maps.Equal(left, map[string]string{"done": ChangedSince}) || w.read("late") != "first late" {
		t.Errorf("left alone: %v", left)
	}
}

func TestAJobThatRunsOnChangesAFileAgain(t *testing.T) {
	w := newWorld(t, "own", "shared", "opened")
	w.begin()
	w.must(errors.Join(w.write("own", "job"), w.write("shared", "job"), w.write("opened", "job"), w.write("new", "job"), w.journal.Settle()))
	for _, name := range []string{"shared", "opened", "new"} {
		w.put(name, "the person's")
	}
	w.must(errors.Join(w.write("shared", "again"), w.writeWith("opened", "", 0), w.remove("new"), w.journal.Settle()))
	w.must(errors.Join(w.write("own", "again"), w.journal.close()))
	if _, left := w.undo(Options{}); !maps.Equal(left, map[string]string{"opened": ChangedSince}) {
		t.Errorf("left alone: %v", left)
	}
	if got := []string{w.read("own"), w.read("shared"), w.read("new")}; !slices.Equal(got, []string{"first own", "the person's", "the person's"}) {
		t.Errorf("the files hold %q", got)
	}
	if w.undo(Options{Force: true}); w.read("shared") != "first shared" {
		t.Errorf("with force, shared holds %q", w.read("shared"))
	}
}

func TestASessionShowsWorkThatItDiscardedBetweenTwoCalls(t *testing.T) {
	w := newWorld(t)
	w.call(func() error { return errors.Join(w.write("draft", "agent"), w.write("scratch", "agent")) })
	w.put("draft", "the person's")
	w.call(func() error { return errors.Join(w.remove("draft"), w.remove("scratch")) })
	if got := w.changed(); !slices.Equal(got, []string{"draft"}) {
		t.Errorf("the session changed %q", got)
	}
	if w.undo(Options{}); w.read("draft") != "the person's" || w.read("scratch") != "" {
		t.Errorf("the tree is %q", w.tree())
	}
}

func TestPathsLimitAnUndo(t *testing.T) {
	w := newWorld(t, "src/deep/a", "src/b", "src2")
	w.call(func() error { return errors.Join(w.removeAll("src"), w.remove("src2")) })
	w.undo(Options{Paths: []string{w.path("src/deep/a")}})
	if got := slices.Sorted(maps.Keys(w.tree())); !slices.Equal(got, []string{"", "/src", "/src/deep", "/src/deep/a"}) {
		t.Errorf("restored %q", got)
	}
}

func TestUndoFollowsNoLink(t *testing.T) {
	w := newWorld(t, "src/a")
	w.call(func() error { return w.remove("src/a") })
	elsewhere := t.TempDir()
	w.must(errors.Join(os.Remove(w.path("src")), os.Symlink(elsewhere, w.path("src"))))
	_, left := w.undo(Options{Force: true})
	if entries, _ := os.ReadDir(elsewhere); len(entries) > 0 || !strings.Contains(left["src/a"], "no longer a folder") {
		t.Errorf("wrote %v, and left %v", entries, left)
	}
}

func TestWhichTreesAreExcluded(t *testing.T) {
	w := newWorld(t, "vendor/node_modules/tracked", "fixtures/CACHEDIR.TAG", "fixtures/tracked")
	w.commitAll()
	for _, name := range []string{"target/CACHEDIR.TAG", "env/pyvenv.cfg"} {
		w.put(name, "")
	}
	folders := []string{"target", "env", "node_modules", "vendor/node_modules", "fixtures", "planted", ".git/refs/heads/node_modules"}
	for _, folder := range folders {
		w.put(folder+"/file", "work")
	}
	w.restart()
	w.call(func() error { return w.write("planted/CACHEDIR.TAG", "") })
	time.Sleep(2 * clockTick)
	// Another process of the same session knows its start.
	session := w.journal.call.Session
	w.session = NewSession(w.home, []string{w.project})
	w.journal = w.session.Begin(Call{ID: "last", Session: session})
	for _, folder := range folders {
		w.must(w.remove(folder + "/file"))
	}
	w.must(w.journal.Settle())
	want := []string{".git/refs/heads/node_modules/file", "fixtures/file", "planted/file", "vendor/node_modules/file"}
	if got := w.changed("last"); !slices.Equal(got, want) {
		t.Errorf("kept %q", got)
	}
}

func TestAMovedFolderTakesItsPackagesBack(t *testing.T) {
	w := newWorld(t, "app/main.js", "app/node_modules/x/index.js")
	first := w.tree()
	w.call(func() error { return w.rename("app", "web") })
	moved := w.tree()
	w.undoTo(moved, w.undoTo(first))
}

func TestLargeFiles(t *testing.T) {
	w := newWorld(t, "written", "removed", "moved")
	for _, name := range []string{"written", "moved"} {
		w.must(os.Truncate(w.path(name), maxCopy+1))
	}
	before, err := os.Stat(w.path("moved"))
	w.must(err)
	w.call(func() error { return errors.Join(w.write("written", "small"), w.rename("moved", "there")) })
	_, left := w.undo(Options{})
	if after, err := os.Stat(w.path("moved")); err != nil || !os.SameFile(before, after) {
		t.Errorf("the large file was not moved back: %v", err)
	}
	// Where the file system can clone, nothing is too large.
	if info, _ := os.Stat(w.path("written")); info.Size() <= maxCopy && left["written"] != string(TooLarge) {
		t.Errorf("left alone: %v", left)
	}
}

func TestAChangeIsRefusedIfItsCopyCannotBeKept(t *testing.T) {
	w := newWorld(t, "a", "../home")
	w.begin()
	if _, isKeepError := errors.AsType[*KeepError](w.write("a", "new")); !isKeepError || w.read("a") != "first a" {
		t.Errorf("a holds %q", w.read("a"))
	}
}

func TestConcurrentChanges(t *testing.T) {
	w := newWorld(t, "shared", "0/a", "1/a", "2/a", "3/a")
	first := w.tree()
	w.call(func() error {
		var group sync.WaitGroup
		for i := range 4 {
			group.Go(func() {
				folder := fmt.Sprint(i)
				if err := errors.Join(w.write("shared", folder), w.journal.Settle(), w.rename(folder, folder+"x"), w.removeAll(folder+"x")); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		return nil
	})
	w.undoTo(first)
}

// named makes changes behind the journal's back, having named the whole project.
func (w *world) named(work func()) string {
	id := w.begin()
	need := policy.AccessNeed{Capabilities: rawx.Write, Resource: rawx.Resource{Kind: rawx.Path, Name: w.project}, Tree: &policy.Tree{}}
	w.must(w.journal.KeepNamed([]policy.Need{need}))
	// What is new below a folder that was there is not named, so note it as a broker would have.
	earlier := w.tree()
	work()
	w.must(w.journal.transact(func(b *batch) error {
		for name := range w.tree() {
			if _, was := earlier[name]; !was {
				b.expect(w.project + name)
			}
		}
		return nil
	}, func() error { return nil }))
	w.must(w.journal.Settle())
	return id
}

func TestACommitIsSummedUpAndUndone(t *testing.T) {
	w := newWorld(t, "a")
	w.commitAll()
	w.git("branch", "old")
	from, first := w.git("rev-parse", "HEAD"), w.tree()
	id := w.named(func() {
		w.put("a", "second")
		w.git("commit", "-qam", "second")
		w.git("pack-refs", "--all")
	})
	all, calls := w.history(id)
	files, err := calls.Changes()
	w.must(err)
	want := []Move{{Ref: "refs/heads/main", From: from, To: w.git("rev-parse", "HEAD")}}
	if got := all.Contents().Moves(w.path(".git"), files); !slices.Equal(got, want) {
		t.Errorf("the moves are %v", got)
	}

	index := w.read(".git/index")
	w.must(os.Chtimes(w.path("a"), time.Unix(1, 0), time.Unix(1, 0)))
	if refresh := w.named(func() { w.git("status") }); index == w.read(".git/index") || len(w.changed(refresh)) > 0 {
		t.Errorf("a refresh of the index changed %q", w.changed(refresh))
	}
	w.undoTo(first, id)
}

func TestUndoSparesLaterWorkInARepository(t *testing.T) {
	for name, later := range map[string][]string{"a commit": {"commit", "--allow-empty", "-m", "person"}, "a branch": {"branch", "person"}} {
		for _, isNew := range []bool{false, true} {
			t.Run(fmt.Sprint(name, isNew), func(t *testing.T) {
				w := newWorld(t, "a")
				if !isNew {
					w.commitAll()
				}
				id := w.named(func() {
					w.put("a", "second")
					w.commitAll()
				})
				time.Sleep(2 * clockTick) // The times of files lag the clock.
				w.git(later...)
				ref := map[string]string{"commit": "main", "branch": "person"}[later[0]]
				want := w.git("rev-parse", ref)
				w.undo(Options{}, id)
				w.git("fsck", "--full")
				if w.git("rev-parse", ref) != want || w.git("show", ref+":a") != "second" || w.read("a") != "first a" {
					t.Error("the later work is gone, or the file is not back")
				}
			})
		}
	}
}

func TestNamedFilesAreSettledByAnotherProcess(t *testing.T) {
	w := newWorld(t, "a", "declined")
	first := w.tree()
	keep := func(key string, names ...string) string {
		id := w.begin()
		var needs []policy.Need
		for _, name := range names {
			needs = append(needs, policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: w.path(name)}))
		}
		w.must(errors.Join(w.journal.KeepNamed(needs), w.journal.Suspend(key)))
		return id
	}
	id := keep("one", "a", "new/deep/b", "unpacked")
	for _, name := range []string{"a", "new/deep/b", "unpacked/x/y"} {
		w.put(name, "agent")
	}
	declined := keep("two", "declined")
	w.must(Resume(w.home, w.journal.call.Session, "one"))
	w.undoTo(first, id)

	w.put("declined", "person")
	if _, left := w.undo(Options{}, declined); left["declined"] != EndUnseen {
		t.Errorf("left alone: %v", left)
	}
}

func TestUnsavedWorkOutlivesAScriptThatNoBrokerWatches(t *testing.T) {
	w := newWorld(t, "src/edited", "src/saved", "lib/saved")
	w.put(".gitignore", ".env\nbuild/\nlib/\n")
	w.commitAll()
	w.put("nested/saved", "first")
	w.git("-C", "nested", "init")
	w.git("-C", "nested", "add", ".")
	unsaved := []string{".env", "nested/new", "src/edited", "src/new"}
	for _, name := range append(unsaved, "build/out", "node_modules/x/y", "src/untouched") {
		w.put(name, "the person's")
	}
	run := func(capability rawx.Capabilities) (kept []string) {
		id := w.begin()
		w.must(w.journal.KeepNamed([]policy.Need{policy.Access(capability, rawx.Resource{Kind: rawx.Path, Name: w.project})}))
		w.must(errors.Join(os.RemoveAll(w.path("build")), os.RemoveAll(w.path("node_modules"))))
		for _, name := range append(unsaved, "src/saved", "nested/saved") {
			w.put(name, "the script's, under "+capability.String())
		}
		w.must(w.journal.Settle())
		history, err := Load(w.home)
		w.must(err)
		files, err := history.Where(func(r Recorded) bool { return r.ID == id }).Changes()
		w.must(err)
		for _, file := range files {
			kept = append(kept, strings.TrimPrefix(file.Name, w.project+"/"))
		}
		return kept
	}
	if kept := run(rawx.Action); !slices.Equal(kept, unsaved) {
		t.Fatalf("kept %q", kept)
	}
	w.undo(Options{}, "1")
	for _, name := range unsaved {
		if content, _ := os.ReadFile(w.path(name)); string(content) != "the person's" {
			t.Errorf("%s holds %q", name, content)
		}
	}
	if kept := run(rawx.Read); kept != nil {
		t.Errorf("a call that runs no code paid for %q", kept)
	}
}

// keepForCode begins a call that runs code, and that no broker watches.
func (w *world) keepForCode() (id string) {
	id = w.begin()
	w.must(w.journal.KeepNamed([]policy.Need{policy.Access(rawx.Action, rawx.Resource{Kind: rawx.Path, Name: w.project})}))
	return id
}

func TestAChangeDuringAVeryLongCallMayBeThePersons(t *testing.T) {
	for took, want := range map[time.Duration]string{time.Minute: "", time.Hour: EndUnseen} {
		w := newWorld(t, "edited", "removed")
		id := w.begin()
		w.journal.keptAt = time.Now().Add(-took).UnixNano()
		w.must(w.journal.KeepNamed([]policy.Need{policy.AccessNeed{Capabilities: rawx.Write, Resource: rawx.Resource{Kind: rawx.Path, Name: w.project}, Tree: &policy.Tree{}}}))
		w.must(w.journal.Suspend("make"))
		w.put("edited", "someone's")
		w.must(errors.Join(os.Remove(w.path("removed")), Resume(w.home, w.journal.call.Session, "make")))
		_, left := w.undo(Options{}, id)
		if _, err := os.Stat(w.path("removed")); err != nil || left["edited"] != want {
			t.Errorf("after %v: %v, and left alone: %v", took, err, left)
		}
	}
}

func TestTheEndOfACallIsNotThatOfAnEarlierOneWithTheSameText(t *testing.T) {
	w := newWorld(t, "draft")
	interrupted := w.keepForCode()
	w.must(w.journal.Suspend("make"))
	w.put("draft", "the person's")
	w.keepForCode()
	w.must(errors.Join(w.journal.Suspend("make"), Resume(w.home, w.journal.call.Session, "make")))
	if _, left := w.undo(Options{}, interrupted); left["draft"] != EndUnseen || w.read("draft") != "the person's" {
		t.Errorf("the file holds %q", w.read("draft"))
	}
}

func TestOtherProgramsFilesNeitherStopACallNorCountAsItsWork(t *testing.T) {
	w := newWorld(t, "closed", "server.db", "draft")
	w.must(os.Chmod(w.path("closed"), 0))
	database, err := os.OpenFile(w.path("server.db"), os.O_WRONLY|os.O_APPEND, 0)
	w.must(err)
	defer database.Close()
	id := w.keepForCode()
	_, err = database.WriteString("a row")
	w.put("draft", "the script's")
	w.must(errors.Join(err, w.journal.Settle()))
	if changed := w.changed(id); !slices.Equal(changed, []string{"draft"}) && runtime.GOOS == "linux" {
		t.Errorf("the call changed %q", changed)
	}
}

func TestAChangeThatKeepsSizeAndTimeIsSeenInAnOldFile(t *testing.T) {
	w := newWorld(t, "edited", "untouched")
	info, err := os.Stat(w.path("edited"))
	id := w.keepForCode()
	w.journal.keptAt += int64(2 * coarsestTick)
	time.Sleep(2 * clockTick)
	w.put("edited", "other edited")
	w.must(errors.Join(err, os.Chtimes(w.path("edited"), time.Time{}, info.ModTime()), w.journal.Settle()))
	if copies, _ := filepath.Glob(w.journal.pathOf("[0-9]*")); len(copies) != 1 || !slices.Equal(w.changed(id), []string{"edited"}) {
		t.Errorf("the call changed %q, and has the copies %q", w.changed(id), copies)
	}
}

func TestCopiesOfUntouchedFilesDoNotPushOutLostWork(t *testing.T) {
	w := newWorld(t, "old", "new")
	before := w.tree()
	id := w.call(func() error { return w.remove("old") })
	w.keepForCode()
	w.must(errors.Join(w.journal.Suspend("in the background"), prune(filepath.Join(w.home, Folder), time.Time{}, int64(len("first old")))))
	w.undoTo(before, id)
}

func TestPruningDropsTheAgentsOwnWorkFirstAndThenTheOldest(t *testing.T) {
	w := newWorld(t, "old", "new", "mov")
	root, size := filepath.Join(w.home, Folder), int64(len("first old"))
	old := w.call(func() error { return w.remove("old") })
	w.call(func() error { return errors.Join(w.write("junk", "123456789"), w.rename("mov", "ed")) })
	w.must(os.Chtimes(w.path("junk"), time.Time{}, time.Unix(1, 0))) // A new time does not pass it off as the person's.
	last := w.call(func() error { return errors.Join(w.remove("junk"), w.remove("new"), w.remove("ed")) })
	lost := func() (names []string) {
		_, calls := w.history(old, last)
		files, err := calls.Changes()
		w.must(err)
		for _, f := range files {
			if f.Lost() == Dropped {
				names = append(names, filepath.Base(f.Name))
			}
		}
		return names
	}
	for room, want := range [][]string{nil, nil, {"junk"}, {"junk", "old"}} {
		w.must(prune(root, time.Time{}, int64(5-room)*size))
		if got := lost(); !slices.Equal(got, want) {
			t.Errorf("with room for %d copies, %q are lost", 5-room, got)
		}
	}
	w.must(prune(root, time.Now().Add(time.Minute), capacity))
	if left, _ := filepath.Glob(root + "/*/*"); len(left) > 0 {
		t.Errorf("%q outlive their time", left)
	}
}
