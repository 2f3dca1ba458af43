package policy

import (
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
	a := *f.allowance
	a.act = readStandIn
	a.system = append([]rawx.Grant{{ID: "settings", Paths: rawx.Scope{Allow: f.policy.packageConfigs()}, Allowed: rawx.Read}}, a.system...)
	for _, objection := range f.policy.Decide([]Need{Access(rawx.Read, file)}, Circumstances{Confinement: InSandbox(), allowance: &a}).Objections {
		if objection.Ground != NeverRule {
			return NotSecret
		}
	}
	return secrecy
}

// packageConfigs returns the patterns under `secrets.files` that name one package manager's config. Its stand-in needs no grant.
func (p *Policy) packageConfigs() (patterns []string) {
	for i := range p.layers {
		l := &p.layers[i]
		for _, pattern := range l.matched.Never.Paths[len(l.Never.Paths):] {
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
