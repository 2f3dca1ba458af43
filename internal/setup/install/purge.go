package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/text"
)

// Purge takes out all of a home's entries for the client. Earlier versions kept
// no list of their projects, so those are looked for in the given folders.
func (c *Client) Purge(home string, folders []string) (o Outcome, err error) {
	if o.Settings, err = c.Settings.UserFile.Path(); err != nil {
		return o, err
	}
	bindings, _ := binding.Load(home) // without them the folders are all that is known
	projects := slices.DeleteFunc(c.projectsBesides(bindings, ""), project.IsTooWide)
	for _, found := range c.originals(home) {
		if found.Dir != "" {
			projects = append(projects, found.Dir)
		}
	}
	for _, dir := range folders {
		if c.refersTo(home, dir) {
			projects = append(projects, dir)
		}
	}
	slices.Sort(projects)
	for _, project := range slices.Compact(projects) {
		if err := c.leaveProject(project, home, &o); err != nil {
			return o, err
		}
	}
	if !mentionsRemit(o.Settings) && len(c.originals(home)) == 0 {
		return o, nil
	}
	file, err := c.loadUserFile()
	if err != nil {
		return o, err
	}
	if err := c.checkHome(file, home); err != nil {
		o.warn("%v", err)
		return o, nil
	}
	return o, c.removeUserEntries(home, &o)
}

// refersTo reports whether a project's settings hold a hook or a gateway of a home. Those that cannot be read hold none.
func (c *Client) refersTo(home, dir string) bool {
	entries, _ := c.ProjectEntries(dir)
	servers, _ := c.Servers(dir)
	return len(entries) > 0 && entries[0].Hook.Home == home ||
		slices.ContainsFunc(servers, func(s Server) bool { return s.Gateway != nil && s.Gateway.Home == home })
}

// stateName matches what Remit makes in its home, which the person may have pointed at a folder with other things in it.
var stateName = text.LazyRegexp(`^(remit\.db(-\w+)?|audit(\.\d+)?\.jsonl|audit-retention\.json|projects\.json(\.lock|\.damaged)?|` +
	`fleet\.(cursor|contact|resumed)|fleet-admin\.json|approvals\.jsonl(\.lock|\.new)?|prompts|calls|client-sandboxes|compiled|daemon|gateways|launchers|originals|passes|pins|provenance|sandbox(-unsupported|-unbrokered)?|secrets|sessions|undo)$`)

// RemoveState deletes Remit's files in a home, and the home if that empties it. It returns the names that it left.
func RemoveState(home string) (left []string, err error) {
	entries, err := os.ReadDir(home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// A folder that Remit never used may have a sandbox or a daemon of someone else's.
	isUsed := !isAbsent(filepath.Join(home, "remit.db")) || !isAbsent(binding.Path(home)+".lock")
	for _, entry := range entries {
		if isUsed && stateName().MatchString(entry.Name()) {
			err = errors.Join(err, removeTree(filepath.Join(home, entry.Name())))
		} else {
			left = append(left, entry.Name())
		}
	}
	if info, statErr := os.Lstat(home); err == nil && len(left) == 0 && statErr == nil && info.IsDir() {
		err = os.Remove(home)
	}
	return left, err
}

// removeTree also removes the read-only folders that tools leave in a sandbox's caches.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// The second removal reports whatever this could not open.
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) //nolint:gosec // A folder needs its search permission.
		}
		return nil
	})
	return os.RemoveAll(path)
}
