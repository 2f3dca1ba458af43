package sync

import (
	"cmp"
	"path/filepath"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
)

// PresetFile returns the policy that `remit init` would write for a project, without writing it.
func PresetFile(root, agent string) (*config.File, error) {
	return config.Parse(filepath.Join(root, project.PolicyFile), []byte("agents: {"+text.YAMLScalar(agent)+": {preset: "+config.CodingPreset+"}}\n"))
}

// Fixed returns what makes a governor decide by a file as it is now, with what its preset finds on this machine.
func Fixed(file *config.File) (use func(*governor.Governor), err error) {
	var found store.RuleSet
	if namesPreset(file) {
		if found, err = findSet(file.Path, func(dir string) preset.Facts { return preset.OfCheckout(dir, preset.Patience) }); err != nil {
			return nil, err
		}
	}
	recordOf, records := recordsOf(file, found.Rules), map[string]*store.Record{}
	for _, agent := range file.Agents {
		if records[agent.ID], err = recordOf(agent.ID); err != nil {
			return nil, err
		}
	}
	return func(g *governor.Governor) {
		g.UseRecords(file.Path, func(agent string) (*store.Record, error) { return cmp.Or(records[agent], &store.Record{}), nil })
	}, nil
}
