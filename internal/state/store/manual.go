package store

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rebac"
)

// AddGrant gives a subject a manual grant, and describes that for the log. To add one again sets a new time limit, or lifts it.
func (tx *Tx) AddGrant(subject rebac.Entity, grant policy.Grant) (description string, err error) {
	wire, err := json.Marshal(grant)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("add to %s the grant %s", subject, wire), tx.EditManualRules(subject, func(rules *policy.Rules) error {
		i := slices.IndexFunc(rules.Grants, func(other policy.Grant) bool { return other.ID == grant.ID })
		switch {
		case i < 0:
			rules.Grants = append(rules.Grants, grant)
		case reflect.DeepEqual(rules.Grants[i].Grant, grant.Grant) && rules.Grants[i].DescribeRequests() == grant.DescribeRequests() && !rules.Grants[i].Expires.IsZero():
			rules.Grants[i] = grant
		case !reflect.DeepEqual(rules.Grants[i], grant):
			return fmt.Errorf("%s already has a grant %q: choose another id, or first run `remit grants remove %s %s`",
				subject, grant.ID, text.ShellWord(subject.String()), text.ShellWord(grant.ID))
		}
		return nil
	})
}
