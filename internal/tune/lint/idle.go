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

// findIdleRules takes away each rule in turn, last first, and reports those that are not missed. One that is found
// idle stays away, so that of two that repeat each other one is kept. It passes over the deny lists of the
// given grants, which have been reported already.
func (l *linter) findIdleRules(undone map[string]bool) {
	book, err := l.newRulebook()
	if err != nil {
		l.err = err
		return
	}
	each := func(list list, where place, kind Kind, problem string) {
		for _, r := range slices.Backward(book.written[list]) {
			if l.dropIfIdle(book, r) {
				// A guard that nothing needs yet may be meant for a later grant or approval.
				l.report(kind, where.at(r.position), "%s %s", r.pattern, problem).IsNote = list == confirmWrites
			}
		}
	}
	for i, grant := range slices.Backward(l.agent.Rules.Grants) {
		where := place{"grants"}.at(i)
		// What this adds differs from machine to machine, and from day to day.
		if slices.Contains(grant.Paths.Allow, toolchain.StoresPattern) {
			continue
		}
		var rules []*rule
		for _, kind := range kinds {
			rules = slices.Concat(rules, book.written[list{i, kind, allow}], book.written[list{i, kind, deny}])
		}
		// One with the id of a preset's grant takes that away, however little it gives.
		if !book.replaced[grant.ID] && l.dropIfIdle(book, rules...) {
			l.reportIdleGrant(book, where, grant.ID, rules)
			continue
		}
		for _, kind := range kinds {
			each(list{i, kind, allow}, where.under(string(kind)+"s", allow), Redundant, "adds nothing to the grant "+grant.ID+": it is allowed already, or ruled out")
			if !undone[grant.ID] {
				each(list{i, kind, deny}, where.under(string(kind)+"s", deny), Dead, "takes nothing from the grant "+grant.ID+": it is not allowed, or ruled out already")
			}
		}
	}
	const repeats = "is covered by other rules under never"
	each(neverExcept, place{"never", "except"}, Dead, "takes nothing out of never.paths or secrets.files")
	each(secretFiles, place{"secrets", "files"}, Redundant, "is covered by other rules under never or secrets, or all excepted")
	each(neverPaths, place{"never", "paths"}, Redundant, repeats+", or all excepted")
	each(neverHosts, place{"never", "hosts"}, Redundant, repeats)
	each(neverCommands, place{"never", "commands"}, Redundant, repeats)
	each(confirmCommands, place{"confirm", "commands"}, Redundant, "is covered by other rules under never or confirm")
	each(confirmWrites, place{"confirm", "writes"}, Dead, "adds no question: it cannot be written, or is asked about already")
}

// dropIfIdle reports whether the agent's policy stays the same without some rules, and if so leaves them out from now on.
func (l *linter) dropIfIdle(book *rulebook, rules ...*rule) bool {
	near := book.near(rules)
	drop := func(isDropped bool) {
		for _, r := range rules {
			r.isDropped = isDropped
		}
	}
	with := book.rules(near)
	drop(true)
	isIdle := l.isSame(with, book.rules(near))
	drop(isIdle)
	return isIdle
}

// reportIdleGrant tells a grant that others repeat from one that would do nothing even alone.
func (l *linter) reportIdleGrant(book *rulebook, where place, id string, rules []*rule) {
	none := book.rules(book.near(rules))
	none.Grants = nil
	alone := none
	if len(rules) > 0 {
		alone.Grants = []policy.Grant{book.whole.Grants[rules[0].grant]}
	}
	if l.isSame(none, alone) {
		l.report(Dead, where, "the grant %s permits nothing: it is empty, or all that it allows is ruled out", id)
	} else {
		l.report(Redundant, where, "the grant %s permits nothing that other grants do not", id)
	}
}

var kinds = []rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint}
