package diff_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/tune/diff"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// dice draws policies and calls from vocabularies small enough that they often meet.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func some[T any](d dice, most int, one func() T) []T {
	items := make([]T, d.IntN(most+1))
	for i := range items {
		items[i] = one()
	}
	return items
}

func (d dice) pathPattern() string {
	glob := func() string {
		return pick(d, "a", "b", "x", ".git", "*", "**", "**", "a*", "*b", "?", "[a-c]", "{a,b/x}", "*.{go,md}", "*a*", "confi?", `\*`)
	}
	return "/" + strings.Join(append(some(d, 2, glob), glob()), "/")
}

func (d dice) hostPattern() string {
	return pick(d, "*", "*.com", "*.a.com", "a.com", "x.a.com", "*.x.a.com", "x.com")
}

func (d dice) endpointPattern() string {
	return pick(d, "*", "mcp:*", "mcp:x", "mcp:x*", "mcp:github", "mcp:git*")
}

func (d dice) rule() string {
	word := func() string { return pick(d, "push", "p*", "stash", "drop", "--force", "-f", "-r", "-rf", "--to=x") }
	return strings.Join(append([]string{pick(d, "git", "git", "rm", "g*")}, some(d, 3, word)...), " ")
}

func (d dice) permission() rebac.Permission {
	return pick(d,
		rebac.Use.On(rebac.Tool, pick(d, "*", "Read", "Web*", "Bash", "mcp__*", "mcp__x*")),
		rebac.Use.On(rebac.ToolGroup, pick(d, "*", "read-only", "write", "e*")),
		rebac.Execute.On(rebac.Executable, pick(d, "*", "git", "g*", "x", "x*")))
}

func (d dice) scope(pattern func() string) rawx.Scope {
	return rawx.Scope{Allow: some(d, 2, pattern), Deny: some(d, 1, pattern)}
}

func (d dice) grant() policy.Grant {
	return policy.Grant{When: pick(d, "", "", "", policy.Sandboxed), Grant: rawx.Grant{
		ID: pick(d, "g", "h"), Allowed: rawx.Capabilities(d.IntN(16)),
		Paths: d.scope(d.pathPattern), Hosts: d.scope(d.hostPattern), Endpoints: d.scope(d.endpointPattern),
	}}
}

// version is an agent's definition, and perhaps its subagent's.
type version struct {
	policy.Definition
	subagent *policy.Definition
}

func (v version) policy() *policy.Policy {
	protection := policy.Protection{Config: git.ProtectedConfig()}
	return policy.New(policy.Sources{Agent: v.Definition, Subagent: v.subagent}, protection)
}

// edit returns p with one part drawn anew.
func (d dice) edit(p version, part int) version {
	p.Grants = slices.Clone(p.Grants)
	switch part {
	case 0:
		p.Held = rebac.NewSet(some(d, 4, d.permission)...)
	case 1:
		p.Grants = append(some(d, 2, d.grant), d.grant())
	case 2:
		p.Never.Paths = some(d, 2, d.pathPattern)
	case 3:
		p.Never.Except = some(d, 1, d.pathPattern)
	case 4:
		p.Never.Hosts = some(d, 1, d.hostPattern)
	case 5:
		p.Never.Commands = some(d, 3, d.rule)
	case 6:
		p.Confirm = policy.Confirm{Commands: some(d, 3, d.rule), Writes: some(d, 1, d.pathPattern)}
	case 7:
		p.Mode, p.Sandbox = pick(d, policy.Enforce, policy.Ask, policy.Observe), pick(d, policy.NoSandbox, policy.NoSandbox, policy.NoSandbox, policy.AutoSandbox, policy.OwnSandbox)
	case 8:
		p.Grants[0].Paths.Deny = some(d, 2, d.pathPattern)
	case 9:
		p.Grants[0].Paths.Allow = append(slices.Clone(p.Grants[0].Paths.Allow), d.pathPattern())
	case 10:
		p.Grants[0].Hosts, p.Grants[0].Endpoints = d.scope(d.hostPattern), d.scope(d.endpointPattern)
	default:
		if p.subagent = nil; d.IntN(2) == 0 {
			p.subagent = new(d.version().Definition)
		}
	}
	return p
}

const parts = 12

func (d dice) version() version {
	p := version{Definition: policy.Definition{Agent: "dev"}}
	for part := range parts - 1 {
		p = d.edit(p, part)
	}
	return p
}

