//go:build integration

package git

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/git"
)

func (w *world) urls(transfer git.Transfer) []string {
	w.t.Helper()
	repo := w.repo()
	urls, err := repo.URLs(transfer, repo.Branch(w.getenv), w.getenv)
	if err != nil {
		w.t.Fatal(err)
	}
	return urls
}

func TestRemoteURLs(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world) {
		url := func() string { return w.pick("a:", "a:b/", "c:") + w.pick("x", "y") }
		for range *rounds / 2 {
			text := w.pick("", "[branch \"topic/one\"]\nremote = up\n") + "[remote \"up\"]\nurl = " + url() + "\n"
			for range w.IntN(6) {
				text += w.pick(
					fmt.Sprintf("[remote %q]\n%s = %s\n", w.pick("up", "origin"), w.pick("url", "url", "pushurl"), url()),
					fmt.Sprintf("[url %q]\n%s = %s\n", w.pick("d:", "e:", "a:"), w.pick("insteadOf", "pushInsteadOf"), w.pick("a:", "a:b", "c:")))
			}
			w.write("work/App/.git/config", text)
			// It fails where the default remote has no URL, and then so would a fetch.
			if want, ok := w.try("ls-remote", "--get-url"); ok && !slices.Equal(w.urls(git.Transfer{}), strings.Fields(want)) {
				t.Fatalf("git fetches from %q, and Remit says %q, under\n%s", want, w.urls(git.Transfer{}), text)
			}
			got := w.urls(git.Transfer{Names: []string{"up"}, Pushes: true})
			for want := range strings.FieldsSeq(w.git("remote", "get-url", "--push", "--all", "up")) {
				if !slices.Contains(got, want) {
					t.Fatalf("git pushes to %q, and Remit says %q, under\n%s", want, got, text)
				}
			}
		}
	})
}

func TestCloneURLs(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world) {
		// The folder is missing, so git names it and stops.
		url := "file://" + w.home + "/asked"
		w.write("more", fmt.Sprintf("[url \"file://%s/rewritten\"]\ninsteadOf = %s\n", w.home, url))
		w.git("config", "url.file://"+w.home+"/local.insteadOf", url)
		for _, condition := range []string{"gitdir:new/", "gitdir:App/.git", "hasconfig:remote.*.url:**/asked", "hasconfig:remote.*.url:other"} {
			w.write(".gitconfig", fmt.Sprintf("[includeIf %q]\npath = more\n", condition))
			output, _ := w.try("clone", url, "new")
			urls, err := git.CloneURLs(url, w.top+"/new", false, w.getenv)
			if len(urls) != 1 || !strings.Contains(output, strings.TrimPrefix(urls[0], "file://")) {
				t.Errorf("%s: Remit says %q, %v, and git\n%s", condition, urls, err, output)
			}
		}
	})
}

func TestReftable(t *testing.T) {
	w := newWorld(t, harness.NewGit(t))
	w.git("init", "-q", "--ref-format=reftable", "-b", "main", "../table")
	w.top = w.home + "/work/table"
	w.git("remote", "add", "origin", "a:x")
	for _, pushes := range []bool{false, true} {
		if got := w.urls(git.Transfer{Pushes: pushes}); !slices.Equal(got, []string{"a:x"}) {
			t.Errorf("with one remote, got %q", got)
		}
	}
	w.git("remote", "add", "fork", "b:x")
	w.git("config", "branch.main.remote", "fork")
	if got, want := w.urls(git.Transfer{}), strings.TrimSpace(w.git("ls-remote", "--get-url")); want != "b:x" || !slices.Contains(got, want) {
		t.Errorf("git fetches from %q, and Remit says %q", want, got)
	}
}
