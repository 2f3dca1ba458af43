package remit

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/tune/approve"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// ErrNotFound is returned for a relation or grant that is not there to take away.
var ErrNotFound = errors.New("not found")

// Source says where a relation or grant comes from.
type Source string

// The sources.
const (
	// Manual is this package or the command line. No sync touches it.
	Manual = Source(store.Manual)
	// Config is a policy file, or its preset. The next sync restores it.
	Config = Source(store.Config)
)

// Relation is a permission that an agent or a team holds.
type Relation struct {
	// Subject is such as rebac.Entity{Type: rebac.Agent, ID: "dev"}.
	Subject    rebac.Entity
	Permission rebac.Permission
	// Expires is zero for one that lasts.
	Expires time.Time
	// Source is filled in by [Governor.Relations].
	Source Source
}

// ResourceGrant is capabilities that an agent or a team has on paths, hosts or endpoints.
type ResourceGrant struct {
	Subject rebac.Entity
	// Grant has absolute path patterns, unless it comes from a policy file.
	Grant rawx.Grant
	// Ports, Routes, Repos and Branches each narrow its hosts to some requests, if they are set.
	Ports                   []uint16
	Routes, Repos, Branches []string
	// Login has the sandbox's proxy add the person's login to those requests.
	Login bool
	// Sandboxed keeps it to the calls that run in the sandbox.
	Sandboxed bool
	// Expires is zero for one that lasts.
	Expires time.Time
	// Source is filled in by [Governor.Grants].
	Source Source
}

// change makes and logs a change of a subject's policy, as the operator.
func (g *Governor) change(subject rebac.Entity, expires time.Time, edit func(*store.Tx) (description string, err error)) error {
	_, err := rebac.ParseSubject(subject.String())
	if err == nil && !expires.IsZero() && !expires.After(time.Now()) {
		err = fmt.Errorf("the time limit %s has passed", expires.Format(time.RFC3339))
	}
	if err == nil {
		err = g.inner.UpdateAt(audit.Library, edit)
	}
	return wrap(err)
}

func wrap(err error) error {
	if err != nil {
		return fmt.Errorf("remit: %w", err)
	}
	return nil
}

// Grant gives a relation. To grant one with a time limit again sets a new limit, or lifts it.
// Like each method that changes policy, it acts as the operator: do not put it in an agent's hands.
func (g *Governor) Grant(relation Relation) error {
	return g.change(relation.Subject, relation.Expires, func(tx *store.Tx) (string, error) {
		// The store holds it as text, and must read back just this.
		parsed, err := rebac.ParsePermission(string(relation.Permission.Relation), relation.Permission.Object.String())
		if err != nil {
			return "", err
		}
		if err := parsed.Validate(); err != nil {
			return "", err
		}
		description := fmt.Sprintf("grant %s %s", relation.Subject, parsed)
		switch isNew, err := tx.AddRelation(store.Relation{Subject: relation.Subject, Permission: parsed, Source: store.Manual, Expires: relation.Expires}); {
		case err != nil || !isNew && relation.Expires.IsZero():
			return "", err
		case !isNew:
			return "", fmt.Errorf("%s already holds %s with no time limit: revoke it first", relation.Subject, parsed)
		case !relation.Expires.IsZero():
			description += " until " + relation.Expires.UTC().Format(time.RFC3339)
		}
		return description, nil
	})
}

// Revoke takes away a relation, whatever its source. The subject may still have the permission through a wildcard or a team.
func (g *Governor) Revoke(subject rebac.Entity, permission rebac.Permission) error {
	return g.change(subject, time.Time{}, func(tx *store.Tx) (string, error) {
		// An empty part of a filter would select every relation.
		if _, err := rebac.ParsePermission(string(permission.Relation), permission.Object.String()); err != nil {
			return "", err
		}
		removed, err := tx.RemoveRelations(store.Filter{Subject: subject, Relation: permission.Relation, Object: permission.Object})
		if err == nil && removed == 0 {
			err = fmt.Errorf("the relation %s %s: %w", subject, permission, ErrNotFound)
		}
		return fmt.Sprintf("revoke %s %s", subject, permission), err
	})
}

