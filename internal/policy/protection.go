package policy

import (
	"slices"
	"strings"

	"example.com/remit/internal/git"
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
	// Repositories is the part of Config that lies in a project's repository whose folder is not named .git.
	Repositories []string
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
	if allowance != nil && matches(allowance.logins) {
		return need.Capabilities, "it holds the client's own login"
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

// asksOfProtected reports whether a need is one of the two on protected config that a person may answer, and then asks.
// Mounts cannot let only that through, whether they are Remit's or a client's.
func (q *inquiry) asksOfProtected(need *AccessNeed, file rawx.Resource) bool {
	isGits := slices.ContainsFunc(git.ProtectedConfig(), file.MatchesAnyName)
	if q.circumstances.Unbrokered && q.isConfined() || slices.ContainsFunc(q.protection.Private, file.MatchesAnyName) {
		return false
	}
	switch o := (Objection{Ground: ConfirmRule, Denied: file.String()}); {
	case need.Setting != "" && isGits:
		o.Reason = "this setting can make git run code or use another repository"
		q.object(o, "requires a person's yes to change `"+abridge(need.Setting)+"` in "+file.String())
	case !need.CheckedOut || isGits:
		return false
	case q.circumstances.allowance == nil || !q.circumstances.allowance.approves(file):
		o.Reason = "it is one of the files that govern the agent"
		q.object(o, "requires a person's yes to let git change "+file.String())
	}
	return true
}
