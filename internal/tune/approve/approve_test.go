package approve_test

import (
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/tune/approve"
	"example.com/remit/internal/tune/simulate"
)

const approvalPolicy = `
agents:
  dev:
    tools: [Bash, Read, WebFetch]
    executables: [cat, rm, grep, touch]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./private/**]}, allowed: [read, write]}
    never: {paths: [./.env]}
    confirm: {commands: [rm -r], writes: [./private/**]}
  dev/reviewer:
    tools: [Bash]
    executables: [cat, rm]
    grants:
      - {id: docs, paths: {allow: [./docs/**]}, allowed: [read, write]}
`

type approvals struct {
	*governortest.World
	t *testing.T
}

func newApprovals(t *testing.T) approvals {
	w := approvals{governortest.New(t, approvalPolicy), t}
	w.Write("private/a", "")
	w.Write("private/b", "")
	w.Write("build/a", "")
	w.Write("src/a", "")
	w.Write("docs/old/a", "")
	return w
}

func (w approvals) request(subagent, command string) governor.Request {
	call := analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}
	if strings.HasPrefix(command, "http") {
		call.Tool, call.Input = "WebFetch", analysis.Input{URL: command}
	}
	return governor.Request{Getenv: os.Getenv, Point: audit.Hook, Agent: "dev", Subagent: subagent, Calls: []analysis.Call{call}}
}

func (w approvals) expect(want policy.Verdict, subagent, command string) governor.Ruling {
	w.t.Helper()
	ruling, err := w.Enforce(w.request(subagent, command))
	if err != nil || ruling.Verdict != want {
		w.t.Fatalf("%s: got %s, %v, want %s\n%s", command, ruling.Verdict, err, want, ruling.Explain())
	}
	return ruling
}

func (w approvals) approve(subagent, command string, term approve.Term) approve.Approval {
	w.t.Helper()
	approval, err := approve.Denial(w.Governor, w.expect(policy.Deny, subagent, command).ID, term)
	if err != nil {
		w.t.Fatal(err)
	}
	return approval
}

var once, lasting = approve.Term{Once: true}, approve.Term{}

func TestApprovalIsNarrow(t *testing.T) {
	w := newApprovals(t)
	w.approve("", "wc private/a", lasting)
	w.expect(policy.Allow, "", "wc private/a")
	w.expect(policy.Deny, "", "wc private/b")
	w.expect(policy.Deny, "", "head private/a")
	if approval := w.approve("", "touch private/a", lasting); len(approval.Remaining) != 1 {
		t.Errorf("the confirm rule is not reported: %+v", approval)
	}
	if approval := w.approve("", "grep -r x private", lasting); len(approval.Grants) != 1 {
		t.Errorf("a folder takes one grant: %+v", approval)
	}
	w.expect(policy.Allow, "", "grep -r x private")

	w.approve("reviewer", "cat README.md", lasting)
	w.expect(policy.Allow, "reviewer", "cat README.md")
	w.expect(policy.Deny, "reviewer", "cat Makefile")
}

func TestWhatCannotBeApproved(t *testing.T) {
	w := newApprovals(t)
	for _, c := range []struct {
		subagent, command, reason string
		terms                     []approve.Term
	}{
		{"", "wc .env", "under never", []approve.Term{once, lasting}},
		{"", "touch remit.yaml", "files that govern it", []approve.Term{once, lasting}},
		{"", "remit approve 1-aaaa", "superadmin", []approve.Term{once, lasting}},
		{"", "cat 'unclosed", "cannot judge", []approve.Term{once, lasting}},
		{"reviewer", "cat private/a", "a parent's", []approve.Term{once, lasting}},
		{"", "rm -r build", "each time", []approve.Term{lasting}},
		{"", "https://*/", "no grant names just", []approve.Term{lasting}},
		{"", "'*'", "no relation names just", []approve.Term{lasting}},
	} {
		for _, term := range c.terms {
			_, err := approve.Denial(w.Governor, w.expect(policy.Deny, c.subagent, c.command).ID, term)
			if err == nil || !strings.Contains(err.Error(), c.reason) {
				t.Errorf("%s, %+v: got %v, want %q", c.command, term, err, c.reason)
			}
		}
	}
}

func TestFleetCannotBeApprovedAway(t *testing.T) {
	w := newApprovals(t)
	w.approve("", "wc README.md", once)
	w.JoinFleet(0, `agents: {dev: {tools: [Bash], executables: [cat, head], grants: [{id: all, paths: {allow: [./**]}, allowed: [read]}]}}`)
	// Nor does a one-time approval from before the fleet's policy get past it.
	denial := w.expect(policy.Deny, "", "wc README.md")
	for _, term := range []approve.Term{once, lasting} {
		if _, err := approve.Denial(w.Governor, denial.ID, term); err == nil || !strings.Contains(err.Error(), "fleet policy version") {
			t.Errorf("%+v: got %v", term, err)
		}
	}
	w.approve("", "head README.md", lasting)
	w.expect(policy.Allow, "", "head README.md")
}

