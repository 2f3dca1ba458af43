package broker

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/state/undo"
)

// noteCommit comes before a change. If that adds a commit to the project's repository, it is noted as the agent's.
func (r *request) noteCommit(change undo.Change) error {
	name := change.To.Name
	if change.Kind == undo.Create {
		name = change.Entry.Name
	}
	id := git.LooseID(name)
	if id == "" {
		return nil
	}
	var repos []git.Repo
	for _, top := range r.WorkTrees {
		if repo, found := git.At(top); found && (fspath.Within(top, name) || fspath.Within(repo.CommonDir, name)) {
			repos = append(repos, repo)
		}
	}
	if len(repos) == 0 || !mayBeCommit(change.Entry.Name) {
		return nil
	}
	return r.Provenance.Add(id, presentVersions(repos, r.Guarded()))
}

func mayBeCommit(name string) bool {
	file, err := openRegular(name)
	if err != nil {
		return true
	}
	defer file.Close()
	return git.MayBeCommit(file)
}

// presentVersions returns what the tracked ones among the guarded files hold.
func presentVersions(repos []git.Repo, guarded []string) (versions []git.Version) {
	slices.Sort(guarded)
	isGuarded := func(name string) bool {
		for ; name != "/"; name = path.Dir(name) {
			if _, found := slices.BinarySearch(guarded, name); found {
				return true
			}
		}
		return false
	}
	for _, repo := range repos {
		// With no index there is nothing to note.
		entries, _ := repo.Entries(repo.IndexFile(), func(e git.Entry) bool { return e.IsPlain && isGuarded(repo.Top+"/"+e.Path) })
		for _, e := range entries {
			if content, err := readSmall(repo.Top + "/" + e.Path); err == nil {
				plain := strings.ReplaceAll(string(content), "\r\n", "\n")
				versions = append(versions, git.Version{Path: e.Path, ID: repo.BlobID([]byte(plain))}, git.Version{Path: e.Path, ID: repo.BlobID(content)})
			}
		}
	}
	return slices.Compact(versions)
}

func openRegular(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

func readSmall(name string) ([]byte, error) {
	file, err := openRegular(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, largestCopy))
}
