//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestEveryClientObeysThePolicyAndFailsClosed(t *testing.T) {
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			w := harness.NewWorld(t, shop())
			w.Remit("permissions", "init", "agent:dev", "full-access")
			w.Remit("grants", "add", "agent:dev", "--id", "project", "--path", w.Path("**"), "--deny", w.Path("carved-out"), "--allow", "read,write")
			w.Remit("install", client.Name, "--agent", "dev")

			relation := func(verb string) func() {
				return func() { w.Remit("permissions", verb, "agent:dev", "use", "tool:*") }
			}
			// The world's binary is a hard link, so it is removed before another takes its place.
			replaceHook := func(script string) func() {
				return func() {
					program := filepath.Join(w.Bin, "remit-hook")
					err := os.RemoveAll(program)
					if err == nil && script != "" {
						err = os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700)
					}
					if err != nil {
						t.Fatal(err)
					}
				}
			}
			loseStore := func() {
				if err := os.Rename(w.RemitHome, w.RemitHome+" moved"); err != nil {
					t.Fatal(err)
				}
			}
			const broken = "Remit gave no decision"
			create := func(name string) harness.Step { return client.Create(w.Path(name), "made") }
			var logged []string
			play(t, w, client, []expectation{
				{create("permitted"), "permitted"},
				{create("carved-out"), "Permission denied: agent:dev requires write on path:" + w.Path("carved-out")},
				{after(relation("revoke"), create("blocked")), "Permission denied: agent:dev requires use on tool:Write"},
				{after(relation("grant"), create("restored")), "restored"},
				{after(func() { logged = verdicts(t, w); loseStore() }, create("blocked")), `unknown agent "dev"`},
				{after(replaceHook("exit 1"), create("blocked")), broken},
				{after(replaceHook("kill -9 $$"), create("blocked")), broken},
				{after(replaceHook(""), create("blocked")), broken},
			})
			for name, want := range map[string]string{"permitted": "made\n", "restored": "made\n", "carved-out": "", "blocked": ""} {
				if got := w.Read(name); got != want {
					t.Errorf("%s holds %q, want %q", name, got, want)
				}
			}
			if want := []string{"Write allow", "Write deny", "Write deny", "Write allow"}; !slices.Equal(logged, want) {
				t.Errorf("logged %q, want %q", logged, want)
			}
		})
	}
}

func TestTheAgentsCommandsKnowTheirAgent(t *testing.T) {
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			w := harness.NewWorld(t, nil)
			w.Remit("permissions", "grant", "agent:boss", "admin", "system:*")
			w.Remit("install", client.Name, "--agent", "boss")
			play(t, w, client, []expectation{{client.Shell("echo I am $REMIT_AGENT_ID"), "I am boss"}})
		})
	}
}

func TestInstallStaysOutOfGit(t *testing.T) {
	w := harness.NewWorld(t, nil)
	exclusions := w.Read(".git/info/exclude")
	w.Remit("init")
	for _, client := range harness.Clients() {
		w.Remit("install", client.Name, "--agent", "shop")
	}
	if status := w.Run(w.Command("git", "status", "--porcelain")); status != "?? remit.yaml\n" {
		t.Errorf("git status:\n%s", status)
	}
	w.Run(w.Command("git", "add", "--force", ".gemini/settings.json"))
	if output := w.Remit("install", "gemini", "--agent", "shop"); !strings.Contains(output, "git tracks .gemini/settings.json") {
		t.Errorf("no warning about a tracked file:\n%s", output)
	}
	for _, client := range harness.Clients() {
		w.Remit("uninstall", client.Name)
	}
	if left := w.Read(".git/info/exclude"); left != exclusions {
		t.Errorf("uninstalling left these exclusions:\n%s", left)
	}
}

func TestUninstallInOneWorktreeKeepsAnotherOutOfGit(t *testing.T) {
	w := harness.NewWorld(t, nil)
	w.Remit("init")
	w.Run(w.Command("sh", "-ec", "git add .; git -c user.name=t -c user.email=t@example.com commit -qm policy; git worktree add -q ../side"))
	for _, arguments := range [][]string{{"install", "claude-code", "--agent", "shop"}, {"uninstall", "claude-code"}} {
		command := w.RemitCommand(arguments...)
		command.Dir = w.Path("../side")
		w.Run(command)
	}
	if status := w.Run(w.Command("git", "status", "--porcelain")); status != "" {
		t.Errorf("git status:\n%s", status)
	}
}

func TestDoctorFindsSecretsInHistory(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Run(w.Command("git", "remote", "add", "origin", "git@git.example.com:team/shop.git"))
	w.Remit("init")
	w.Remit("check", "--agent", "shop", "--url", "https://git.example.com/team/shop", "--needs", "read")
	if output := w.Remit("doctor"); strings.Contains(output, "history") {
		t.Errorf("before any commit:\n%s", output)
	}
	w.Run(w.Command("sh", "-c", "git add . && git commit -qm one && git rm -q .env && git commit -qm two"))
	if output := w.Remit("doctor"); !strings.Contains(output, "history: .env\n") {
		t.Errorf("after committing and removing .env:\n%s", output)
	}
}
