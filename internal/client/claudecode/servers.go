package claudecode

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

const (
	sharedServers = ".mcp.json"
	serversMember = "mcpServers"
)

// projectServers are those of the shared file, and the person's own list for the project, where `claude mcp add` writes.
// To wrap a server that the shared file gives by URL, the own list gets an override: an entry of the same name, which the client prefers.
type projectServers struct {
	dir    string
	shared *settings.Document
	// state holds the own list, at list.
	state *settings.Document
	list  []string
}

type (
	sharedFile struct {
		settings.ServerFile
		*projectServers
	}
	ownList sharedFile
)

func serverFiles(dir string) ([]settings.ServerFile, error) {
	p, err := loadServers(dir)
	if p == nil {
		return nil, err
	}
	// The own list comes first, so that a shared server is seen as it is once a stale override has gone.
	return []settings.ServerFile{ownList{settings.ServersAt(p.state, p.list...), p}, sharedFile{settings.ServersAt(p.shared, serversMember), p}}, err
}

// loadServers takes a file that cannot be read for an empty one, as the client does, and also returns the error.
func loadServers(dir string) (*projectServers, error) {
	user, err := settings.UserFolder(folderVariable, "")
	if err != nil {
		return nil, err
	}
	top, _ := git.MainCheckout(dir)
	shared, sharedErr := settings.Load(filepath.Join(dir, sharedServers), settings.Dialect{BOM: true})
	state, stateErr := settings.Load(filepath.Join(user, stateFile), settings.Dialect{BOM: true})
	return &projectServers{dir, cmp.Or(shared, &settings.Document{}), cmp.Or(state, &settings.Document{}), []string{"projects", top, serversMember}}, errors.Join(sharedErr, stateErr)
}

func (p *projectServers) pathTo(steps ...string) []string { return slices.Concat(p.list, steps) }

func (p *projectServers) hasOverride(name string) bool {
	return slices.Contains(settings.Decoded[[]string](p.state.Find(p.pathTo(name, "args")...)), settings.SharedOption)
}

// sharedRemote returns how the shared file says to reach a server.
func (p *projectServers) sharedRemote(name string) *settings.Remote {
	entry := p.shared.Find(serversMember, name)
	remote := settings.RemoteOf(entry)
	if remote == nil {
		return &settings.Remote{Obstacle: sharedServers + " no longer gives it by URL"}
	}
	if p.examine(remote, entry); p.isListedIn("disabledMcpjsonServers", name) {
		remote.Obstacle = "you have declined it"
	}
	return remote
}

// isOfAnotherWorktree reports whether an override is for a server that only another checkout has. They all share the own list.
func (p *projectServers) isOfAnotherWorktree(name string) bool {
	repo, isFound := git.Find(p.dir)
	return isFound && p.hasOverride(name) && p.shared.Find(serversMember, name) == nil && slices.ContainsFunc(repo.Siblings(), func(top string) bool {
		shared, err := settings.Load(filepath.Join(top, strings.TrimPrefix(p.dir, repo.Top), sharedServers), settings.Dialect{BOM: true})
		return err == nil && settings.RemoteOf(shared.Find(serversMember, name)) != nil
	})
}

func (f sharedFile) Servers() (servers []settings.Server) {
	for _, server := range f.ServerFile.Servers() {
		if server.Remote == nil {
			servers = append(servers, server)
		} else if f.state.Find(f.pathTo(server.Name)...) == nil {
			server.Remote, server.IsOverridable = f.sharedRemote(server.Name), true
			servers = append(servers, server)
		}
	}
	return servers
}

func (f sharedFile) WrapRemote(name, program string, arguments []string) error {
	return errors.Join(f.state.Set("stdio", f.pathTo(name, "type")...), f.state.Set(program, f.pathTo(name, "command")...),
		f.state.SetStrings(append(arguments, settings.SharedOption, name), f.pathTo(name, "args")...))
}

func (f sharedFile) Save() error { return errors.Join(f.shared.Save(), f.state.Save()) }

func (l ownList) Servers() []settings.Server {
	servers := slices.DeleteFunc(l.ServerFile.Servers(), func(server settings.Server) bool { return l.isOfAnotherWorktree(server.Name) })
	for i, server := range servers {
		if l.hasOverride(server.Name) {
			servers[i].Remote, servers[i].IsOverridable = l.sharedRemote(server.Name), true
		} else if server.Remote != nil {
			l.examine(server.Remote, l.state.Find(l.pathTo(server.Name)...))
		}
	}
	return servers
}

func (l ownList) WrapRemote(name, program string, arguments []string) error {
	if l.state.Find(l.pathTo(name)...) == nil {
		return sharedFile(l).WrapRemote(name, program, arguments)
	}
	return l.ServerFile.WrapRemote(name, program, arguments)
}

func (l ownList) UnwrapRemote(name string) error {
	if !l.hasOverride(name) {
		return l.ServerFile.UnwrapRemote(name)
	}
	l.state.Remove(l.pathTo(name)...)
	return nil
}
