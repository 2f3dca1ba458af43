package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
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

func TestALargeSpareIsAmendedAndStaysTrue(t *testing.T) {
	s := Open(t.TempDir())
	t.Cleanup(func() { must(t, s.Close()) })
	relation := func(n int, source Source) Relation {
		return Relation{Subject: Agent(fmt.Sprint("a", n%500)), Permission: rebac.Execute.On(rebac.Executable, fmt.Sprint("p", n)), Source: source}
	}
	grant := func(r Relation) func(*Tx) error {
		return func(tx *Tx) error { _, err := tx.AddRelation(r); return err }
	}
	must(t, s.Update(func(tx *Tx) (err error) {
		for n := range 2 * fewestAmended {
			err = errors.Join(err, grant(relation(n, Manual))(tx))
		}
		return err
	}))
	read := func() []byte {
		content, err := os.ReadFile(s.sparePath())
		must(t, err)
		return content
	}
	expectTrue := func(after string) {
		t.Helper()
		copied, err := parseSpare(read())
		must(t, err)
		must(t, s.View(func(tx *Tx) error {
			stored, err := tx.selectSpare("")
			if !reflect.DeepEqual(copied, stored) {
				t.Fatalf("after %s, the copy differs from the database", after)
			}
			return err
		}))
	}
	first, dice := read(), rand.New(rand.NewPCG(1, 9))
	for step := range 24 {
		r := relation(2*fewestAmended-4+dice.IntN(8), []Source{Manual, Manual, Config}[dice.IntN(3)])
		r.Expires = time.Now().Add(time.Duration(step+1) * time.Hour)
		must(t, s.Update([]func(*Tx) error{
			grant(r), grant(r),
			func(tx *Tx) error { _, err := tx.RemoveRelations(Filter{Subject: r.Subject}); return err },
			func(tx *Tx) error { return tx.PutTrigger(Trigger{ID: "t", Name: r.Subject.ID}) },
			func(tx *Tx) error { return tx.RemoveTrigger("t") },
		}[dice.IntN(5)]))
		expectTrue(fmt.Sprint("step ", step))
	}
	if now := read(); len(now) == len(first) || !bytes.HasPrefix(now, first) {
		t.Error("a small change wrote the whole copy anew")
	}

	must(t, os.WriteFile(s.sparePath(), append(read(), `{"relations":[{"act`...), 0o600))
	expectTrue("a torn amendment")
	must(t, s.Update(grant(relation(-1, Manual))))
	expectTrue("the change that follows a torn amendment")

	backup, err := os.ReadFile(s.path)
	must(t, errors.Join(err, s.Update(grant(relation(-2, Manual))), s.Close(), os.WriteFile(s.path, backup, 0o600)))
	must(t, s.Update(grant(relation(-3, Manual))))
	expectTrue("the database was restored")

	must(t, errors.Join(s.Update(grant(relation(-4, Manual))), s.Close(), os.Remove(s.path), s.Update(func(*Tx) error { return nil })))
	must(t, s.Update(func(tx *Tx) error { _, err := tx.RecoverLost(); return err }))
	if copied, _ := parseSpare(read()); !slices.ContainsFunc(copied[relationsTable], func(row []string) bool { return row[2] == "executable:p-4" }) {
		t.Error("the last grant was not recovered")
	}
	expectTrue("a recovery")
}
