package policy

import (
	"slices"

	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// StandInFor says what the sandbox shows in the place of a file that the call may not read: its keys
// and shape, an empty file, or for NotSecret nothing that can be opened.
func (f FileAccess) StandInFor(file rawx.Resource) Secrecy {
	secrecy := f.policy.SecrecyOf(file)
	if secrecy == NotSecret {
		return NotSecret
	}
	a, settings := *f.allowance, f.policy.packageConfigs()
	if slices.ContainsFunc(settings, file.Matches) {
		secrecy = SecretValues
	}
	a.act = readStandIn
	a.system = append([]rawx.Grant{{ID: "settings", Paths: rawx.Scope{Allow: settings}, Allowed: rawx.Read}}, a.system...)
	for _, objection := range f.policy.Decide([]Need{Access(rawx.Read, file)}, Circumstances{Confinement: InSandbox(), allowance: &a}).Objections {
		if objection.Ground != NeverRule {
			return NotSecret
		}
	}
	return secrecy
}

// packageConfigs returns the patterns under `never` and `secrets.files` that name one package manager's config. Its stand-in keeps its settings, and needs no grant.
func (p *Policy) packageConfigs() (patterns []string) {
	for i := range p.layers {
		for _, pattern := range p.layers[i].matched.Never.Paths {
			if name, rest := text.SplitGlob(pattern); (rest == "" || rest == "/**") && secret.IsPackageConfig(name) {
				patterns = append(patterns, text.EscapeGlob(name))
			}
		}
	}
	return patterns
}

// readsStandIn reports whether the need is for the stand-in of a file of some secrecy, which `secrets.files` does not bind.
func (a *allowance) readsStandIn(secrecy Secrecy) bool {
	return a != nil && a.act == readStandIn && secrecy == SecretValues
}
