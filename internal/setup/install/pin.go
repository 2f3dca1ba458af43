package install

import (
	"fmt"
	"path/filepath"
	"slices"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/launcher/prefix"
	"example.com/remit/internal/fspath"
)

// pin sets Remit's values in a folder's local settings, if the project's settings override the user's there.
func (c *Client) pin(dir string, hook Hook, o *Outcome) {
	if !c.HasLauncher() {
		return
	}
	// Whatever keeps obstacles from being found is for doctor to report.
	obstacles, _ := c.Settings.Obstacles(dir, settings.Entry{Prefix: prefix.Path(hook.Home, c.Name)})
	for _, obstacle := range obstacles {
		if obstacle.PinIn == "" {
			o.warn("%s: %s", obstacle.Problem, obstacle.Fix)
			continue
		}
		if err := c.pinIn(obstacle.PinIn, hook.Home); err != nil {
			o.warn("%s, and Remit cannot override that: %v", obstacle.Problem, err)
			continue
		}
		o.warn("%s, so Remit overrides that setting on this machine", obstacle.Problem)
		if !slices.Contains(o.Pinned, obstacle.PinIn) {
			o.Pinned = append(o.Pinned, obstacle.PinIn)
		}
	}
}

func (c *Client) pinIn(path, home string) error {
	if isTracked(path) {
		return fmt.Errorf("git tracks %s", path)
	}
	file, err := settings.Load(path, c.Settings.Dialect)
	if err != nil {
		return err
	}
	dir, _ := splitAtProject(path)
	found, err := c.originalOf(home, file, dir)
	if err != nil {
		return err
	}
	if err := file.Set(prefix.Path(home, c.Name), c.prefixSetting()...); err != nil {
		return err
	}
	if err := file.SetBool(false, c.Settings.HooksOff); err != nil {
		return err
	}
	if err := keepOutOfGit(path); err != nil {
		return err
	}
	return c.saveEdited(home, file, found)
}

// unpin undoes pin in a project's folder and below, but for the folders of other projects.
func (c *Client) unpin(project, home string) error {
	if !c.HasLauncher() {
		return nil
	}
	paths := []string{filepath.Join(project, c.Settings.File)}
	for _, found := range c.originals(home) {
		if found.Dir != "" && found.Dir != project && fspath.Within(project, found.Dir) && !c.isNested(home, project, found.Dir) {
			paths = append(paths, found.Path)
		}
	}
	for _, path := range paths {
		if !mentionsRemit(path) && isAbsent(c.originalPath(home, path)) {
			continue
		}
		held, err := c.restore(home, path)
		if err == nil && (held || isAbsent(path)) {
			err = c.stopIgnoring(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
