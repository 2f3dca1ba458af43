package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/launcher/prefix"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/text"
)

func (c *Client) loadUserFile() (*settings.Document, error) {
	path, err := c.Settings.UserFile.Path()
	if err != nil {
		return nil, err
	}
	return settings.Load(path, c.Settings.Dialect)
}

// prepareUserFile returns the user's settings with the entries added but not saved, and how they were found.
func (c *Client) prepareUserFile(hook Hook) (file *settings.Document, found original, err error) {
	if file, err = c.loadUserFile(); err != nil {
		return nil, found, err
	}
	if _, err := os.Stat(file.Path); err != nil && settings.IsLink(file.Path) {
		return nil, found, fmt.Errorf("%s is a broken link, which saving would replace: create its target, or remove it", file.Path)
	}
	if err := c.checkHome(file, hook.Home); err != nil {
		return nil, found, err
	}
	if found, err = c.originalOf(hook.Home, file, ""); err != nil {
		return nil, found, err
	}
	if err = c.addEntries(file, hook); err == nil && c.HasLauncher() {
		err = file.Set(prefix.Path(hook.Home, c.Name), c.prefixSetting()...)
	}
	return file, found, err
}

// checkHome fails if the user's entries govern projects by another home, which changing them would leave ungoverned.
func (c *Client) checkHome(file *settings.Document, home string) error {
	for _, entry := range c.entries(file, Entry.IsUsers) {
		other := entry.Hook.Home
		if other == "" || isSameFile(other, home) {
			continue
		}
		bindings, _ := binding.Load(other) // without them it governs nothing
		projects := c.projectsBesides(bindings, "")
		if bindings.IsEverywhere(c.Name) {
			projects = []string{"every project"}
		}
		if len(projects) > 0 {
			return fmt.Errorf("the entries in %s belong to another Remit home, which governs %s: run this with REMIT_HOME=%s",
				file.Path, strings.Join(projects, ", "), text.ShellWord(other))
		}
	}
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (c *Client) prefixSetting() []string { return []string{"env", c.Protocol.PrefixVariable} }

// isLauncher reports whether a shell prefix is Remit's, of any home.
func (c *Client) isLauncher(value string) bool {
	return value == prefix.Path(filepath.Dir(filepath.Dir(value)), c.Name)
}

// nextPath returns the file that names the person's own prefix, which the launcher starts commands through.
func (c *Client) nextPath(home string) string { return prefix.Path(home, c.Name) + ".next" }

// writeLauncher saves the prefix script and, beside it, the prefix that it replaces.
func (c *Client) writeLauncher(hook Hook, found original) error {
	if !c.HasLauncher() {
		return nil
	}
	if err := prefix.Write(hook.Program, hook.Home, c.Name); err != nil {
		return err
	}
	// The client's settings override its environment, so a prefix that the person exports is replaced too.
	own := os.Getenv(c.Protocol.PrefixVariable)
	if found.Prefix != nil {
		own = *found.Prefix
	}
	if own == "" || c.isLauncher(own) {
		return nil
	}
	return settings.WriteFile(c.nextPath(hook.Home), own)
}

// removeUserEntries restores the user's settings, also those that were installed in while a variable moved them.
func (c *Client) removeUserEntries(home string, o *Outcome) error {
	if err := c.setStartRule(home, false); err != nil {
		return err
	}
	paths := []string{o.Settings}
	for _, found := range c.originals(home) {
		if found.Dir == "" && found.Path != o.Settings {
			paths = append(paths, found.Path)
		}
	}
	for _, path := range paths {
		removed, err := c.restore(home, path)
		if err != nil {
			return err
		}
		o.Removed = o.Removed || removed
	}
	return errors.Join(removeIfPresent(prefix.Path(home, c.Name)), removeIfPresent(c.nextPath(home)))
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
