package install

import (
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
)

// IsPresent reports whether the person seems to use the client: its program is on PATH, or it has a folder of settings.
func (c *Client) IsPresent() bool {
	_, lookErr := exec.LookPath(c.Program)
	path, err := c.Settings.UserFile.Path()
	return lookErr == nil || err == nil && !isAbsent(filepath.Dir(path))
}

// InstallEverywhere has the client governed in every folder.
func (c *Client) InstallEverywhere(hook Hook) (o Outcome, err error) {
	err = c.addUserEntries(hook, &o, func() error {
		if err := mendBindings(hook.Home, &o); err != nil {
			return err
		}
		return binding.Edit(hook.Home, func(bindings binding.Bindings) binding.Bindings {
			if bindings.IsEverywhere(c.Name) {
				return bindings
			}
			return append(bindings, binding.Binding{Client: c.Name, Everywhere: true})
		})
	})
	return o, err
}

// UninstallEverywhere undoes that. The projects that were set up one by one stay governed.
func (c *Client) UninstallEverywhere(home string) (o Outcome, err error) {
	bindings, err := binding.Load(home)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bindings.IsEverywhere(c.Name) {
		return o, nil
	} else if err != nil {
		return o, err
	}
	if o.Settings, err = c.Settings.UserFile.Path(); err != nil {
		return o, err
	}
	isGlobal := func(b binding.Binding) bool { return b.Client == c.Name && (b.Everywhere || b.Implicit) }
	for _, b := range bindings {
		if isGlobal(b) && !b.Everywhere && !project.IsTooWide(b.Project) {
			if err := c.leaveProject(b.Project, home, &o); err != nil {
				return o, err
			}
		}
	}
	if o.Remaining = c.projectsBesides(slices.DeleteFunc(bindings, isGlobal), ""); len(o.Remaining) == 0 {
		if err := c.removeUserEntries(home, &o); err != nil {
			return o, err
		}
	}
	o.Released = true
	return o, binding.Edit(home, func(bindings binding.Bindings) binding.Bindings {
		return slices.DeleteFunc(bindings, func(b binding.Binding) bool { return isGlobal(b) || b.Client == c.Name && o.Removed })
	})
}

// Prepare does in the projects of new bindings what a client needs there: it overrides the
// settings that would switch Remit off, and gives the client's own sandbox the policy.
func Prepare(g *governor.Governor, made binding.Bindings, dir string) (warnings []string) {
	var o Outcome
	for _, bound := range made {
		if c, err := Find(bound.Client); err == nil && !project.IsTooWide(bound.Project) {
			for _, folder := range slices.Compact([]string{dir, bound.Project}) {
				c.pin(folder, Hook{Home: g.Home()}, &o)
			}
		}
	}
	return append(o.Warnings, renewSandboxes(g, func(b binding.Binding) bool { return slices.Contains(made, b) }, false)...)
}
