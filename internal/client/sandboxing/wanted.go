package sandboxing

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// Wanted is what a client's sandbox is to be told. Its globs have no braces, and a folder stands for its contents.
type Wanted struct {
	Project string
	// Hidden are the paths under `never`, and Remit's home.
	Hidden []string
	// Shown lifts Hidden.
	Shown []string
	// Launchers is the folder in Remit's home that a client starts its shell prefix from.
	Launchers string
	Writable  []string
	// Hosts, ClosedHosts and Unconfined are those of [policy.Bounds].
	Hosts, ClosedHosts, Unconfined []string
	// SwitchOn is set where Remit has no sandbox of its own for the system.
	SwitchOn bool

	protected []string
	// inexpressible are the patterns of Hidden that no client is known to read as Remit does.
	inexpressible []string
}

// Machine is where a client runs.
type Machine struct {
	UserHome, Launchers string
	// ClientFolders are the names of every client's own folder.
	ClientFolders []string
}

// Want returns what the sandbox is to be told for a session in a project.
func (s *Sandbox) Want(p *policy.Policy, project string, machine Machine) Wanted {
	bounds := p.Bounds()
	w := Wanted{Project: project, Launchers: machine.Launchers, Hosts: bounds.Hosts, ClosedHosts: bounds.ClosedHosts, Unconfined: bounds.Unconfined}
	for _, glob := range plainGlobs(slices.Concat(bounds.Never, p.Protection().Private)) {
		switch {
		case strings.HasPrefix(glob, "/proc/"):
			// A sandbox on Linux has a /proc of its own.
		case isPortable(glob):
			w.Hidden = append(w.Hidden, glob)
		default:
			w.inexpressible = append(w.inexpressible, glob)
		}
	}
	w.Shown = slices.DeleteFunc(plainGlobs(bounds.Except), func(glob string) bool {
		root, _ := text.SplitGlob(glob)
		return !isPortable(glob) || fspath.Within(filepath.Dir(machine.Launchers), root)
	})
	w.Writable = slices.DeleteFunc(bounds.Writable, func(folder string) bool {
		// A client writes its own notes, and another worktree has settings of its own.
		isClients := slices.ContainsFunc(machine.ClientFolders, func(name string) bool { return strings.Contains(folder+"/", "/"+name+"/") })
		return isClients || isGlob(folder) || folder != project && slices.Contains(p.Projects(), folder)
	})
	w.protected = s.protectedPaths(p, project, machine)
	return w
}

// TemporaryFolders are those that a client's sandbox may open unasked.
func TemporaryFolders() []string { return []string{"/tmp", os.TempDir()} }

// ReadOnly returns the protected files that lie in the project or in some writable folders. No other could be written.
func (w Wanted) ReadOnly(writable []string) []string {
	return slices.DeleteFunc(slices.Clone(w.protected), func(name string) bool {
		return !fspath.Within(w.Project, name) && !slices.ContainsFunc(writable, func(folder string) bool { return fspath.Within(folder, name) })
	})
}

// protectedPaths names the protected config at the top of the project, of a repository around it and of the home.
// On Linux the clients take no glob for a read-only path, so a glob stands for what it matches now.
func (s *Sandbox) protectedPaths(p *policy.Policy, project string, machine Machine) []string {
	tops := slices.Concat([]string{project, machine.UserHome}, p.WorkTrees()[len(p.Projects()):])
	names := []string{filepath.Join(project, s.File)}
	for _, glob := range plainGlobs(slices.Concat(p.Protection().ReadOnly, p.Protection().Config)) {
		rest, isAnywhere := strings.CutPrefix(glob, "/**/")
		if !isAnywhere {
			names = append(names, matches(glob)...)
			continue
		}
		first, below, _ := strings.Cut(rest, "/")
		for _, top := range tops {
			folder := filepath.Join(top, first)
			info, err := os.Stat(folder)
			isClients := slices.Contains(machine.ClientFolders, first)
			switch isGuarded := slices.Contains(s.Guards, first) && (top != machine.UserHome || !isClients); {
			case err != nil && first == ".git":
				// An empty file in its place would hide a repository further up from git.
			case isGuarded && (err != nil || info.IsDir()) && below == "":
			case isGuarded && (err != nil || info.IsDir()), !isClients && first != ".git":
				names = append(names, matches(filepath.Join(text.EscapeGlob(top), rest))...)
			default:
				names = append(names, folder)
			}
		}
	}
	for _, name := range names {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			names = append(names, target)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return other != name && fspath.Within(other, name) }) ||
			slices.ContainsFunc(s.Protects, func(file string) bool { return name == filepath.Join(project, file) })
	})
}

// Missing returns what the settings in force lack of `never` and of protected config.
func (w Wanted) Missing(state State) []string {
	missing := slices.Clone(w.inexpressible)
	if state.Weakened != "" {
		missing = append(missing, "anything for sure, given "+state.Weakened)
	}
	for _, glob := range w.Hidden {
		if !covers(state.Hidden, glob) && !w.coversAround(state.Hidden, glob) {
			missing = append(missing, glob)
		}
	}
	for _, glob := range state.Shown {
		if glob != w.Launchers && !slices.Contains(w.Shown, glob) {
			missing = append(missing, "`never` in "+glob+", which they open")
		}
	}
	for _, name := range w.ReadOnly(state.Writable) {
		if isGlob(name) || !covers(state.ReadOnly, name) && !covers(state.Hidden, name) {
			missing = append(missing, name)
		}
	}
	for _, host := range w.ClosedHosts {
		if !slices.Contains(state.ClosedHosts, host) && !slices.Contains(state.ClosedHosts, "*") {
			missing = append(missing, host)
		}
	}
	return missing
}