func (d dice) need() policy.Need {
	capabilities := rawx.Capabilities(1 + d.IntN(15))
	switch d.IntN(8) {
	case 0:
		return policy.Relation(pick(d,
			rebac.Use.On(rebac.Tool, pick(d, "Read", "WebFetch", "Webby", "Bash", "Edit", "mcp__x", "mcp__y", "Other")),
			rebac.Execute.On(rebac.Executable, pick(d, "git", "g", "go", "x", "xy", "rm"))))
	case 1:
		host := rawx.Resource{Kind: rawx.Host, Name: pick(d, "", "x.", "y.", "y.x.") + pick(d, "a.com", "com", "b.org")}
		way := d.IntN(5)
		return policy.AccessNeed{Capabilities: capabilities, Resource: host, Explicit: way == 0, Incidental: way == 1}
	case 2:
		return policy.Access(capabilities, rawx.Resource{Kind: rawx.Endpoint, Name: pick(d, "mcp:", "tool:") + pick(d, "x", "xy", "git", "github", "y")})
	case 3:
		word := func() string { return pick(d, "push", "pull", "stash", "drop", "x") }
		return policy.Run(policy.Command{
			Program: pick(d, "git", "git", "rm", "gh"), Subcommand: some(d, 2, word), Operands: some(d, 2, word), Open: d.IntN(8) == 0,
			Options: some(d, 3, func() string { return pick(d, "--force", "-f", "-r", "-rf", "--to") }),
		})
	default:
		name := func() string {
			return pick(d, "a", "b", "c", "x", "y", "ab", "bab", "a.go", "z.md", ".git", "config", "confit", "*")
		}
		file := rawx.Resource{Kind: rawx.Path, Name: "/" + strings.Join(some(d, 4, name), "/")}
		return policy.AccessNeed{Capabilities: capabilities, Resource: file, Suspected: d.IntN(10) == 0, Discarded: pick(d, "", "", "/")}
	}
}

func leniency(p *policy.Policy, need policy.Need, canConfine bool) int {
	circumstances := policy.Circumstances{CanPrompt: true}
	if canConfine {
		circumstances.Confinement = p.Confine([]policy.Need{need}, circumstances)
	}
	verdict := p.Decide([]policy.Need{need}, circumstances).Verdict
	return slices.Index([]policy.Verdict{policy.Deny, policy.Prompt, policy.WouldDeny, policy.Allow}, verdict)
}

// kindOf keeps a widening of one kind of need from excusing a miss in another.
func kindOf(need *audit.Need) string {
	return fmt.Sprint(need.Resource.Kind, need.AnyOf != nil, need.Command != nil)
}

func checkPair(t *testing.T, seed uint64) (foundByChance bool) {
	d := dice{rand.New(rand.NewPCG(seed, 7))}
	old := d.version()
	if d.IntN(4) == 0 {
		old = d.edit(old, parts)
	}
	current := d.edit(old, d.IntN(parts))
	oldPolicy, currentPolicy := old.policy(), current.policy()
	changes := diff.Policies(oldPolicy, currentPolicy)
	reported := map[string]bool{}
	for _, change := range changes {
		switch {
		case change.Direction == diff.Unknown:
			t.Errorf("seed %d: cannot tell: %s", seed, change.What)
		case change.Need != nil:
			reported[string(change.Direction)+kindOf(change.Need)] = true
		case change.What == "mode":
			reported[string(change.Direction)] = true
		}
	}
	for range 300 {
		need, canConfine := d.need(), d.IntN(2) == 0
		before, after := leniency(oldPolicy, need, canConfine), leniency(currentPolicy, need, canConfine)
		direction := map[bool]diff.Direction{true: diff.Widens, false: diff.Narrows}[after > before]
		if before != after && !reported[string(direction)] && !reported[string(direction)+kindOf(&audit.EncodeNeeds(need)[0])] {
			t.Fatalf("seed %d: %s %#v, unreported\nold %+v\nnew %+v\n%+v", seed, direction, need, old, current, changes)
		}
		foundByChance = foundByChance || after > before
	}
	if same := diff.Policies(currentPolicy, currentPolicy); len(same) > 0 {
		t.Errorf("seed %d: a policy differs from itself: %+v", seed, same)
	}
	return foundByChance
}

func TestNoWideningThatRandomCallsFindIsMissed(t *testing.T) {
	const pairs = 200
	widened := 0
	for seed := range uint64(pairs) {
		if checkPair(t, seed) {
			widened++
		}
	}
	if t.Logf("random calls found a widening in %d of %d pairs", widened, pairs); widened < pairs/5 {
		t.Error("too few for the test to show anything")
	}
}

func FuzzPolicies(f *testing.F) {
	f.Add(uint64(1 << 32))
	f.Add(uint64(4294966967)) // A stricter ceiling changes the verdict only on tools that no layer holds.
	f.Fuzz(func(t *testing.T, seed uint64) { checkPair(t, seed) })
}

func TestEachKeyOfTheRulesIsCompared(t *testing.T) {
	compared := []string{"Mode", "Sandbox", "Grants", "Never", "Confirm", "Secrets", "Unconfined", "Env", "Programs", "ToolClasses"}
	for field := range reflect.TypeFor[policy.Rules]().Fields() {
		if !slices.Contains(compared, field.Name) {
			t.Errorf("a change of %s would go unremarked: compare it, and list it here", field.Name)
		}
	}
}
