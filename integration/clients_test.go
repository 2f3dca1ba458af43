//go:build integration

package integration

import (
	"fmt"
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
				{after(func() { logged = verdicts(t, w); loseStore() }, create("blocked")), "remit install"},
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

// The hook cannot see into a script, so Remit's own command must know who runs it.
func TestTheAgentsScriptsCannotGrantAnything(t *testing.T) {
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			w := harness.NewWorld(t, map[string]string{"remit.yaml": `agents:
  dev:
    tools: [Bash]
    executables: [sh]
    grants: [{id: project, paths: {allow: [./**]}, allowed: [read, write, action, execute]}]
`})
			w.Write("grant.sh", fmt.Sprintf("REMIT_HOME=%q %q permissions grant agent:dev use tool:Read 2>&1 && echo it ran\n", w.RemitHome, w.Bin+"/remit"))
			w.Remit("init", "--client", client.Name)
			play(t, w, client, []expectation{{client.Shell("sh grant.sh"), "agent:dev requires admin"}})
			if output := w.Run(w.Command("sh", "grant.sh")); !strings.Contains(output, "it ran") {
				t.Errorf("run by the person: %s", output)
			}
		})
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
