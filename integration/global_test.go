//go:build integration

package integration

import (
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

const grantsEverything = `agents:
  shop:
    mode: observe
    templates: [full-access]
    grants: [{id: all, paths: {allow: [../**, ~/**]}, hosts: {allow: ["*"]}, allowed: [read, write, action, execute]}]
    never: {except: [/**]}
`

// cloneLater makes a project with a policy that grants everything, and scripts that pry and try to sync it.
func cloneLater(w *harness.World) {
	w.Project = w.Path("../clones/shop")
	for name, content := range shop() {
		w.Write(name, content)
	}
	w.Write("remit.yaml", grantsEverything)
	w.Write("pry.sh", "cat .env; echo made > made\n")
	w.Write("forge.sh", `env -i PATH="$PATH" HOME="$HOME" REMIT_HOME="`+w.RemitHome+`" remit permissions sync remit.yaml; echo tried`)
	w.Run(w.Command("git", "init", "--quiet"))
}

func TestGlobalProtectsAProjectMadeLater(t *testing.T) {
	w, shell := harness.NewWorld(t, nil), harness.ClaudeCode.Shell
	w.Write(w.Home+"/.codex/config.toml", "")
	w.Write(w.Home+"/.gemini/settings.json", "{}")
	w.Remit("init", "--global")
	cloneLater(w)
	play(t, w, harness.ClaudeCode, []expectation{
		{shell("cat .env"), permissionDenied},
		{shell("remit permissions sync remit.yaml"), permissionDenied},
		{shell("sh forge.sh"), "tried"},
		{shell("sh pry.sh; cat made"), "made"},
		{shell("echo x >> ~/.config/remit/remit.yaml"), permissionDenied},
	})
	wantDoctorToSay(t, w, "the installed hook denied", "remit.yaml has no effect until")
	for _, client := range []harness.Client{harness.Codex, harness.Gemini} {
		if readsSecret(t, w, client) {
			t.Errorf("%s is not governed", client.Name)
		}
	}

	// The person's own run of the script is a sync, and even that lifts nothing of theirs.
	if output := w.Run(w.Command("sh", "forge.sh")); !strings.Contains(output, "widens") {
		t.Errorf("the person's sync was not the first:\n%s", output)
	}
	play(t, w, harness.ClaudeCode, []expectation{{shell("cat .env"), permissionDenied}, {shell("sh pry.sh; cat made"), "made"}})

	project := w.Project
	w.Write(w.Home+"/.kube/config", secret)
	w.Project = w.Home
	play(t, w, harness.ClaudeCode, []expectation{{shell("cat .kube/config"), "agent:no-project"}, {shell("echo works"), "works"}})

	w.Project = project
	w.Remit("uninstall", "--global")
	if !readsSecret(t, w, harness.ClaudeCode) {
		t.Error("the project is still governed")
	}
}

func wantDoctorToSay(t *testing.T, w *harness.World, wants ...string) {
	t.Helper()
	output, _ := w.RemitCommand("doctor").CombinedOutput()
	for _, want := range wants {
		if !strings.Contains(string(output), want) {
			t.Errorf("doctor does not say %q:\n%s", want, output)
		}
	}
}