func TestOnceMeansOnce(t *testing.T) {
	w := newApprovals(t)
	for range 10 {
		w.approve("", "rm -r build", once)
		w.expect(policy.Deny, "", "rm -r src")
		if ruling, _ := w.Check(w.request("", "rm -r build")); ruling.Verdict != policy.Deny {
			t.Fatal("a question that is not logged used the approval")
		}
		var passed atomic.Int32
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				g := governor.OpenForOneAgent(w.Home())
				defer g.Close()
				if ruling, err := g.Enforce(w.request("", "rm -r build")); err == nil && ruling.Verdict == policy.Allow {
					passed.Add(1)
				}
			})
		}
		racers.Wait()
		if passed.Load() != 1 {
			t.Fatalf("%d calls passed", passed.Load())
		}
	}
}

func TestAOneTimeApprovalHoldsOnlyForWhatWasSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newApprovals(t)
		approval := w.approve("", "cat private/a", once)
		if ruling := w.expect(policy.Allow, "", "cat private/a"); ruling.Approval != approval.Denial || len(ruling.Approved()) != 1 {
			t.Errorf("the sandbox would not learn what was approved: %+v", ruling)
		}
		w.approve("reviewer", "rm -r docs/old", once)
		w.expect(policy.Deny, "", "rm -r docs/old")
		w.expect(policy.Allow, "reviewer", "rm -r docs/old")

		w.approve("", "cat private/link", once)
		w.Link("private/link", "b")
		w.expect(policy.Deny, "", "cat private/link")

		w.approve("", "cat private/a", once)
		time.Sleep(time.Hour)
		w.expect(policy.Deny, "", "cat private/a")

		w.approve("", "cat private/a", once)
		w.SetPolicy(strings.Replace(approvalPolicy, "./.env", "./private/a", 1))
		w.expect(policy.Deny, "", "cat private/a")
	})
}

func TestRevokingLeavesWhatWasGrantedSince(t *testing.T) {
	type change = func(*store.Tx, approve.Approval) error
	give := func(tx *store.Tx, a approve.Approval) error {
		grant := a.Grants[0]
		grant.Expires = time.Time{}
		_, relationErr := tx.AddRelation(store.Relation{Subject: a.Subject, Permission: a.Relations[0], Source: store.Manual})
		_, grantErr := tx.AddGrant(a.Subject, grant)
		return errors.Join(relationErr, grantErr)
	}
	take := func(tx *store.Tx, a approve.Approval) error { _, err := tx.ForgetManual(a.Subject); return err }
	for name, c := range map[string]struct {
		term    approve.Term
		changes []change
	}{
		"removed and given anew": {lasting, []change{take, give}},
		"made to last":           {approve.Term{Expires: time.Now().Add(time.Hour)}, []change{give}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newApprovals(t)
			approval := w.approve("", "wc private/a", c.term)
			if standing, err := approve.List(w.Governor); err != nil || len(standing) != 1 || len(standing[0].Relations)+len(standing[0].Grants) != 2 {
				t.Fatalf("these stand: %+v, %v", standing, err)
			}
			for _, change := range c.changes {
				if err := w.Update(func(tx *store.Tx) (string, error) { return "", change(tx, approval) }); err != nil {
					t.Fatal(err)
				}
			}
			if revoked, err := approve.Revoke(w.Governor, approval.Denial); err == nil {
				t.Errorf("revoked %+v", revoked)
			}
			w.expect(policy.Allow, "", "wc private/a")
		})
	}
}

func TestAToolchainNeedsNoGrantWhenACallIsDecidedAgain(t *testing.T) {
	w := approvals{governortest.New(t, `agents: {dev: {sandbox: true, tools: [Bash], executables: [cat]}}`), t}
	t.Setenv("PATH", "/usr/bin:/bin")
	w.Write("a", "")
	enforce := func(command string) governor.Ruling {
		request := w.request("", command)
		request.CanConfine = true
		ruling, err := w.Enforce(request)
		if err != nil {
			t.Fatal(err)
		}
		return ruling
	}
	allowed, denied := enforce("cat /usr/bin/env"), enforce("cat /usr/bin/env a")
	simulation := simulate.New(w.Outlook([]string{"dev"}))
	if err := simulation.AddLog(w.Log().Forward(1, audit.Filter{})); err != nil || allowed.Verdict != policy.Allow || simulation.Report().Unchanged != 2 {
		t.Errorf("%s, and under the same policy %+v, %v", allowed.Verdict, simulation.Report(), err)
	}
	if _, err := approve.Denial(w.Governor, denied.ID, approve.Term{Once: true}); err != nil {
		t.Error(err)
	}
	if approval, err := approve.Denial(w.Governor, denied.ID, approve.Term{}); err != nil || len(approval.Grants) != 1 {
		t.Errorf("granted %+v, %v", approval.Grants, err)
	}
}
