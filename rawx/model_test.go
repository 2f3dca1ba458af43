package rawx_test

import (
	"flag"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/remit/rawx"
)

// TestMain seeds the property tests. The flags of the same names override it.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "3000") != nil {
		panic("rapid's flags have changed")
	}
	m.Run()
}

// modelPermits is the specification, written for reading and sharing no code with the engine.
func modelPermits(grants []rawx.Grant, resource rawx.Resource, required rawx.Capabilities) bool {
	var union []string
	for _, grant := range grants {
		if modelCovers(grant, resource) {
			union = append(union, grant.Allowed.Names()...)
		}
	}
	return !slices.ContainsFunc(required.Names(), func(name string) bool { return !slices.Contains(union, name) })
}

func modelCovers(grant rawx.Grant, resource rawx.Resource) bool {
	if resource.Kind == rawx.Path {
		matches := func(pattern string) bool { return modelGlob(segments(pattern), segments(resource.Name)) }
		return slices.ContainsFunc(grant.Paths.Allow, matches) && !slices.ContainsFunc(grant.Paths.Deny, matches)
	}
	// Try every pattern that could name the resource, the most specific first.
	name, scope := resource.Name, grant.Hosts
	candidates := []string{name}
	if resource.Kind == rawx.Host {
		for labels := strings.Split(name, "."); len(labels) > 1; labels = labels[1:] {
			candidates = append(candidates, "*."+strings.Join(labels[1:], "."))
		}
	} else {
		for scope = grant.Endpoints; name != ""; name = name[:len(name)-1] {
			candidates = append(candidates, name+"*")
		}
	}
	for _, candidate := range append(candidates, "*") {
		if slices.Contains(scope.Deny, candidate) {
			return false
		}
		if slices.Contains(scope.Allow, candidate) {
			return true
		}
	}
	return false
}

func segments(name string) []string {
	return strings.FieldsFunc(name, func(c rune) bool { return c == '/' })
}

func modelGlob(pattern, name []string) bool {
	switch {
	case len(pattern) == 0:
		return len(name) == 0
	case pattern[0] == "**":
		return modelGlob(pattern[1:], name) || len(name) > 0 && modelGlob(pattern, name[1:])
	case len(name) == 0:
		return false
	default:
		matches, _ := path.Match(pattern[0], name[0])
		return matches && modelGlob(pattern[1:], name[1:])
	}
}

func joined(prefix, separator string, longest int, words ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(words), 1, longest), func(parts []string) string {
		return prefix + strings.Join(parts, separator)
	})
}

var (
	anyCapabilities = rapid.Map(rapid.Uint8Range(0, 15), func(bits uint8) rawx.Capabilities { return rawx.Capabilities(bits) })
	anyName         = map[rawx.Kind]*rapid.Generator[string]{
		rawx.Host:     joined("", ".", 3, "a", "b", "ab"),
		rawx.Path:     joined("/", "/", 4, "a", "ab", ".b"),
		rawx.Endpoint: joined("", "", 3, "a", "b", ":"),
	}
	anyPattern = map[rawx.Kind]*rapid.Generator[string]{
		rawx.Host: rapid.OneOf(rapid.Just("*"), anyName[rawx.Host], joined("*.", ".", 2, "a", "b", "ab")),
		rawx.Path: joined("/", "/", 4, "**", "a", "ab", ".b", "*", "a*", "*b", "?"),
		rawx.Endpoint: rapid.OneOf(rapid.Just("*"), anyName[rawx.Endpoint],
			rapid.Map(anyName[rawx.Endpoint], func(name string) string { return name + "*" })),
	}
	anyResource = rapid.Custom(func(t *rapid.T) rawx.Resource {
		kind := rapid.SampledFrom([]rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint}).Draw(t, "kind")
		return rawx.Resource{Kind: kind, Name: anyName[kind].Draw(t, "name")}
	})
	anyGrant = rapid.Custom(func(t *rapid.T) rawx.Grant {
		scope := func(kind rawx.Kind) rawx.Scope {
			patterns := rapid.SliceOfN(anyPattern[kind], 0, 3)
			return rawx.Scope{Allow: patterns.Draw(t, "allow"), Deny: patterns.Draw(t, "deny")}
		}
		return rawx.Grant{
			ID: "g", Hosts: scope(rawx.Host), Paths: scope(rawx.Path), Endpoints: scope(rawx.Endpoint), Allowed: anyCapabilities.Draw(t, "allowed"),
		}
	})
	anyGrants = rapid.SliceOfN(anyGrant, 0, 4)
)

func TestEngineEqualsModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grants, resource := anyGrants.Draw(t, "grants"), anyResource.Draw(t, "resource")
		for required := range rawx.All + 1 {
			if got := rawx.Check(grants, resource, required).Permitted(); got != modelPermits(grants, resource, required) {
				t.Fatalf("for %v the engine says %v", required, got)
			}
		}
	})
}

func TestGlobsEqualModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := anyPattern[rawx.Path].Draw(t, "pattern")
		for _, name := range append(rapid.SliceOfN(anyName[rawx.Path], 20, 20).Draw(t, "names"), "/") {
			if got := file(name).Matches(pattern); got != modelGlob(segments(pattern), segments(name)) {
				t.Fatalf("for %s and %s the engine says %v", pattern, name, got)
			}
		}
	})
}

func TestAnotherGrantNeverTakesAway(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grants, resource := anyGrants.Draw(t, "grants"), anyResource.Draw(t, "resource")
		more := rapid.Permutation(append(slices.Clone(grants), anyGrant.Draw(t, "added"))).Draw(t, "order")
		if before, after := rawx.Check(grants, resource, rawx.All), rawx.Check(more, resource, rawx.All); !before.Missing.Contains(after.Missing) {
			t.Fatalf("%v was missing, and now %v", before.Missing, after.Missing)
		}
	})
}
