package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
)

// bind records a project's agent. A worktree is bound through its main checkout, which outlasts it, unless that has another agent.
func (c *Client) bind(home, dir, agent string, o *Outcome) error {
	if err := mendBindings(home, o); err != nil {
		return err
	}
	return binding.Edit(home, func(bindings binding.Bindings) binding.Bindings {
		stale, _, _ := bindings.Moved(c.Name, dir)
		bindings = slices.DeleteFunc(bindings, func(b binding.Binding) bool {
			return b == stale || b.Client == c.Name && (b.Project == dir || b.Implicit && b.Project == inMainCheckout(dir))
		})
		added := binding.Binding{Client: c.Name, Project: dir, Agent: agent}
		if main := inMainCheckout(dir); slices.Contains(checkouts(dir), main) && !isAbsent(main) &&
			!slices.ContainsFunc(bindings, func(b binding.Binding) bool { return b.Client == c.Name && b.Project == main }) {
			bindings = append(bindings, binding.Binding{Client: c.Name, Project: main, Agent: agent})
		}
		// Only a binding of its own outranks that of a project around the worktree.
		if found, _ := bindings.Find(c.Name, dir); found.Agent != agent || !slices.Contains(checkouts(dir), found.Project) {
			bindings = append(bindings, added)
		}
		return bindings
	})
}

// mendBindings sets a damaged file aside, and warns that the other projects' bindings are lost with it.
func mendBindings(home string, o *Outcome) error {
	_, err := binding.Load(home)
	if err == nil {
		return nil
	}
	const remedy = "no other project or client is governed until you run `remit install` for it again"
	path := binding.Path(home)
	if _, isUnreadable := errors.AsType[*fs.PathError](err); !isUnreadable {
		o.warn("%v. It is now %s.damaged, and %s", err, path, remedy)
		return os.Rename(path, path+".damaged")
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, c := range Clients() {
		if entries, _ := c.UserEntries(); len(entries) > 0 && entries[0].Hook.Home == home {
			o.warn("%s was missing, so %s", path, remedy)
		}
	}
	return nil
}

// release removes a project's bindings, and all of the client's once its entries are gone.
// A file that is missing or damaged stays so, and the other clients go on blocking.
func (c *Client) release(home, dir string, o *Outcome) error {
	if _, err := binding.Load(home); err != nil {
		return nil //nolint:nilerr // Uninstall has warned of it.
	}
	own := checkouts(dir)
	return binding.Edit(home, func(bindings binding.Bindings) binding.Bindings {
		stale, _, _ := bindings.Moved(c.Name, dir)
		return slices.DeleteFunc(bindings, func(b binding.Binding) bool {
			isOwn := b == stale || b.Client == c.Name && slices.Contains(own, b.Project)
			o.Released = o.Released || isOwn
			return isOwn || b.Client == c.Name && o.Removed
		})
	})
}

// projectsBesides returns the client's projects but for one. A deleted project does not count.
// One whose parent folder is gone too does, since it may lie on a disk that is not mounted.
func (c *Client) projectsBesides(bindings binding.Bindings, dir string) (projects []string) {
	var own []string
	if dir != "" {
		own = checkouts(dir)
	}
	for _, b := range bindings {
		isDeleted := isAbsent(b.Project) && !isAbsent(filepath.Dir(b.Project))
		if b.Client == c.Name && !b.Everywhere && !slices.Contains(own, b.Project) && !isDeleted {
			projects = append(projects, b.Project)
		}
	}
	return projects
}

// isNested reports whether dir belongs to another project inside this one.
func (c *Client) isNested(home, root, dir string) bool {
	bindings, _ := binding.Load(home) // without them there is no other project
	found, ok := bindings.Find(c.Name, dir)
	return ok && found.Project != root && fspath.Within(root, found.Project)
}

// ProjectAt returns the project that dir lies in. That is root, which [project.Root] found,
// unless the client is bound to a folder that holds no sign of being a project.
func (c *Client) ProjectAt(home, root, dir string) string {
	bindings, _ := binding.Load(home) // without them root is the best guess
	found, ok := bindings.Find(c.Name, dir)
	isMarked := project.Has(root, project.PolicyFile) || project.Has(root, ".git")
	if ok && fspath.Within(found.Project, dir) && (!isMarked || fspath.Within(root, found.Project)) {
		return found.Project
	}
	return root
}

// AgentAt returns the agent that the client acts as in a project, or "".
func (c *Client) AgentAt(home, dir string) string {
	if entries, _ := c.ProjectEntries(dir); len(entries) > 0 {
		return entries[0].Hook.Agent
	}
	bindings, _ := binding.Load(home) // without them it has none
	if found, ok := bindings.Find(c.Name, dir); ok && slices.Contains(checkouts(dir), found.Project) {
		return found.Agent
	}
	return ""
}
