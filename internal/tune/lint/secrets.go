package lint

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// findExposedSecrets reports a grant beside the project in which a name is open that is secret within it.
func (l *linter) findExposedSecrets() {
	if len(l.policy.Projects()) == 0 {
		return
	}
	project := l.policy.Projects()[0]
	isOpen := func(folder string) bool {
		file := rawx.Resource{Kind: rawx.Path, Name: path.Join(folder, ".env")}
		return !l.policy.Objects(policy.Access(rawx.Read, file), policy.Circumstances{Confinement: policy.InSandbox()})
	}
	if l.policy.SecrecyOf(rawx.Resource{Kind: rawx.Path, Name: path.Join(project, ".env")}) == policy.NotSecret {
		return
	}
	for i, grant := range l.agent.Rules.Grants {
		for j, pattern := range grant.Paths.Allow {
			folder, rest := text.SplitGlob(pattern)
			if strings.HasPrefix(pattern, "../") && rest != "" && !grant.Public && grant.Allowed.Contains(rawx.Read) && isOpen(path.Join(project, folder)) {
				l.report(Exposed, place{"grants"}.at(i).under("paths", "allow").at(j),
					`the grant %s opens %s/.env, though the project's own is secret: write "**/.env", which holds in every granted folder`, grant.ID, folder)
			}
		}
	}
}

// findIdleSends reports a host that may be sent a key, though no request can reach it.
func (l *linter) findIdleSends() {
	for i, send := range l.agent.Rules.Secrets.Send {
		for j, pattern := range send.To {
			host := sample.Resource(rawx.Host, pattern, nil)
			isGranted := func(granted policy.Pattern) bool {
				return granted.List == policy.AllowList && (host.Matches(granted.Glob) || sample.Resource(rawx.Host, granted.Glob, nil).Matches(pattern))
			}
			if !slices.ContainsFunc(l.policy.Patterns(rawx.Host), isGranted) {
				l.report(Dead, place{"secrets", "send"}.at(i).under("to").at(j), "no grant covers %s, so %s is sent there only after a yes", pattern, send.Name)
			}
		}
	}
}

func (l *linter) findIdleReveal() {
	if secrets := l.agent.Rules.Secrets; len(secrets.Reveal) > 0 && l.policy.Listed(func(r policy.Rules) []string { return r.Secrets.Files }) == nil {
		l.report(Dead, place{"secrets", "reveal"}, "no stand-in shows these keys, since secrets.files is empty and a file under never has an empty one")
	}
}
