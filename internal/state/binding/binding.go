// Package binding records which agent each client acts as in each project.
//
// Remit's entries lie in the user's own settings, so a client runs them in every folder. They look the
// session's project up here, and stand aside where there is none. It is a plain file, so that this costs one read.
package binding

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
)

// Binding makes a client act as an agent in a project, its subfolders and its git worktrees.
type Binding struct {
	Client string `json:"client"`
	// Project is an absolute folder, with its links resolved.
	Project string `json:"project"`
	Agent   string `json:"agent"`
}

func (b Binding) isIncomplete() bool {
	return b.Client == "" || b.Agent == "" || !filepath.IsAbs(b.Project)
}

// Bindings are all those of one home.
type Bindings []Binding

// Path returns the file that holds a home's bindings.
func Path(home string) string { return filepath.Join(home, "projects.json") }

// Load reads a home's bindings. If there has never been one, the error is [fs.ErrNotExist].
func Load(home string) (bindings Bindings, err error) {
	content, err := os.ReadFile(Path(home))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, &bindings); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", Path(home), err)
	}
	// Taken as it is, such a list would leave a project ungoverned in silence.
	if bindings == nil || slices.ContainsFunc(bindings, Binding.isIncomplete) {
		return nil, fmt.Errorf("%s is damaged: it must list a client, an absolute folder and an agent for each project", Path(home))
	}
	return bindings, nil
}

// Edit replaces a home's bindings in one step. Editors take turns.
func Edit(home string, edit func(Bindings) Bindings) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(Path(home)+".lock", os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	bindings, err := Load(home)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content, err := json.MarshalIndent(append(Bindings{}, edit(bindings)...), "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(Path(home), append(content, '\n'), 0o600, renameio.WithTempDir(home))
}

// Find returns the client's binding for the nearest project that an absolute folder lies in, or in a worktree of.
func (bindings Bindings) Find(client, dir string) (Binding, bool) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	if found, ok := bindings.nearest(client, dir); ok {
		return found, true
	}
	// The innermost repository may be a submodule of the worktree.
	for repo, inRepo := git.Find(dir); inRepo; repo, inRepo = git.Find(filepath.Dir(repo.Top)) {
		// A worktree that was moved by hand has no siblings, but still names its main checkout.
		main, _ := git.MainCheckout(repo.Top)
		for _, top := range append(repo.Siblings(), main) {
			if found, ok := bindings.nearest(client, filepath.Join(top, strings.TrimPrefix(dir, repo.Top))); ok && fspath.Within(top, found.Project) {
				return found, true
			}
		}
		if repo.Top == "/" {
			break
		}
	}
	return Binding{}, false
}

func (bindings Bindings) nearest(client, dir string) (found Binding, ok bool) {
	for _, b := range bindings {
		if b.Client == client && fspath.Within(b.Project, dir) && len(b.Project) > len(found.Project) {
			found, ok = b, true
		}
	}
	return found, ok
}
