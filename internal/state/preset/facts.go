package preset

import (
	"time"

	"example.com/remit/internal/git"
)

// Facts are what the preset takes from a machine and a project. An agent can change some of
// them, such as a link or a remote, so they are found once and kept until a person asks again.
type Facts struct {
	// Registries are the hosts that the package managers download from, and Sources the patterns of a standard library.
	Registries, Sources []string
	// Forges are the hosts of registries that also hold repositories.
	Forges []string
	Origin origin
	Linked linked
	// Repository is nil if git needs nothing outside the project and its worktrees.
	Repository *repository
}

// OfProject returns the facts of a project that a person sets up.
func OfProject(dir string) Facts {
	l := layoutOf(dir)
	f := Facts{Linked: l.linked(), Repository: repositoryAround(dir)}
	if remote, err := git.OriginURL(dir); err == nil {
		f.Origin = originOf(remote)
	}
	f.addToolchains(machineOutside(dir), l.languages())
	return f
}

// OfNewProject returns the facts of a project that no person has looked at. It runs no program, reads
// no variable, and grants no link, since the project's author or its settings could have chosen those.
// Nor does it lend a login: an archive brings its own .git, which could name any repository of the person's.
func OfNewProject(dir string) Facts {
	f := ofRepository(dir)
	f.Origin.Repo = ""
	return f
}

// OfCheckout returns the facts of a project in which a person starts a run. They have not looked at its links, so those open nothing.
// A toolchain that has not answered within the patience is passed over.
func OfCheckout(dir string, patience time.Duration) Facts {
	f, m := ofRepository(dir), machineOutside(dir)
	m.deadline = time.Now().Add(patience)
	f.addToolchains(m, layoutOf(dir).languages())
	return f
}

func ofRepository(dir string) (f Facts) {
	if repo, found := git.Find(dir); found && repo.IsAcknowledged() && repo.Top == dir {
		f.Origin, f.Repository = originOf(repo.WrittenOriginURL()), repositoryAround(dir)
	}
	// Whoever made the project must not open the person's network.
	if f.Origin.isLocal() {
		f.Origin = origin{}
	}
	return f
}

// OfMachine returns the facts that hold for a project in any language. Dir is the project at hand.
func OfMachine(dir string) (f Facts) {
	f.addToolchains(machineOutside(dir), languages{true, true, true, true, true})
	return f
}
