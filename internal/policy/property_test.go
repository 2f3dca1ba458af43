package policy

import (
	"math/rand/v2"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// dice draws small policies and calls whose patterns and names often meet.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func some[T any](d dice, most int, one func() T) []T {
	items := make([]T, d.IntN(most+1))
	for i := range items {
		items[i] = one()
	}
	return items
}

func (d dice) pattern() string {
	return pick(d, "/**", "/app/**", "/app/**", "/app/a", "/app/*", "/app/**/x", "/app/b/**", "/etc/**")
}

func (d dice) rule() string {
	return pick(d, "git", "git push", "git merge", "git push --force", "gh", "rm -r")
}

func (d dice) definition(agent string) Definition {
	held := some(d, 3, func() rebac.Permission { return rebac.Use.On(rebac.Tool, pick(d, "*", "*", "Bash", "Read")) })
	if d.IntN(10) == 0 {
		held = append(held, rebac.Superadmin())
	}
	grant := func() Grant {
		return Grant{When: pick(d, "", "", Sandboxed), Grant: rawx.Grant{
			ID: "g", Allowed: pick(d, rawx.All, rawx.All, rawx.Capabilities(d.IntN(16))),
			Paths: rawx.Scope{Allow: some(d, 3, d.pattern), Deny: some(d, d.IntN(2), d.pattern)},
			Hosts: rawx.Scope{Allow: some(d, 1, func() string { return pick(d, "*", "a.test") })},
		}}
	}
	return Definition{Agent: agent, Held: rebac.NewSet(held...), Rules: Rules{
		Mode: pick(d, "", Enforce, Ask, Ask, Observe), Sandbox: pick(d, NoSandbox, NoSandbox, AutoSandbox, OwnSandbox), Grants: some(d, 3, grant),
		Never:      Never{Paths: some(d, d.IntN(2), d.pattern), Except: some(d, 1, d.pattern), Commands: some(d, d.IntN(2), d.rule)},
		Confirm:    Confirm{Commands: some(d, 1, d.rule), Writes: some(d, 1, d.pattern)},
		Unconfined: some(d, 3, d.rule), Env: some(d, 2, func() string { return pick(d, "A_TOKEN", "B_TOKEN", "*") }),
	}}
}

func (d dice) file() rawx.Resource {
	return file(pick(d, "/app", "/app/a", "/app/a/x", "/app/b/x", "/app/b/y", "/etc/x", "/app/state/log", "/app/.git/hooks/x"))
}

func (d dice) need() Need {
	capabilities := pick(d, rawx.Read, rawx.Write, rawx.Action, rawx.Execute, rawx.Read|rawx.Write)
	switch d.IntN(6) {
	case 0:
		return Relation(rebac.Use.On(rebac.Tool, pick(d, "Bash", "Read", "Edit")))
	case 1, 2:
		return Run(Command{
			Program: pick(d, "git", "git", "gh", "rm"), Subcommand: []string{pick(d, "push", "merge")},
			Options: some(d, 1, func() string { return pick(d, "--force", "-r") }),
		})
	case 3:
		return Access(capabilities, rawx.Resource{Kind: rawx.Host, Name: pick(d, "a.test", "b.test")})
	case 4:
		return AccessNeed{Capabilities: capabilities, Resource: d.file(), Tree: &Tree{Found: some(d, 2, d.file)}}
	default:
		return Access(capabilities, d.file())
	}
}

func (d dice) needs() []Need { return append(some(d, 2, d.need), d.need()) }

// narrowed returns the sources with a fleet, a subagent, or both added.
func (d dice) narrowed(sources Sources) Sources {
	added := 1 + d.IntN(3)
	if added&1 != 0 {
		sources.Fleet = &Fleet{Definition: d.definition("dev"), Version: 1}
	}
	if subagent := d.definition("dev/sub"); added&2 != 0 && d.IntN(2) == 0 {
		sources.Subagent = &subagent
	} else if added&2 != 0 {
		// Named by its own id, a subagent is no freer of its parent.
		sources.Parents, sources.Agent = []Definition{sources.Agent}, subagent
	}
	return sources
}

