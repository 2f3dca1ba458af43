//go:build integration

package git

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (w *world) compareIndex() {
	w.t.Helper()
	index, err := w.repo().Index()
	got := slices.Sorted(slices.Values(slices.Concat(index.Files, index.SparseFolders)))
	if want := strings.Fields(w.git("ls-files", "--sparse")); err != nil || !slices.Equal(got, want) {
		w.t.Fatalf("git tracks %q\nRemit says %q, %v", want, got, err)
	}
	if want := strings.Count(w.git("ls-files", "--stage"), "160000 "); len(index.Submodules) != want {
		w.t.Fatalf("git has %d submodules, and Remit says %q", want, index.Submodules)
	}
}

func TestSplitIndex(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world) {
		for _, c := range []struct{ format, version string }{{"sha1", "2"}, {"sha1", "4"}, {"sha256", "3"}} {
			w.git("init", "-q", "--object-format="+c.format, "../"+c.format+c.version)
			w.top = w.home + "/work/" + c.format + c.version
			w.git("config", "splitIndex.maxPercentChange", "100")
			hash := strings.TrimSpace(w.git("hash-object", "-w", "--stdin"))
			// Long runs of files fill whole words of a bitmap.
			change := func(from, to int, mode string) {
				arguments := []string{"update-index", "--add", "--force-remove"}
				for i := from; i < to; i++ {
					if name := fmt.Sprintf("src/%03d", i); mode == "" {
						arguments = append(arguments, name)
					} else {
						arguments = append(arguments, "--cacheinfo", mode+","+hash+","+name)
					}
				}
				w.git(arguments...)
			}
			change(0, 500, "100644")
			w.git("update-index", "--index-version", c.version)
			w.git("config", "core.splitIndex", "true")
			w.git("update-index", "--split-index")
			for range *rounds / 20 {
				from := w.IntN(550)
				change(from, from+1+w.IntN(2)*w.IntN(200), w.pick("", "100755", "160000"))
				w.compareIndex()
			}
			if !strings.Contains(w.git("rev-parse", "--shared-index-path"), "sharedindex") {
				t.Error("the index was not split")
			}
		}
	})
}

func TestSparseIndex(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world) {
		for _, name := range []string{"in/a", "out/a", "out/deep/b"} {
			w.write("work/App/"+name, "")
		}
		w.git("add", ".")
		w.git("commit", "-qm", "first")
		w.git("sparse-checkout", "set", "--cone", "--sparse-index", "in")
		w.compareIndex()
		if index, _ := w.repo().Index(); !index.MayTrack("out/deep/b") || index.MayTrack("in/b") || len(index.SparseFolders) != 1 {
			t.Errorf("got %+v", index)
		}
	})
}
