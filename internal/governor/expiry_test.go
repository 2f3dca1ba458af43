package governor_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func TestExpiryReachesEveryCopyOfARecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := governortest.New(t, "agents: {dev: {tools: [Read]}}")
		hour := func(n time.Duration) time.Time { return time.Now().Add(n * time.Hour) }
		team, bash := rebac.Entity{Type: rebac.Team, ID: "ops"}, rebac.Use.On(rebac.Tool, "Bash")
		read := rebac.Use.On(rebac.Tool, "Read")
		err := w.Update(func(tx *store.Tx) (string, error) {
			add := func(subject rebac.Entity, p rebac.Permission, expires time.Time) error {
				_, err := tx.AddRelation(store.Relation{Subject: subject, Permission: p, Source: store.Manual, Expires: expires})
				return err
			}
			grant := rawx.Grant{ID: "docs", Hosts: rawx.Scope{Allow: []string{"example.com"}}, Allowed: rawx.Read}
			return "test", errors.Join(
				add(team, bash, time.Time{}),
				add(store.Agent("dev"), rebac.Member.On(rebac.Team, "ops"), hour(1)),
				add(store.Agent("dev/reviewer"), read, hour(3)),
				tx.PutRules(store.RuleSet{Subject: store.Agent("dev"), Source: store.Manual,
					Rules: policy.Rules{Grants: []policy.Grant{{Grant: grant, Expires: hour(2)}}}}))
		})
		if err != nil {
			t.Fatal(err)
		}
		// The nth of these expires after n+1 hours.
		requests := []governor.Request{
			{Agent: "dev", Needs: []policy.Need{policy.Relation(bash)}},
			{Agent: "dev", Needs: []policy.Need{governor.NeedOnURL(rawx.Read, "https://example.com")}},
			{Agent: "dev", Subagent: "reviewer", Needs: []policy.Need{policy.Relation(read)}},
		}
		for hours := range len(requests) + 1 {
			compiled := governor.OpenForOneAgent(w.Home())
			for name, g := range map[string]*governor.Governor{"long-lived": w.Governor, "compiled": compiled} {
				for n, request := range requests {
					ruling, err := g.Check(request)
					if allowed := ruling.Verdict == policy.Allow; err != nil || allowed != (hours <= n) {
						t.Errorf("%s, request %d after %d hours: %s, %v", name, n, hours, ruling.Verdict, err)
					}
				}
			}
			compiled.Close()
			time.Sleep(time.Hour)
		}
	})
}
