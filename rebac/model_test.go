package rebac_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/remit/rebac"
)

// TestMain seeds the property tests. The flags of the same names override it.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "3000") != nil {
		panic("rapid's flags have changed")
	}
	m.Run()
}

// modelStep is the specification's resolution order over a plain list.
func modelStep(held []rebac.Permission, asked rebac.Permission) rebac.Step {
	matchesPattern := func(p rebac.Permission) bool {
		prefix, isPattern := strings.CutSuffix(p.String(), "*")
		return isPattern && strings.HasPrefix(asked.String(), prefix)
	}
	givesTool := func(group string) bool {
		return slices.Contains(rebac.ToolsInGroup(group), asked.Object.ID) && modelStep(held, rebac.Use.On(rebac.ToolGroup, group)) != rebac.Denied
	}
	switch {
	case slices.Contains(held, permission("admin system:*")):
		return rebac.BySuperadmin
	case slices.Contains(held, asked):
		return rebac.ByRelation
	case slices.Contains(held, asked.Relation.On(asked.Object.Type, "*")):
		return rebac.ByWildcard
	case slices.ContainsFunc(held, matchesPattern):
		return rebac.ByPattern
	case asked.Relation == rebac.Use && asked.Object.Type == rebac.Tool && slices.ContainsFunc(rebac.ToolGroups(), givesTool):
		return rebac.ByToolGroup
	default:
		return rebac.Denied
	}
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
	seen := map[rebac.Step]bool{}
	rapid.Check(t, func(t *rapid.T) {
		held := anyHoldings.Draw(t, "held")
		set := rebac.NewSet(held...)
		viewed, err := rebac.ViewSet(encoded(set))
		if err != nil {
			t.Fatal(err)
		}
		for _, asked := range anyQuestions.Draw(t, "asked") {
			answer := set.Check(asked)
			seen[answer.Step] = true
			if want := modelStep(held, asked); answer.Step != want || viewed.Check(asked) != answer {
				t.Fatalf("%v is answered at step %d, want %d", asked, answer.Step, want)
			}
			if via := answer.Via(); answer.Allowed() && (!slices.Contains(held, via) || modelStep([]rebac.Permission{via}, asked) == rebac.Denied) {
				t.Fatalf("%v is not allowed by %v", asked, via)
			}
		}
	})
	if len(seen) != 6 {
		t.Errorf("only these steps were reached: %v", seen)
	}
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
