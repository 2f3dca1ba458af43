package rawx

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Grant allows a set of capabilities on the resources in its scopes. Its JSON
// form is the RAWX wire format. Pass one that is built by hand through [Grant.Normalize].
type Grant struct {
	ID        string       `json:"id"`
	Hosts     Scope        `json:"hosts,omitzero"`
	Paths     Scope        `json:"paths,omitzero"`
	Endpoints Scope        `json:"endpoints,omitzero"`
	Allowed   Capabilities `json:"allowed"`
}

// Scope is a set of resources: what Allow matches, less the carve-outs in
// Deny. Patterns are in the form that [ParsePattern] returns.
type Scope struct {
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// ParseGrant reads one grant in the wire format, and normalizes it. An unknown or repeated
// field is an error, since a misspelt or second "deny" would otherwise widen the grant.
func ParseGrant(data []byte) (Grant, error) {
	var grant Grant
	if err := json.Unmarshal(data, &grant, json.RejectUnknownMembers(true)); err != nil {
		return Grant{}, fmt.Errorf("reading a grant: %w", explainField(err))
	}
	return grant.Normalize()
}

// explainField rewords an error about a grant's unknown or repeated field.
func explainField(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("the field %q is repeated", syntax.JSONPointer.LastToken())
	}
	if unknown, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		known := "allow, deny"
		if unknown.JSONPointer.Parent() == "" {
			known = "id, hosts, paths, endpoints, allowed"
		}
		return fmt.Errorf("unknown field %q: use %s", unknown.JSONPointer.LastToken(), known)
	}
	return err
}

// Normalize checks g and returns it with every pattern passed through [ParsePattern].
// A relative path pattern is an error: as a carve-out it would protect nothing.
func (g Grant) Normalize() (Grant, error) {
	if g.ID == "" {
		return Grant{}, errors.New("a grant needs an id")
	}
	var errs []error
	parse := func(kind Kind, patterns []string) (parsed []string) {
		for _, pattern := range patterns {
			normal, err := ParsePattern(kind, pattern)
			if err == nil && kind == Path && !path.IsAbs(normal) {
				err = fmt.Errorf("%q is relative: start it with /, or with /**/ for any folder", pattern)
			}
			parsed, errs = append(parsed, normal), append(errs, err)
		}
		return parsed
	}
	g.Hosts = Scope{parse(Host, g.Hosts.Allow), parse(Host, g.Hosts.Deny)}
	g.Paths = Scope{parse(Path, g.Paths.Allow), parse(Path, g.Paths.Deny)}
	g.Endpoints = Scope{parse(Endpoint, g.Endpoints.Allow), parse(Endpoint, g.Endpoints.Deny)}
	if err := errors.Join(errs...); err != nil {
		return Grant{}, fmt.Errorf("grant %q: %w", g.ID, err)
	}
	return g, nil
}

// Outcome is what one grant says of one resource.
type Outcome uint8

const (
	// Unmatched means that the grant does not apply.
	Unmatched Outcome = iota
	// Allowed means that the grant's capabilities hold on the resource.
	Allowed
	// Denied means that the resource is carved out of this grant. Others may still allow it.
	Denied
)

// Evaluate applies the grant's polarity. For a path any matching deny wins.
// For a host or endpoint the most specific match wins, and a tie denies. With
// an empty allow list, nothing is matched.
func (g Grant) Evaluate(r Resource) Outcome {
	switch r.Kind {
	case Host:
		return g.Hosts.mostSpecific(r)
	case Endpoint:
		return g.Endpoints.mostSpecific(r)
	case Path:
		if len(g.Paths.Allow) > 0 && slices.ContainsFunc(g.Paths.Deny, r.MatchesAnyName) {
			return Denied
		}
		if slices.ContainsFunc(g.Paths.Allow, r.Matches) {
			return Allowed
		}
	}
	return Unmatched
}

func (s Scope) mostSpecific(r Resource) Outcome {
	allow, deny := r.bestSpecificity(s.Allow), r.bestSpecificity(s.Deny)
	switch {
	case allow > deny:
		return Allowed
	case deny != noMatch && len(s.Allow) > 0:
		return Denied
	default:
		return Unmatched
	}
}

// Result is the answer of [Check], with the grants behind it.
type Result struct {
	// Missing holds the required capabilities that no grant allows.
	Missing Capabilities
	// AllowedBy names the grants that supply a required capability.
	AllowedBy []string
	// CarvedOutOf names the grants that would supply a missing capability but for their deny list.
	CarvedOutOf []string
}

// Permitted reports whether nothing is missing.
func (r Result) Permitted() bool { return r.Missing == 0 }

// Check applies the containment rule: the required set must be a subset of the
// union of what the grants allow on the resource. Their order does not matter.
func Check(grants []Grant, resource Resource, required Capabilities) Result {
	if resource.Kind == Blank {
		return Result{}
	}
	result := Result{Missing: required}
	for _, grant := range grants {
		if grant.Allowed&required != 0 && grant.Evaluate(resource) == Allowed {
			result.Missing &^= grant.Allowed
			result.AllowedBy = append(result.AllowedBy, grant.ID)
		}
	}
	for _, grant := range grants {
		if grant.Allowed&result.Missing != 0 && grant.Evaluate(resource) == Denied {
			result.CarvedOutOf = append(result.CarvedOutOf, grant.ID)
		}
	}
	return result
}
