package approve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// List returns every approval that stands, in the order of the log.
func List(g *governor.Governor) ([]approval.Standing, error) {
	all, err := approval.OpenRegister(g.Home()).All()
	if err != nil {
		return nil, err
	}
	// A relation or grant can also be taken back by other commands.
	err = g.View(func(tx *store.Tx) (err error) {
		for i := range all {
			if all[i].Kind == approval.Granted && err == nil {
				all[i].Leave, err = stillStored(tx, all[i])
			}
		}
		return err
	})
	all = slices.DeleteFunc(all, approval.Standing.IsEmpty)
	for _, once := range approval.Open(g.Home()).All() {
		all = append(all, approval.Standing{ID: once.Denial, Kind: approval.ForOneCall, Agent: once.Agent, Expires: once.Expires})
	}
	slices.SortStableFunc(all, func(a, b approval.Standing) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

func manual(s approval.Standing, permission rebac.Permission) store.Filter {
	return store.Filter{Subject: store.Agent(s.Agent), Relation: permission.Relation, Object: permission.Object, Source: store.Manual}
}

func stillStored(tx *store.Tx, s approval.Standing) (stored policy.Leave, err error) {
	for _, permission := range s.Relations {
		found, err := tx.Relations(manual(s, permission))
		if err != nil {
			return stored, err
		}
		if len(found) > 0 {
			stored.Relations = append(stored.Relations, permission)
		}
	}
	sets, err := tx.RuleSets(store.Agent(s.Agent))
	for _, set := range sets {
		for _, grant := range set.Rules.Grants {
			if set.File == "" && gives(s, grant) {
				stored.Grants = append(stored.Grants, grant)
			}
		}
	}
	return stored, err
}

func gives(s approval.Standing, grant policy.Grant) bool {
	return slices.ContainsFunc(s.Grants, func(given policy.Grant) bool { return given.ID == grant.ID })
}

// Revoke takes back all that stands for one call in the log, and returns it. It holds from the next call, and for what is running.
func Revoke(g *governor.Governor, id string) ([]approval.Standing, error) {
	all, err := List(g)
	if err != nil {
		return nil, err
	}
	revoked := slices.DeleteFunc(all, func(s approval.Standing) bool { return s.ID != id })
	if len(revoked) == 0 {
		return nil, fmt.Errorf("no approval of %s stands: see `remit approve --list`", id)
	}
	for _, s := range revoked {
		if s.Kind == approval.Granted {
			err = errors.Join(err, g.Update(func(tx *store.Tx) (string, error) { return "", unstore(tx, s) }))
		}
	}
	if err != nil {
		return nil, err
	}
	change := fmt.Sprintf("revoke the approval of %s for agent:%s", id, revoked[0].Agent)
	return revoked, errors.Join(
		approval.OpenRegister(g.Home()).Remove(id), approval.Open(g.Home()).Remove(id),
		g.Log().Append(&audit.Entry{Point: audit.CLI, Agent: g.Actor, Change: change}),
	)
}

func unstore(tx *store.Tx, s approval.Standing) error {
	for _, permission := range s.Relations {
		if _, err := tx.RemoveRelations(manual(s, permission)); err != nil {
			return err
		}
	}
	return tx.EditManualRules(store.Agent(s.Agent), func(rules *policy.Rules) error {
		rules.Grants = slices.DeleteFunc(rules.Grants, func(grant policy.Grant) bool { return gives(s, grant) })
		return nil
	})
}
