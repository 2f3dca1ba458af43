package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func (r *reader) agent(id, body *yaml.Node) Agent {
	agent := Agent{ID: id.Value}
	r.note(id, r.validateID(agent.ID))

	held := map[rebac.Permission]bool{}
	permit := func(source permissionSource) func(string) error {
		return func(text string) error {
			permissions, err := validated(source(text))
			r.work += len(permissions)
			for _, permission := range permissions {
				if !held[permission] {
					held[permission] = true
					agent.Permissions = append(agent.Permissions, permission)
				}
			}
			return err
		}
	}
	if agent.ID == SuperadminID && !r.isFleet {
		agent.Permissions = append(agent.Permissions, rebac.Superadmin())
	}

	rules := &agent.Rules
	r.object(body, keys{
		"preset":          choice(r, "preset", &agent.Preset, CodingPreset),
		"mode":            choice(r, "mode", &rules.Mode, policy.Enforce, policy.Ask, policy.Observe),
		"sandbox":         r.sandboxMode(&rules.Sandbox),
		"unconfined":      r.collect(&rules.Unconfined, commandPattern),
		"env":             r.collect(&rules.Env, variablePattern),
		"templates":       r.texts(permit(template)),
		"toolgroups":      r.texts(permit(on(rebac.Use, rebac.ToolGroup))),
		"tools":           r.texts(permit(tool)),
		"executables":     r.texts(permit(r.executable)),
		"groups":          r.texts(permit(on(rebac.Execute, rebac.Group))),
		"contactScope":    r.text(permit(contactScope)),
		"allowedSessions": r.texts(permit(on(rebac.Access, rebac.Session))),
		"grants":          func(n *yaml.Node) { rules.Grants = r.grants(n) },
		"never": func(n *yaml.Node) {
			r.object(n, keys{
				"paths":    r.patterns(&rules.Never.Paths, patternAnywhere),
				"except":   r.patterns(&rules.Never.Except, patternAnywhere),
				"hosts":    r.collect(&rules.Never.Hosts, hostPattern),
				"commands": r.collect(&rules.Never.Commands, commandPattern),
			})
		},
		"secrets": func(n *yaml.Node) {
			r.object(n, keys{
				"files":  r.patterns(&rules.Secrets.Files, patternAnywhere),
				"reveal": r.collect(&rules.Secrets.Reveal, variablePattern),
				"send":   func(n *yaml.Node) { rules.Secrets.Send = r.sends(n) },
			})
		},
		"confirm": func(n *yaml.Node) {
			r.object(n, keys{
				"commands": r.collect(&rules.Confirm.Commands, commandPattern),
				"writes":   r.patterns(&rules.Confirm.Writes, pathPattern),
			})
		},
	})
	if agent.Preset != "" && r.isFleet {
		r.fail(id, "a fleet's policy takes no preset, which differs between machines and versions: write out what `remit explain coding` prints")
	} else if agent.Preset != "" {
		r.pairs(body, func(key, value *yaml.Node) {
			if !isNull(value) {
				agent.Keys = append(agent.Keys, key.Value)
			}
		})
	}
	return agent
}

func (r *reader) validateID(id string) error {
	switch bare, isPrefixed := strings.CutPrefix(id, "agent:"); {
	case isPrefixed:
		return fmt.Errorf("an agent is listed under its id alone: write %q", bare)
	case !r.isFleet && strings.HasSuffix(id, "*"):
		r.metPattern = true
		return fmt.Errorf("%q: an agent's id takes no wildcard, except in a fleet's policy, which `remit fleet publish` puts into effect", id)
	case r.isFleet && strings.Contains(id, "/"):
		return fmt.Errorf("%q: a fleet policy holds a subagent to its parent's entry, so it cannot list one", id)
	}
	_, err := rebac.ParseEntity("agent:" + id)
	return err
}

