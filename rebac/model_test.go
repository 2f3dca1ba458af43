package rebac_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/remit/internal/relindex"
	"example.com/remit/rebac"
)

// TestMain seeds the property tests. The flags of the same names override it.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "3000") != nil {
		panic("rapid's flags have changed")
	}
	m.Run()
}

// step is a step of the specification's resolution order.
type step string

const denied step = "denied"

// modelResolve is that order over a plain list. It returns the step that answers, and the permission that it finds.
func modelResolve(held []rebac.Permission, asked rebac.Permission) (step, rebac.Permission) {
	holds := func(p rebac.Permission) bool { return slices.Contains(held, p) }
	startingWith := func(length int) rebac.Permission {
		return asked.Relation.On(asked.Object.Type, asked.Object.ID[:length]+"*")
	}
	switch {
	case holds(permission("admin system:*")):
		return "superadmin", permission("admin system:*")
	case holds(asked):
		return "direct", asked
	case holds(startingWith(0)):
		return "wildcard", startingWith(0)
	}
	for length := len(asked.Object.ID); length > 0; length-- {
		if holds(startingWith(length)) {
			return "pattern", startingWith(length)
		}
	}
	for _, group := range rebac.ToolGroups() {
		if asked == rebac.Use.On(rebac.Tool, asked.Object.ID) && slices.Contains(rebac.ToolsInGroup(group), asked.Object.ID) {
			if step, via := modelResolve(held, rebac.Use.On(rebac.ToolGroup, group)); step != denied {
				return "tool group", via
			}
		}
	}
	return denied, rebac.Permission{}
}

var (
	// The ids are few and alike, so that near misses are common.
	anyAsked = rapid.Custom(func(t *rapid.T) rebac.Permission {
		kind := rapid.SampledFrom([]string{
			"use tool:", "use toolgroup:", "access session:", "modify session:", "execute group:", "execute executable:", "host_defined thing:",
		}).Draw(t, "kind")
		ids := rapid.StringOfN(rapid.RuneFrom([]rune("ab-é")), 1, 4, -1)
		switch kind {
		case "use tool:":
			ids = rapid.SampledFrom(append(rebac.Tools(), "mcp__a__b"))
		case "use toolgroup:":
			ids = rapid.SampledFrom(rebac.ToolGroups())
		case "execute executable:":
			ids = rapid.Map(ids, func(id string) string { return strings.Repeat(id, 30) })
		}
		return permission(kind + ids.Draw(t, "id"))
	})
	anyHeld = rapid.Custom(func(t *rapid.T) rebac.Permission {
		p := anyAsked.Draw(t, "like")
		switch form := rapid.IntRange(0, 200).Draw(t, "form"); {
		case form == 101:
			return rebac.Superadmin()
		case form%3 == 2:
			p.Object.ID = p.Object.ID[:len(p.Object.ID)-rapid.IntRange(0, len(p.Object.ID)).Draw(t, "cut")] + "*"
		}
		return p
	})
	anyHoldings  = rapid.SliceOfN(anyHeld, 0, 40)
	anyQuestions = rapid.SliceOfN(anyAsked, 10, 10)
)

func TestEngineEqualsModel(t *testing.T) {
	seen := map[step]bool{}
	rapid.Check(t, func(t *rapid.T) {
		held := anyHoldings.Draw(t, "held")
		set := rebac.NewSet(held...)
		var stored rebac.Set
		if err := relindex.View(encoded(set), &stored); err != nil {
			t.Fatal(err)
		}
		for _, asked := range anyQuestions.Draw(t, "asked") {
			step, via := modelResolve(held, asked)
			seen[step] = true
			if answer := set.Check(asked); answer.Allowed() != (step != denied) || answer.Via() != via || stored.Check(asked) != answer {
				t.Fatalf("%v is answered by %v, want %v (%s)", asked, answer.Via(), via, step)
			}
		}
	})
	if len(seen) != 6 {
		t.Errorf("only these steps were reached: %v", seen)
	}
}

func TestAllYieldsWhatIsHeldOnce(t *testing.T) {
	byText := func(a, b rebac.Permission) int { return strings.Compare(a.String(), b.String()) }
	rapid.Check(t, func(t *rapid.T) {
		held := anyHoldings.Draw(t, "held")
		got, want := slices.SortedFunc(rebac.NewSet(held...).All(), byText), slices.Compact(slices.SortedFunc(slices.Values(held), byText))
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAnotherRelationNeverTakesAway(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		held := anyHoldings.Draw(t, "held")
		before, after := rebac.NewSet(held...), rebac.NewSet(append(held, anyHeld.Draw(t, "added"))...)
		for _, asked := range anyQuestions.Draw(t, "asked") {
			if before.Check(asked).Allowed() && !after.Check(asked).Allowed() {
				t.Fatalf("%v is lost", asked)
			}
		}
	})
}
