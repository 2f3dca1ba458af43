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
	Project string `json:"project,omitempty"`
	Agent   string `json:"agent,omitempty"`
	// Identity is the folder's, by which it is known after a rename.
	Identity string `json:"identity,omitempty"`
	// Everywhere, with no project or agent, says that the client is governed in every folder.
	Everywhere bool `json:"everywhere,omitempty"`
	// Implicit is set for a binding that exists only because of that.
	Implicit bool `json:"implicit,omitempty"`
	// Exact leaves out the subfolders of a folder that bears no sign of being one project, such as ~/src.
	Exact bool `json:"exact,omitempty"`
}

func (b Binding) isIncomplete() bool {
	return b.Client == "" || !b.Everywhere && (b.Agent == "" || !filepath.IsAbs(b.Project))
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
	unlock, err := Lock(home)
	if err != nil {
		return err
	}
	defer unlock()
	bindings, err := Load(home)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return edit(bindings).Save(home)
}

// Lock waits for an editor's turn.
func Lock(home string) (unlock func(), err error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(Path(home)+".lock", os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

// Save is for the holder of the [Lock].
func (bindings Bindings) Save(home string) error {
	content, err := json.MarshalIndent(append(Bindings{}, bindings...), "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(Path(home), append(content, '\n'), 0o600, renameio.WithTempDir(home))
}

// IsEverywhere reports whether a client is governed in every folder.
func (bindings Bindings) IsEverywhere(client string) bool {
	return slices.Contains(bindings, Binding{Client: client, Everywhere: true})
}

// Everywhere returns the clients that are.
func (bindings Bindings) Everywhere() (clients []string) {
	for _, b := range bindings {
		if b.Everywhere {
			clients = append(clients, b.Client)
		}
	}
	return clients
}

// LacksAny reports whether a client that is governed everywhere has no agent in a folder yet.
func (bindings Bindings) LacksAny(dir string) bool {
	return slices.ContainsFunc(bindings.Everywhere(), func(client string) bool {
		found, ok := bindings.Find(client, dir)
		return !ok || found.IsReplaced()
	})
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
		if b.Client == client && len(b.Project) > len(found.Project) && fspath.Within(b.Project, dir) && (!b.Exact || b.Project == dir) {
			found, ok = b, true
		}
	}
	return found, ok
}
