package policy

import (
	"encoding/json"
	"slices"
	"testing"

	"example.com/remit/rawx"
)

func TestStoredSandboxModes(t *testing.T) {
	for stored, want := range map[string]SandboxMode{`{}`: NoSandbox, `{"sandbox":true}`: OwnSandbox, `{"sandbox":"auto"}`: AutoSandbox} {
		var rules Rules
		err := json.Unmarshal([]byte(stored), &rules)
		if again, _ := json.Marshal(rules); err != nil || rules.Sandbox != want || string(again) != stored {
			t.Errorf("%s is read as %v (%v), and written as %s", stored, rules.Sandbox, err, again)
		}
	}
	if json.Unmarshal([]byte(`{"sandbox":"always"}`), new(Rules)) == nil {
		t.Error("an unknown mode was read")
	}
}

func TestChoiceOfSandbox(t *testing.T) {
	script := []Need{Access(rawx.Execute, rawx.Resource{Kind: rawx.Path, Name: "/app"})}
	outside := []Need{AccessNeed{Capabilities: rawx.Execute, Resource: rawx.Resource{Kind: rawx.Path, Name: "/app"}, Outside: true}}
	push := []Need{Run(Command{Program: "git", Subcommand: []string{"push"}})}
	for _, c := range []struct {
		mode    SandboxMode
		offer   Offer
		needs   []Need
		place   Place
		verdict Verdict
	}{
		{AutoSandbox, Offer{}, script, Confined, Allow},
		{AutoSandbox, Offer{Unsupported: true}, script, Unsandboxed, Deny},
		{AutoSandbox, Offer{Obstacle: "x"}, script, Unsandboxed, Deny},
		{AutoSandbox, Offer{Obstacle: "x", ClientHolds: true}, script, ByClient, Allow},
		{OwnSandbox, Offer{Unsupported: true}, script, Confined, Allow},
		{OwnSandbox, Offer{Obstacle: "x", ClientHolds: true}, script, Confined, Deny},
		{AutoSandbox, Offer{}, push, Confined, Allow},
		{AutoSandbox, Offer{}, outside, Confined, Deny},
		{NoSandbox, Offer{Obstacle: "x", ClientHolds: true}, script, "", Deny},
	} {
		p := New(Sources{Agent: Definition{Agent: "dev", Rules: Rules{
			Sandbox: c.mode, Unconfined: []string{"git push"},
			Grants: []Grant{{When: Sandboxed, Grant: rawx.Grant{ID: "scripts", Paths: rawx.Scope{Allow: []string{"/app/**"}}, Allowed: rawx.Execute}}},
		}}}, Protection{})
		confinement := p.Confine(c.needs, Circumstances{Offer: c.offer})
		if verdict := p.Decide(c.needs, Circumstances{Confinement: confinement}).Verdict; confinement.Sandbox != c.place || verdict != c.verdict {
			t.Errorf("%+v: %q, %s", c, confinement.Sandbox, verdict)
		}
	}
}

func TestBoundsKeepToEveryLayer(t *testing.T) {
	define := func(agent string, never Never, open ...string) Definition {
		grant := rawx.Grant{ID: "g", Allowed: rawx.All, Paths: rawx.Scope{Allow: open}}
		return Definition{Agent: agent, Rules: Rules{Never: never, Grants: []Grant{{Grant: grant}}}}
	}
	sources := Sources{Agent: define("dev", Never{Paths: []string{"/app/*.key"}, Except: []string{"/app/test.key"}}, "/app/**", "/cache/**")}
	if b := New(sources, Protection{}).Bounds(); len(b.Except) != 1 || len(b.Writable) != 2 {
		t.Errorf("alone: %+v", b)
	}
	sources.Subagent = new(define("dev/review", Never{Paths: []string{"/app/test.*"}}, "/app/**", "/etc/**"))
	if b := New(sources, Protection{}).Bounds(); len(b.Never) != 2 || b.Except != nil || !slices.Equal(b.Writable, []string{"/app"}) {
		t.Errorf("with a subagent: %+v", b)
	}
}
