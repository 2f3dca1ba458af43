package approve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
)

// List returns every approval that stands, in the order of the log.
func List(g *governor.Governor) ([]approval.Standing, error) {
	all, err := approval.OpenRegister(g.Home()).All()
	if err != nil {
		return nil, err
	}
	// A relation or grant can also be taken back by other commands.
	err = g.View(func(tx *store.Tx) (err error) {
		all, err = approval.StillStored(tx, all)
		return err
	})
	for _, once := range approval.Open(g.Home()).All() {
		all = append(all, approval.Standing{ID: once.Denial, Kind: approval.ForOneCall, Agent: once.Agent, Expires: once.Expires})
	}
	slices.SortStableFunc(all, func(a, b approval.Standing) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	return all, err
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
			err = errors.Join(err, g.Update(func(tx *store.Tx) (string, error) { return "", s.Unstore(tx) }))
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
