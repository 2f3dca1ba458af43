package store

import (
	"strings"

	"example.com/remit/rebac"
)

// A subagent with no policy of its own has all of its parent's, and one with no parent is bound by none. So that
// taking something away never widens, either of the two keeps an empty rule set when it loses the last of its policy.

// keepKnown gives an empty rule set to a subagent or a parent that has no other.
func (tx *Tx) keepKnown(subject rebac.Entity) error {
	if subject.Type != rebac.Agent {
		return nil
	}
	if !strings.Contains(subject.ID, "/") {
		if subagents, err := tx.agentsStartingWith(subject.ID + "/"); err != nil || len(subagents) == 0 {
			return err
		}
	}
	sets, err := tx.RuleSets(subject)
	if err != nil || len(sets) > 0 {
		return err
	}
	return tx.putEncodedRules(RuleSet{Subject: subject, Source: Manual}, []byte(noRules))
}

// ForgetManual drops all that was given to a subject by hand, and reports whether there was any.
func (tx *Tx) ForgetManual(subject rebac.Entity) (bool, error) {
	where, args := Filter{Subject: subject, Source: Manual}.where()
	relations, err := tx.changeRelations(remove, Manual, "DELETE FROM relations"+where, args...)
	if err != nil {
		return false, err
	}
	sets, err := tx.exec("DELETE FROM rules"+where, args...)
	return relations+sets > 0, err
}
