package lint

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// findIdleRelations reports, for each relation that covers others, what it covers.
func (l *linter) findIdleRelations() {
	var broad []rebac.Permission
	for _, p := range l.agent.Permissions {
		if p.Object.IsPattern() || p.Object.Type == rebac.ToolGroup {
			broad = append(broad, p)
		}
	}
	reported := map[rebac.Permission]bool{}
	for _, cover := range broad {
		var covered []rebac.Permission
		set := rebac.NewSet(cover)
		for _, p := range l.agent.Permissions {
			if p != cover && !reported[p] && !reported[cover] && covers(set, p) {
				covered, reported[p] = append(covered, p), true
			}
		}
		if covered != nil {
			l.report(Redundant, placeOf(covered[0]), "%s already covers %s", cover.Object, objects(covered))
		}
	}
	// The agent holds each of these itself, so only its parent can lack one.
	beyond := slices.DeleteFunc(slices.Clone(l.agent.Permissions), func(p rebac.Permission) bool {
		return slices.Contains(broad, p) || l.policy.Holds(rebac.Requirement{p})
	})
	if len(beyond) > 0 {
		l.report(Dead, placeOf(beyond[0]), "a subagent must pass its parent's policy too, and the file does not give agent:%s %s",
			path.Dir(l.agent.ID), objects(beyond))
	}
}

func covers(set rebac.Set, p rebac.Permission) bool {
	tools := rebac.ToolsInGroup(p.Object.ID)
	if p.Object.Type != rebac.ToolGroup || tools == nil {
		return set.Check(p).Allowed()
	}
	return !slices.ContainsFunc(tools, func(tool string) bool { return !set.Check(rebac.Use.On(rebac.Tool, tool)).Allowed() })
}

func placeOf(p rebac.Permission) place {
	if p.Object.Type == rebac.Session {
		return place{"allowedSessions"}
	}
	return place{string(p.Object.Type) + "s"}
}

func objects(permissions []rebac.Permission) string {
	const mostNamed = 8
	var names []string
	for _, p := range permissions[:min(len(permissions), mostNamed)] {
		names = append(names, p.Object.String())
	}
	if len(permissions) > mostNamed {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}

// dropIfIdle reports whether the agent's policy stays the same with an edit that drops a rule, and if so keeps the edit.
func (l *linter) dropIfIdle(edit func(*policy.Rules)) bool {
	trial := l.agent
	trial.Rules.Grants = slices.Clone(trial.Rules.Grants)
	edit(&trial.Rules)
	if !l.isSame(l.agent, trial) {
		return false
	}
	l.agent = trial
	return true
}

// findIdleRules takes away each rule in turn, last first, and reports those that are not missed.
// It passes over the deny lists of the given grants, which have been reported already.
func (l *linter) findIdleRules(undone []string) {
	each := func(where place, kind Kind, problem string, list func(*policy.Rules) *[]string) {
		for i, pattern := range slices.Backward(*list(&l.agent.Rules)) {
			if l.dropIfIdle(func(r *policy.Rules) { *list(r) = slices.Delete(slices.Clone(*list(r)), i, i+1) }) {
				l.report(kind, where.at(i), "%s %s", pattern, problem)
			}
		}
	}
	for i, grant := range slices.Backward(l.agent.Rules.Grants) {
		where := place{"grants"}.at(i)
		// What this adds differs from machine to machine, and from day to day.
		if slices.Contains(grant.Paths.Allow, toolchain.StoresPattern) {
			continue
		}
		if l.dropIfIdle(func(r *policy.Rules) { r.Grants = slices.Delete(r.Grants, i, i+1) }) {
			l.reportIdleGrant(where, grant)
			continue
		}
		for _, kind := range kinds {
			scope := func(r *policy.Rules) *rawx.Scope { return policy.ScopeOf(&r.Grants[i].Grant, kind) }
			each(where.under(string(kind)+"s", "allow"), Redundant, "adds nothing to the grant "+grant.ID+": it is allowed already, or ruled out",
				func(r *policy.Rules) *[]string { return &scope(r).Allow })
			if !slices.Contains(undone, grant.ID) {
				each(where.under(string(kind)+"s", "deny"), Dead, "takes nothing from the grant "+grant.ID+": it is not allowed, or ruled out already",
					func(r *policy.Rules) *[]string { return &scope(r).Deny })
			}
		}
	}
	const repeats = "is covered by other rules under never"
	each(place{"never", "except"}, Dead, "takes nothing out of never.paths or secrets.files", func(r *policy.Rules) *[]string { return &r.Never.Except })
	each(place{"secrets", "files"}, Redundant, "is covered by other rules under never or secrets, or all excepted",
		func(r *policy.Rules) *[]string { return &r.Secrets.Files })
	each(place{"never", "paths"}, Redundant, repeats+", or all excepted", func(r *policy.Rules) *[]string { return &r.Never.Paths })
	each(place{"never", "hosts"}, Redundant, repeats, func(r *policy.Rules) *[]string { return &r.Never.Hosts })
	each(place{"never", "commands"}, Redundant, repeats, func(r *policy.Rules) *[]string { return &r.Never.Commands })
	each(place{"confirm", "commands"}, Redundant, "is covered by other rules under never or confirm",
		func(r *policy.Rules) *[]string { return &r.Confirm.Commands })
	each(place{"confirm", "writes"}, Dead, "adds no question: it cannot be written, or is asked about already",
		func(r *policy.Rules) *[]string { return &r.Confirm.Writes })
}

// reportIdleGrant tells a grant that others repeat from one that would do nothing even alone.
func (l *linter) reportIdleGrant(where place, grant policy.Grant) {
	alone, none := l.agent, l.agent
	alone.Rules.Grants, none.Rules.Grants = []policy.Grant{grant}, nil
	if l.isSame(none, alone) {
		l.report(Dead, where, "the grant %s permits nothing: it is empty, or all that it allows is ruled out", grant.ID)
	} else {
		l.report(Redundant, where, "the grant %s permits nothing that other grants do not", grant.ID)
	}
}

var kinds = []rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint}