// Relations returns those in force of a subject, without its teams', or of all if it is the zero Entity.
func (g *Governor) Relations(subject rebac.Entity) (relations []Relation, err error) {
	err = g.inner.View(func(tx *store.Tx) error {
		stored, err := tx.Relations(store.Filter{Subject: subject})
		for _, r := range stored {
			relations = append(relations, Relation{r.Subject, r.Permission, r.Expires, Source(r.Source)})
		}
		return err
	})
	return relations, wrap(err)
}

// AddGrant gives a grant, under an id that none of the subject's other manual grants has.
func (g *Governor) AddGrant(grant ResourceGrant) error {
	return g.change(grant.Subject, grant.Expires, func(tx *store.Tx) (string, error) {
		stored, err := grant.stored()
		if err != nil {
			return "", err
		}
		return tx.AddGrant(grant.Subject, stored)
	})
}

func (r ResourceGrant) stored() (policy.Grant, error) {
	normal, err := r.Grant.Normalize()
	errs := []error{err}
	parseEach := func(words []string, parse func(string) (string, error)) (parsed []string) {
		for _, word := range words {
			value, err := parse(word)
			parsed, errs = append(parsed, value), append(errs, err)
		}
		return parsed
	}
	grant := policy.Grant{
		Grant: normal, Ports: append([]uint16(nil), r.Ports...), Login: r.Login, Expires: r.Expires.UTC(),
		Routes: parseEach(r.Routes, policy.ParseRoute), Repos: parseEach(r.Repos, policy.ParseRepo), Branches: parseEach(r.Branches, policy.ParseBranch),
	}
	if grant.Paths.Allow = governor.SettlePatterns(grant.Paths.Allow); r.Sandboxed {
		grant.When = policy.Sandboxed
	}
	if r.Grant.Allowed == 0 || !rawx.All.Contains(r.Grant.Allowed) {
		errs = append(errs, fmt.Errorf("a grant allows some of %s", rawx.All))
	}
	if slices.Contains(r.Ports, 0) {
		errs = append(errs, errors.New("0 is not a port"))
	}
	if err := errors.Join(errs...); err != nil {
		return grant, err
	}
	return grant, grant.CheckHostKeys()
}

// RemoveGrant takes away a manual grant. One that comes from a policy file is removed there.
func (g *Governor) RemoveGrant(subject rebac.Entity, id string) error {
	return g.change(subject, time.Time{}, func(tx *store.Tx) (string, error) {
		return fmt.Sprintf("remove from %s the grant %s", subject, id), tx.EditManualRules(subject, func(rules *policy.Rules) error {
			before := len(rules.Grants)
			if rules.Grants = slices.DeleteFunc(rules.Grants, func(grant policy.Grant) bool { return grant.ID == id }); len(rules.Grants) == before {
				return fmt.Errorf("the manual grant %q of %s: %w", id, subject, ErrNotFound)
			}
			return nil
		})
	})
}

// Grants returns those in force of a subject, without its teams', or of all if it is the zero Entity.
func (g *Governor) Grants(subject rebac.Entity) (grants []ResourceGrant, err error) {
	err = g.inner.View(func(tx *store.Tx) error {
		sets, err := tx.RuleSets(subject)
		for _, set := range sets {
			source := Config
			if set.Source == store.Manual {
				source = Manual
			}
			for _, grant := range set.Rules.Grants {
				grants = append(grants, ResourceGrant{
					Subject: set.Subject, Grant: grant.Grant, Ports: grant.Ports, Routes: grant.Routes, Repos: grant.Repos, Branches: grant.Branches,
					Login: grant.Login, Sandboxed: grant.When == policy.Sandboxed, Expires: grant.Expires, Source: source,
				})
			}
		}
		return err
	})
	return grants, wrap(err)
}

// ApproveOnce records a person's yes to the [Decision] with this ID, which must be Approvable.
// The next such question within an hour is then allowed, and the log says by which approval.
func (g *Governor) ApproveOnce(id string) error {
	_, err := approve.Denial(g.inner, id, approve.Term{Once: true})
	return wrap(err)
}
