package broker

import (
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// passOver has `git clean`, which `git stash` uses too, go on as if a protected file had gone.
func (r *request) passOver(t target) bool {
	if !r.runsGit("clean") || r.bars(rawx.Write, path.Join(r.topOfCaller(), policy.AnyName), policy.Edit) != "" {
		return false
	}
	if t.kind() != unix.S_IFDIR {
		r.note("git clean", func() string { return "protected files stay where they are, such as " + text.Printable(t.name) })
	}
	return true
}

// topOfCaller returns the work tree of a caller that is git, which works from the top.
func (r *request) topOfCaller() string {
	top, _ := r.pathOf(unix.AT_FDCWD)
	return top
}

// stashWithoutProtected returns what a stash's own index is to hold, if that has taken in untracked files which will stay.
// Git could not apply such a stash while they are there.
func (r *request) stashWithoutProtected(from, to target) []byte {
	if from.name != to.name+git.LockSuffix || !strings.HasPrefix(path.Base(to.name), "index.stash.") || !r.runsGit("update-index") {
		return nil
	}
	repo, _ := git.At(r.topOfCaller())
	staging, err := repo.Staging()
	if err != nil {
		return nil
	}
	// What is no index is left as it is.
	index, _ := repo.IndexWithout(from.name, func(name string) bool {
		name = path.Join(repo.Top, name)
		return !staging.Tracks(name) && r.bars(rawx.Write, name, policy.Remove) != ""
	})
	return index
}
