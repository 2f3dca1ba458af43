package undo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// changeAtRandom tries one change. Few names are drawn from, so that changes meet, and many fail.
func (w *world) changeAtRandom(t *rapid.T) {
	names := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c\xff\n"}), 1, 3), func(parts []string) string { return strings.Join(parts, "/") })
	name, other := names.Draw(t, "name"), names.Draw(t, "other")
	content := fmt.Sprint(rapid.IntRange(8, 12).Draw(t, "content"))
	changes := map[string]func() error{
		"write":      func() error { return w.write(name, content) },
		"append":     func() error { return w.writeWith(name, content, os.O_APPEND) },
		"mkdir":      func() error { return w.mkdir(name) },
		"remove":     func() error { return w.remove(name) },
		"remove all": func() error { return w.removeAll(name) },
		"link":       func() error { return w.link(name, other) },
		"rename":     func() error { return w.rename(name, other) },
		"chmod":      func() error { return w.chmod(name, rapid.SampledFrom([]uint32{0o700, 0o555, 0o755}).Draw(t, "mode")) },
		"symlink": func() error {
			return w.record(Create, name, "", func() error { return os.Symlink(other, w.path(name)) })
		},
		"pipe": func() error {
			return w.record(Create, name, "", func() error { return unix.Mkfifo(w.path(name), 0o640) })
		},
		"exchange": func() error {
			return w.record(Exchange, name, other, func() error {
				return unix.Renameat2(unix.AT_FDCWD, w.path(name), unix.AT_FDCWD, w.path(other), unix.RENAME_EXCHANGE)
			})
		},
		"xattr": func() error {
			return w.record(SetAttributes, name, "", func() error { return unix.Lsetxattr(w.path(name), "user.note", []byte(content), 0) })
		},
		"touch": func() error {
			return w.record(SetAttributes, name, "", func() error {
				return unix.UtimesNanoAt(unix.AT_FDCWD, w.path(name), []unix.Timespec{{Sec: 1}, {Sec: 1}}, unix.AT_SYMLINK_NOFOLLOW)
			})
		},
	}
	_ = changes[rapid.SampledFrom(slices.Sorted(maps.Keys(changes))).Draw(t, "change")]()
}

// randomCalls returns the ids of some calls, and the tree before each and after the last.
func randomCalls(t *rapid.T) (w *world, ids []string, trees []map[string]string) {
	w = newWorld(t, "a/a/a", "a/a/b", "a/b", "b/a", "c\xff\n")
	trees = append(trees, w.tree())
	for range rapid.IntRange(1, 4).Draw(t, "calls") {
		ids = append(ids, w.call(func() error {
			for range rapid.IntRange(1, 25).Draw(t, "changes") {
				w.changeAtRandom(t)
			}
			return nil
		}))
		trees = append(trees, w.tree())
	}
	return w, ids, trees
}

func TestUndoingCallsOneByOneGivesEachEarlierTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, ids, trees := randomCalls(t)
		for i, id := range slices.Backward(ids) {
			w.undoTo(trees[i], id)
		}
	})
}

func TestAnUndoOfASessionCanBeUndoneAndRepeated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, ids, trees := randomCalls(t)
		first, last := trees[0], trees[len(ids)]
		if rapid.Bool().Draw(t, "the last call is undone first") {
			last = trees[len(ids)-1]
			w.undoTo(last, ids[len(ids)-1])
		}
		w.undoTo(last, w.undoTo(first))
		w.undoTo(first)
		w.undoTo(first)
	})
}

func TestAFileThatWasOpenInAPauseAndAtTheKillIsUndone(t *testing.T) {
	w := newWorld(t, "log")
	want := w.tree()
	w.begin()
	stop := w.journal.Follow()
	log, err := w.open("log", os.O_APPEND)
	w.must(errors.Join(err, w.journal.Settle()))
	stop()
	_, err = log.WriteString(" and more")
	w.must(errors.Join(err, log.Close()))
	w.undoTo(want)
}

func TestACallThatWasKilledCanBeUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, ids, trees := randomCalls(t)
		killed := w.begin()
		for range rapid.IntRange(1, 25).Draw(t, "changes") {
			w.changeAtRandom(t)
		}
		w.must(w.journal.close())
		if rapid.Bool().Draw(t, "alone") {
			w.undoTo(trees[len(ids)], killed)
		}
		w.undoTo(trees[0])
	})
}
