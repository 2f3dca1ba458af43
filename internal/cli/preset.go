package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
	"example.com/remit/rebac"
)

// explainPreset prints a policy file that could take the place of the project's.
func (a *app) explainPreset() error {
	dir, err := project.Root()
	if err != nil {
		return err
	}
	agent := project.AgentName(dir)
	var facts preset.Facts
	// Finding the facts runs programs, and reading the file would show an agent what it may not read.
	if a.caller == "" && !project.IsTooWide(dir) {
		facts = preset.OfProject(dir)
		if file, err := config.Load(filepath.Join(dir, project.PolicyFile)); err == nil {
			agent = cmp.Or(file.OnlyAgent(), agent)
		}
	}
	content, err := preset.Text(agent, facts)
	if err == nil && !a.asJSON {
		_, err = fmt.Fprintf(a.stdout, "%s", content)
	}
	if err != nil {
		return err
	}
	return emit(a, struct {
		Preset string `json:"preset"`
		YAML   string `json:"yaml"`
	}{config.CodingPreset, string(content)})
}

// refit follows a project that was renamed, and finds afresh what the preset takes from it.
func (a *app) refit(dir string) error {
	if err := a.followRenames([]string{filepath.Join(dir, project.PolicyFile)}); err != nil {
		return err
	}
	return sync.Refit(a.governor, dir)
}

// sayFound shows the grants that no file does.
func (a *app) sayFound(subject rebac.Entity) {
	// Nothing is lost if this fails: `remit agents show` has the same.
	_ = a.governor.View(func(tx *store.Tx) error {
		sets, err := tx.RuleSets(subject)
		for _, grant := range store.Find(sets, subject, store.Found).Rules.Grants {
			a.say("Found for the preset's grant %s: %s", grant.ID, describeGrant(grant))
		}
		return err
	})
}
