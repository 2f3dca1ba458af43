package cli

import (
	"path/filepath"

	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
)

// choosePolicy settles the agent and the policy of a run. With nothing synced and no file, those are the preset's.
func (a *app) choosePolicy(o *runOptions) (err error) {
	if o.Agent == "" && a.caller == "" && o.PolicyFile == "" && o.Session == "" {
		agents, err := a.agentsAtHand("")
		if err != nil {
			return err
		}
		if o.isPreset = len(agents) == 0; o.isPreset {
			return a.choosePreset(o)
		}
	}
	if o.Agent, err = a.chooseAgent(o.Agent, o.PolicyFile); err != nil || o.PolicyFile == "" {
		return err
	}
	o.PolicyFile, err = filepath.Abs(o.PolicyFile)
	return err
}

func (a *app) choosePreset(o *runOptions) error {
	root, err := project.Root()
	if err != nil {
		return err
	}
	if project.IsTooWide(root) {
		return usagef("%s is no project: run this in one, or give --agent or --policy", root)
	}
	if project.Has(root, project.PolicyFile) {
		// To follow it would let a checkout choose its own policy, and to pass it over would drop its rules in silence.
		return usagef("%s is not synced: read it, and then give it with --policy or run `remit permissions sync %[1]s`", shortener()(filepath.Join(root, project.PolicyFile)))
	}
	if err := a.requireNoOtherPolicy(); err != nil {
		return err
	}
	o.Agent = project.AgentName(root)
	file, err := sync.PresetFile(root, o.Agent)
	if err == nil {
		o.UsePolicy, err = sync.Fixed(file)
	}
	return err
}

// requireNoOtherPolicy keeps the preset from taking the place of rules that are meant for every project.
func (a *app) requireNoOtherPolicy() error {
	if users, err := project.UserFile(); err == nil && project.Has(filepath.Split(users)) {
		return usagef("%s does not govern this project yet: run `remit init` here, or give --policy", users)
	}
	return a.governor.View(func(tx *store.Tx) error {
		fleet, err := tx.Fleet()
		if fleet != nil {
			return usagef("this machine is in a fleet, and this project has no agent: run `remit init` here")
		}
		return err
	})
}
