package unconfined

import (
	"fmt"
	"path/filepath"
	"strings"

	"example.com/remit/internal/git"
)

// readConfig fails if the agent could have written one of git's config files, or could before git reads it.
func (g *gitRun) readConfig(options ...string) error {
	answer, err := g.ask(append(options, "config", "--list", "--show-origin", "--null")...)
	checked := map[string]bool{}
	for origin, setting := range git.ListedSettings(answer) {
		g.config = append(g.config, setting)
		file, isFile := strings.CutPrefix(origin, "file:")
		switch {
		case !isFile:
			continue
		case file == filepath.Join(g.repo.GitDir, "config.worktree"):
			// It is protected only once it exists. Hooks run in the sandbox wherever they lie.
			if key := setting.Key; !git.IsInert(key) && key != git.HooksKey && g.reach.mayWrite(file) {
				return fmt.Errorf("%s sets %s, and the agent could have made that file", file, key)
			}
		case !checked[file] && g.mayWriteConfig(file):
			return errWritableConfig(file)
		}
		checked[file] = true
		// Git lists nothing from an included file that is absent so far.
		if included, includes := setting.Includes(file, g.env["HOME"]); includes && g.mayWriteConfig(included) {
			return errWritableConfig(included)
		}
	}
	return err
}

func errWritableConfig(file string) error {
	return fmt.Errorf("git takes settings from %s, which the agent can write", filepath.Clean(file))
}

// mayWriteConfig trusts the repository's own file, which [gitRun.pinRepository] has seen to, unless that is a link.
func (g *gitRun) mayWriteConfig(file string) bool {
	own := filepath.Join(g.repo.CommonDir, "config")
	if target, err := filepath.EvalSymlinks(file); err == nil && file == own {
		return target != own && g.reach.mayWrite(target)
	}
	return g.reach.mayWrite(file)
}
