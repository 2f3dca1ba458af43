// Package preset holds `preset: coding`: the grants and rules that drop a client's needless prompts and keep those that matter.
package preset

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"example.com/remit/internal/client"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/text"
)

//go:embed coding.yaml.tmpl
var source string

// Text returns the policy file that gives an agent what the preset does.
func Text(agent string, facts Facts) ([]byte, error) {
	parsed, err := template.New(config.CodingPreset).Funcs(template.FuncMap{"scalar": text.YAMLScalar, "list": text.YAMLList}).Parse(source)
	if err != nil {
		return nil, err
	}
	temporary := temporaryFolders()
	var content strings.Builder
	err = parsed.Execute(&content, struct {
		Facts
		Agent                 string
		Temporary, Workplaces []string
		// These are the clients' own files.
		Notes, Skills, Credentials []string
	}{facts, agent, temporary, append([]string{"./**"}, temporary...), client.Notes(), client.Skills(), client.Credentials()})
	return []byte(content.String()), err
}

// Agent returns all that the preset says, given some facts.
func Agent(facts Facts) (config.Agent, error) {
	content, err := Text(config.CodingPreset, facts)
	if err != nil {
		return config.Agent{}, err
	}
	file, err := config.Parse("/preset", content)
	if err != nil {
		return config.Agent{}, fmt.Errorf("the preset does not fit this machine: %w", err)
	}
	return file.Agents[0], nil
}

// Expand returns an agent with its preset's relations and settings, and apart from it the preset's grants and restrictions.
// The agent's own mode, sandbox and unconfined replace the preset's, as does a grant of the same id.
func Expand(agent config.Agent) (own config.Agent, added policy.Rules, err error) {
	if agent.Preset == "" {
		return agent, added, nil
	}
	preset, err := Agent(Facts{})
	if err != nil {
		return agent, added, err
	}
	agent.Permissions = slices.Clone(agent.Permissions)
	for _, permission := range preset.Permissions {
		if !slices.Contains(agent.Permissions, permission) {
			agent.Permissions = append(agent.Permissions, permission)
		}
	}
	if !slices.Contains(agent.Keys, "mode") {
		agent.Rules.Mode = preset.Rules.Mode
	}
	if !slices.Contains(agent.Keys, "sandbox") {
		agent.Rules.Sandbox = preset.Rules.Sandbox
	}
	if !slices.Contains(agent.Keys, "unconfined") {
		agent.Rules.Unconfined = preset.Rules.Unconfined
	}
	added = added.With(preset.Rules)
	added.Grants = policy.GrantsBesides(added.Grants, agent.Rules.Grants)
	return agent, added, nil
}

// Grants returns those that the preset has only because of the facts.
func (f Facts) Grants() ([]policy.Grant, error) {
	fitted, err := Agent(f)
	if err != nil {
		return nil, err
	}
	plain, err := Agent(Facts{})
	return policy.GrantsBesides(fitted.Rules.Grants, plain.Rules.Grants), err
}
