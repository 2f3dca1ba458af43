package policy

import (
	"slices"

	"example.com/remit/internal/policy/secret"
)

// PassesVariable reports whether a variable reaches a confined call. One that holds a credential
// does so only if `env` or `secrets.reveal` names it: the agent's, its topmost parent's, and that of each layer that has a sandbox.
func (o *Outline) PassesVariable(name, value string) bool {
	return !secret.IsVariable(name, value) || o.NamesVariable(name)
}

// NamesVariable reports whether a variable reaches a confined call whatever it holds.
func (o *Outline) NamesVariable(name string) bool {
	matches := func(pattern string) bool { return wordMatches(pattern, name) }
	for i := range o.layers {
		if l := &o.layers[i]; (i == 0 || i == o.own || l.Sandbox != NoSandbox) && !slices.ContainsFunc(l.Env, matches) && !slices.ContainsFunc(l.Secrets.Reveal, matches) {
			return false
		}
	}
	return true
}
