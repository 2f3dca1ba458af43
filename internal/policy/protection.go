package policy

import (
	"slices"
	"strings"

	"example.com/remit/rawx"
)

// Protection holds the path patterns that keep an agent from switching Remit off. No rule or approval lifts it.
type Protection struct {
	// Private may be neither read nor written.
	Private []string
	// ReadOnly may not be written.
	ReadOnly []string
	// Config is the protected config: the files that make a client or git run code. It may
	// not be written either, but may go with a folder around it that is removed whole.
	Config []string
	// HookFiles is the part of Config that Remit's own hook is installed in, which stays even then.
	HookFiles []string
	// ClientFolders are the clients' own folders that lie under another name than their usual one.
	ClientFolders []string
}

// forbids returns the capabilities of a need that may not be had on a path, and why.
func (p *Protection) forbids(need *AccessNeed, file rawx.Resource, allowance *allowance) (rawx.Capabilities, string) {
	matches := func(patterns []string) bool { return slices.ContainsFunc(patterns, file.MatchesAnyName) }
	if matches(p.Private) {
		return need.Capabilities, "Remit's own state is closed to agents"
	}
	if !need.Capabilities.Contains(rawx.Write) {
		return 0, ""
	}
	config, linked := p.Config, []string(nil)
	if need.Discarded != "" && need.Discarded != file.Name {
		// Many npm packages ship their author's client settings by accident.
		if config = p.HookFiles; strings.Contains(file.Name, "/node_modules/") {
			config = nil
		}
	}
	if allowance != nil {
		if linked = allowance.linkedConfig; allowance.mayEditConfig != nil && allowance.mayEditConfig(file.Name) {
			config, linked = nil, nil
		}
	}
	if matches(p.ReadOnly) || matches(linked) || matches(config) && (allowance == nil || matches(allowance.binding(p, config, file))) {
		return rawx.Write, "no agent may change the files that govern it"
	}
	return 0, ""
}
