package preset

import (
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/state/config"
)

// SpellOut returns a file in which an agent's preset, if it has one, is written out for the file's project.
func SpellOut(file *config.File, agent string) (*config.File, error) {
	i := slices.IndexFunc(file.Agents, func(a config.Agent) bool { return a.ID == agent && a.Preset != "" })
	if i < 0 {
		return file, nil
	}
	written, err := Outline(OfProject(filepath.Dir(file.Path)))
	if err != nil {
		return nil, err
	}
	if slices.Contains(file.Agents[i].Keys, "unconfined") {
		config.RemoveKeys(written, "unconfined")
	}
	return file.Edit(agent, func(body *yaml.Node) {
		config.RemoveKeys(body, "preset")
		config.Merge(body, written)
	})
}

// Outline returns the keys and values that the preset gives an agent.
func Outline(facts Facts) (*yaml.Node, error) {
	content, err := Text(config.CodingPreset, facts)
	if err != nil {
		return nil, err
	}
	return config.ValueAt((&config.File{Content: content}).Outline(), "agents", config.CodingPreset), nil
}
