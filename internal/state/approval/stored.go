package approval

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// StillStored cuts each [Granted] approval down to what the store still holds as it was given, and leaves out those that give nothing.
func StillStored(tx *store.Tx, all []Standing) (kept []Standing, err error) {
	for _, s := range all {
		if s.Kind == Granted {
			if s.Leave, err = s.stored(tx); err != nil {
				return nil, err
			}
		}
		if !s.IsEmpty() {
			kept = append(kept, s)
		}
	}
	return kept, nil
}

// Forget takes out what the store no longer holds. Call it before each change to the store,
// so that the same relation or grant, if it is given anew, is not taken for an old approval's.
func (r Register) Forget(tx *store.Tx) error {
	all, err := r.read([]byte(Granted))
	if err != nil || len(all) == 0 {
		return err
	}
	// What a damaged database took along may yet come back.
	if hasLost, err := tx.HasLost(); err != nil || hasLost {
		return err
	}
	if kept, err := StillStored(tx, all); err != nil || reflect.DeepEqual(kept, all) {
		return err
	}
	return r.update(func(all []Standing) ([]Standing, error) { return StillStored(tx, all) })
}

// Unstore removes the relations and grants that a [Granted] approval gave.
func (s Standing) Unstore(tx *store.Tx) error {
	stored, err := s.stored(tx)
	if err != nil {
		return err
	}
	for _, permission := range stored.Relations {
		if _, err := tx.RemoveRelations(s.manual(permission)); err != nil {
			return err
		}
	}
	return tx.EditManualRules(store.Agent(s.Agent), func(rules *policy.Rules) error {
		rules.Grants = slices.DeleteFunc(rules.Grants, s.gives)
		return nil
	})
}

func (s Standing) stored(tx *store.Tx) (stored policy.Leave, err error) {
	for _, permission := range s.Relations {
		found, err := tx.Relations(s.manual(permission))
		if err != nil {
			return stored, err
		}
		// One with another end has been granted again since.
		if len(found) > 0 && found[0].Expires.UnixMilli() == s.Expires.UnixMilli() {
			stored.Relations = append(stored.Relations, permission)
		}
	}
	if len(s.Grants) == 0 {
		return stored, nil
	}
	agent := store.Agent(s.Agent)
	sets, err := tx.RuleSets(agent)
	for _, grant := range store.Find(sets, agent, store.Manual).Rules.Grants {
		if s.gives(grant) {
			stored.Grants = append(stored.Grants, grant)
		}
	}
	return stored, err
}

func (s Standing) manual(permission rebac.Permission) store.Filter {
	return store.Filter{Subject: store.Agent(s.Agent), Relation: permission.Relation, Object: permission.Object, Source: store.Manual}
}

func (s Standing) gives(grant policy.Grant) bool {
	encoded := func(grant policy.Grant) []byte {
		wire, _ := json.Marshal(grant) // Both were read from JSON.
		return wire
	}
	return slices.ContainsFunc(s.Grants, func(given policy.Grant) bool {
		return given.ID == grant.ID && bytes.Equal(encoded(given), encoded(grant))
	})
}
