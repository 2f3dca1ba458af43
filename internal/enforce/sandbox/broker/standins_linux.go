package broker

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// Hider is what hides secret files from running programs.
type Hider interface {
	// Spare comes before the call makes one, and IsSpared reports whether it is still as it was made.
	Spare(name string)
	IsSpared(name string) bool
}

// spareSecret comes before the call makes a protected file.
func (r *request) spareSecret(name string) {
	if r.Files.StandInFor(r.file(name)) != policy.NotSecret {
		r.Hider.Spare(name)
	}
}

// mayReplaceTracked reports whether a checkout may remove a secret file, which it may if a commit holds all that is in it.
func (r *request) mayReplaceTracked(t target) bool {
	if t.kind() != unix.S_IFREG || !r.mayCheckOut(t.name) {
		return false
	}
	return t.isMountPoint() && r.isAsCommitted(t.name) || !t.isMountPoint() && r.Hider.IsSpared(t.name)
}

// wouldLoseEdit reports whether git, in giving a secret file some content, would replace an edit that it cannot see.
// If the file seems to git to have that content already, it is noted as one to leave alone.
func (r *request) wouldLoseEdit(repo git.Repo, name, id string) bool {
	t := target{name: name}
	if r.look(&t); !t.exists() || !t.isMountPoint() || r.Files.StandInFor(r.file(name)) == policy.NotSecret || r.isAsCommitted(name) {
		return false
	}
	staged, _ := repo.Entries(repo.IndexFile(), func(e git.Entry) bool { return path.Join(repo.Top, e.Path) == name })
	if len(staged) == 0 {
		return id != ""
	}
	if staged[0].ID() == id {
		put(&r.leftAlone, name, r.thread)
	}
	return staged[0].ID() != id
}

// isLeftAlone reports whether the caller is a git that would only write what a stand-in shows. Its removal and its write come to nothing.
func (r *request) isLeftAlone(t target) bool {
	return r.leftAlone[t.name] == r.thread && t.exists() && t.isMountPoint()
}

func (r *request) isAsCommitted(name string) bool {
	shown := r.Plan.Enclosing(name)
	n, err := r.node(name)
	if err != nil {
		return false
	}
	defer r.closeLast(2)
	if shown.Kind != plan.Committed || n.kind() != unix.S_IFREG || n.info.Size != int64(len(shown.Text)) {
		return false
	}
	content, err := os.ReadFile(ownPath(n.file))
	return err == nil && string(content) == shown.Text
}

// requireNoStandIn refuses a new index of git's that has taken a stand-in for a file's content.
func (r *request) requireNoStandIn(from, to target) error {
	// A stash has an index of its own.
	if from.name != to.name+git.LockSuffix || !strings.HasPrefix(path.Base(to.name), "index") {
		return nil
	}
	gitDir := path.Dir(to.name)
	top := r.topOfCaller()
	if path.Base(gitDir) == ".git" {
		top = path.Dir(gitDir)
	}
	var info unix.Stat_t
	repo, found := git.At(top)
	if !found || unix.Stat(top, &info) != nil {
		return nil
	}
	// Stand-ins lie on a device of their own, so most indexes have nothing more to look at. What is no index has no entries.
	added, _ := repo.Entries(from.name, func(e git.Entry) bool { return e.IsIntended || e.Modified != 0 && e.Device != uint32(info.Dev) })
	if len(added) == 0 {
		return nil
	}
	before := map[string]string{}
	_, _ = repo.Entries(repo.IndexFile(), func(e git.Entry) bool { before[e.Path] = e.ID(); return false })
	i := slices.IndexFunc(added, func(e git.Entry) bool {
		if before[e.Path] == e.ID() {
			return false
		}
		file := target{name: path.Join(top, e.Path)}
		r.look(&file)
		return file.exists() && file.isMountPoint() && r.Files.StandInFor(r.file(file.name)) != policy.NotSecret
	})
	if i < 0 {
		return nil
	}
	return r.reportFinal(to.name, "it would record the stand-in of the secret file "+text.Printable(added[i].Path)+
		". Leave that file out, as by a line in .gitignore, or have a person add it")
}