func TestACeilingOrASubagentNeverWidensAnything(t *testing.T) {
	d, narrowings := dice{rand.New(rand.NewPCG(12, 1))}, 0
	for range 1000 {
		sources := Sources{Agent: d.definition("dev")}
		more := d.narrowed(sources)
		base, bound := New(sources, sampleProtection), New(more, sampleProtection)
		fail := func(what string, about any) {
			t.Helper()
			t.Fatalf("%s widens for %+v\nfrom %+v\nto %+v\n%+v\n%+v", what, about, sources, more, more.Subagent, more.Fleet)
		}
		for range 10 {
			needs, canConfine := d.needs(), d.IntN(3) > 0
			given := Circumstances{CanPrompt: d.IntN(2) == 0, AsIfEnforcing: d.IntN(4) == 0, Approved: some(d, 1, func() Need { return needs[0] })}
			given.Offer = pick(d, Offer{}, Offer{}, Offer{Unsupported: true}, Offer{Obstacle: "x", ClientHolds: true}, Offer{Obstacle: "x"})
			decide := func(p *Policy) (Decision, Place) {
				circumstances := given
				if canConfine {
					circumstances.Confinement = p.Confine(needs, given)
				}
				return p.Decide(needs, circumstances), circumstances.Confinement.Sandbox
			}
			before, placeBefore := decide(base)
			after, placeAfter := decide(bound)
			switch {
			case before.Verdict.IsStricterThan(after.Verdict):
				fail("the verdict", needs)
			case placeBefore == Confined && placeAfter != Confined,
				placeBefore == ByClient && !placeAfter.IsSandboxed() && after.Verdict != Deny:
				fail("the confinement", needs)
			case placeBefore == Confined && len(bound.UnconfinedAmong(needs)) > len(base.UnconfinedAmong(needs)):
				fail("what is unconfined", needs)
			case after.Verdict.IsStricterThan(before.Verdict):
				narrowings++
			}
			if name := d.file(); !base.FileAccess(ConfinedCall{}).On(name).Contains(bound.FileAccess(ConfinedCall{}).On(name)) {
				fail("what the sandbox shows", name)
			}
		}
		if name := pick(d, "A_TOKEN", "B_TOKEN"); bound.PassesVariable(name, "x") && !base.PassesVariable(name, "x") {
			fail("the environment", name)
		}
	}
	if narrowings < 500 {
		t.Errorf("only %d calls were narrowed, too few for the test to show anything", narrowings)
	}
}

// names is a second opinion of which objection an approved need speaks of.
func names(approved Need, objected Need, o Objection) bool {
	named, isAccess := approved.(AccessNeed)
	if !isAccess {
		return reflect.DeepEqual(approved, objected)
	}
	shown := []string{named.Resource.String()}
	if named.Tree != nil {
		for _, file := range named.Tree.Found {
			shown = append(shown, file.String())
		}
	}
	return slices.Contains(shown, o.Denied) && named.Capabilities.Contains(o.capability)
}

func TestAnApprovalWaivesOnlyWhatItNames(t *testing.T) {
	d, waivers := dice{rand.New(rand.NewPCG(12, 2))}, 0
	for range 5000 {
		sources := Sources{Agent: d.definition("dev")}
		if d.IntN(2) == 0 {
			sources = d.narrowed(sources)
		}
		p, needs := New(sources, sampleProtection), d.needs()
		circumstances := Circumstances{CanPrompt: true}
		circumstances.Confinement = p.Confine(needs, circumstances)
		before := p.Decide(needs, circumstances)
		circumstances.Approved = some(d, 2, func() Need { return pick(d, d.need(), pick(d, needs...)) })
		after := p.Decide(needs, circumstances)

		if len(after.Objections)+len(after.Waived) != len(before.Objections) {
			t.Fatalf("%+v: an objection came or went:\n%+v\n%+v", circumstances.Approved, before, after)
		}
		for _, o := range after.Waived {
			isNamed := slices.ContainsFunc(circumstances.Approved, func(approved Need) bool { return names(approved, needs[o.Need], o) })
			isEnforcedAbove := o.layer != p.caller && p.layers[o.layer].Mode == Enforce && o.Ground != ConfirmRule
			if waivers++; !isNamed || o.Ground.IsFinal() || isEnforcedAbove {
				t.Fatalf("%+v waived %+v", circumstances.Approved, o)
			}
		}
		// A yes to a prompt is enough for the call that it was asked about.
		circumstances.Approved = Unmet(needs, before.Objections)
		if answered := p.Decide(needs, circumstances); before.Verdict == Prompt && answered.Verdict != Allow {
			t.Fatalf("a yes to %+v leaves %+v", before, answered)
		}
	}
	if waivers < 500 {
		t.Errorf("only %d objections were waived, too few for the test to show anything", waivers)
	}
}

func TestAnApprovedPathOpensNothingElseToACallThatRunsCode(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(12, 3))}
	for range 5000 {
		p, name := New(d.narrowed(Sources{Agent: d.definition("dev")}), sampleProtection), d.file().Name
		approved := ApprovedPath{Capabilities: pick(d, rawx.Read, rawx.Write), Name: name, Folder: path.Dir(name)}
		call := ConfinedCall{Needs: []Need{Access(rawx.Action, file("/app"))}, RunsCode: true}
		other := d.file()
		before := p.FileAccess(call).On(other)
		call.Approved = []ApprovedPath{approved}
		if after := p.FileAccess(call).On(other); after != before && !strings.HasPrefix(other.Name+"/", name+"/") {
			t.Fatalf("a yes to %+v took %s from %s to %s", approved, other, before, after)
		}
	}
}
