package store

import (
	"os"
	"slices"
	"testing"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func TestGrantsOfEveryEarlierDatabaseAreRecovered(t *testing.T) {
	s := Open(t.TempDir())
	t.Cleanup(func() { must(t, s.Close()) })
	for i, ids := range [][]string{{"first", "both"}, {"second", "both"}, {"third"}} {
		if i > 0 {
			must(t, s.Close())
			must(t, os.Remove(s.path))
		}
		for _, id := range ids {
			must(t, s.Update(func(tx *Tx) error {
				grant := rawx.Grant{ID: id, Paths: rawx.Scope{Allow: []string{"/" + ids[0]}}, Allowed: rawx.Read}
				_, err := tx.AddGrant(Agent("dev"), policy.Grant{Grant: grant})
				return err
			}))
		}
	}
	must(t, s.Update(func(tx *Tx) error { _, err := tx.RecoverLost(); return err }))
	record, err := s.Record("dev")
	must(t, err)
	var got []string
	for _, grant := range record.Parts[0].Rules.Grants {
		got = append(got, grant.ID+" "+grant.Paths.Allow[0])
	}
	if slices.Sort(got); !slices.Equal(got, []string{"both /second", "first /first", "second /second", "third /third"}) {
		t.Errorf("recovered %q", got)
	}
}
