package policy

import (
	"testing"

	"example.com/remit/rawx"
)

func TestWhatGitMayWrite(t *testing.T) {
	p := alone(sample(Enforce))
	for _, c := range []struct {
		name     string
		act      Act
		approved bool
		want     Ground
	}{
		{"/app/.github/ci.yml", Edit, false, ConfirmRule},
		{"/app/.github/ci.yml", CheckOut, false, ""},
		{"/app/test/.env", CheckOut, false, ""},
		{"/app/secrets/key", CheckOut, false, MissingGrant},
		{"/app/remit.yaml", CheckOut, false, ConfirmRule},
		{"/app/remit.yaml", CheckOut, true, ""},
		{"/app/remit.yaml", Edit, true, SelfProtection},
		{"/app/.git/hooks/pre-commit", CheckOut, true, SelfProtection},
		{"/app/state/remit.db", CheckOut, true, SelfProtection},
		{"/app/node_modules/p/.claude/settings.json", Edit, false, ""},
	} {
		var call ConfinedCall
		if c.approved {
			call = ConfinedCall{RunsCode: true, Approved: []ApprovedPath{{Capabilities: rawx.Write, Name: c.name}}}
		}
		if got := p.FileAccess(call).Bars(rawx.Write, file(c.name), c.act); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestMountsLetNoYesReachProtectedConfig(t *testing.T) {
	need := AccessNeed{Capabilities: rawx.Write, Resource: file("/app/remit.yaml"), CheckedOut: true}
	for isUnbrokered, want := range map[bool]Verdict{false: Prompt, true: Deny} {
		if got := alone(sample(Ask)).Decide([]Need{need}, Circumstances{Confinement: InSandbox(), CanPrompt: true, Unbrokered: isUnbrokered}); got.Verdict != want {
			t.Errorf("unbrokered %t: %+v", isUnbrokered, got)
		}
	}
}

func TestWhatTheScratchHomeKeeps(t *testing.T) {
	definition := sample(Enforce)
	definition.Never.Paths = []string{"/home/me/.ssh/**"}
	definition.Grants = append(definition.Grants, pathGrant("store", rawx.Write, "/home/me/.store/**"))
	files := alone(definition).FileAccess(ConfinedCall{UserHome: "/home/me"})
	for name, want := range map[string]bool{
		".cache/tool/a": true, ".config/go/telemetry/a": true, ".python_history": true, ".tool/clone/.git/hooks/a": true,
		"notes.txt": false, ".bashrc": false, ".GitConfig": false, ".config/git/config": false, ".config/go/env": false,
		".ssh/config": false, ".claude/settings.json": false, ".store/a": false,
	} {
		if got := files.KeepsInScratchHome(file("/home/me/" + name)); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