func (r *reader) grants(n *yaml.Node) (grants []policy.Grant) {
	lines := map[string]int{}
	r.list(n, func(item *yaml.Node) {
		grant := r.grant(item)
		switch {
		case grant.ID == "" && (item.Kind == yaml.MappingNode || isNull(item)):
			r.fail(item, "this grant has no id: add one, such as id: project")
		case grant.ID != "" && lines[grant.ID] != 0:
			r.fail(item, "the grant on line %d already has the id %q: rename one of them", lines[grant.ID], grant.ID)
		default:
			lines[grant.ID] = item.Line
		}
		grants = append(grants, grant)
	})
	return grants
}

func (r *reader) grant(n *yaml.Node) (grant policy.Grant) {
	r.object(n, keys{
		"id":        r.text(func(id string) error { grant.ID = id; return nil }),
		"when":      choice(r, "condition", &grant.When, policy.Sandboxed),
		"public":    r.flag(&grant.Public),
		"hosts":     r.scope(&grant.Hosts, hostPattern),
		"ports":     r.narrowing("port", r.ports(&grant.Ports)),
		"routes":    r.narrowing("route", r.patterns(&grant.Routes, policy.ParseRoute)),
		"repos":     r.narrowing("repository", r.collect(&grant.Repos, policy.ParseRepo)),
		"branches":  r.narrowing("branch", r.collect(&grant.Branches, policy.ParseBranch)),
		"login":     r.flag(&grant.Login),
		"paths":     r.scope(&grant.Paths, pathPattern),
		"endpoints": r.scope(&grant.Endpoints, endpointPattern),
		"allowed":   r.capabilities(&grant.Allowed),
	})
	r.note(n, grant.CheckHostKeys())
	return grant
}

// narrowing refuses an empty list, which reads as "none" and would mean "all".
func (r *reader) narrowing(item string, read func(*yaml.Node)) func(*yaml.Node) {
	return func(n *yaml.Node) {
		if isNull(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
			r.fail(n, "name at least one %s, or leave the key out for all of them", item)
		}
		read(n)
	}
}

func (r *reader) ports(ports *[]uint16) func(*yaml.Node) {
	return r.texts(func(word string) error {
		port, err := policy.ParsePort(word)
		*ports = append(*ports, port)
		return err
	})
}

func (r *reader) sends(n *yaml.Node) (sends []policy.Send) {
	r.list(n, func(item *yaml.Node) {
		var send policy.Send
		r.object(item, keys{
			"name": r.text(func(name string) (err error) { send.Name, err = variablePattern(name); return err }),
			"to":   r.collect(&send.To, hostPattern),
		})
		if send.Name == "" || strings.Contains(send.Name, "*") || len(send.To) == 0 || slices.Contains(send.To, "*") {
			r.fail(item, "name one key and the hosts that may be sent it, with no lone *: write {name: API_KEY, to: [api.example.com]}")
		}
		sends = append(sends, send)
	})
	return sends
}

func (r *reader) scope(scope *rawx.Scope, parse func(string) (string, error)) func(*yaml.Node) {
	return func(n *yaml.Node) {
		if n.Kind != yaml.MappingNode {
			r.fail(n, "a grant's patterns go under allow or deny: write {allow: [...]}")
			return
		}
		r.object(n, keys{"allow": r.patterns(&scope.Allow, parse), "deny": r.patterns(&scope.Deny, parse)})
	}
}

func (r *reader) flag(target *bool) func(*yaml.Node) {
	return func(n *yaml.Node) {
		if n.Kind != yaml.ScalarNode || n.Decode(target) != nil {
			r.fail(n, "expected true or false, without quotes")
		}
	}
}

// sandboxMode returns the reader of the `sandbox` key.
func (r *reader) sandboxMode(target *policy.SandboxMode) func(*yaml.Node) {
	return func(n *yaml.Node) {
		var isOn bool
		switch {
		case n.Kind == yaml.ScalarNode && n.Value == policy.AutoSandbox.String():
			*target = policy.AutoSandbox
		case n.Kind != yaml.ScalarNode || n.Decode(&isOn) != nil:
			r.fail(n, "expected true or false, without quotes, or auto")
		case isOn:
			*target = policy.OwnSandbox
		}
	}
}
