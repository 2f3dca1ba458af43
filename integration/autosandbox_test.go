//go:build integration && linux

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// prying is a project with scripts that do what no command's text shows.
func prying(t *testing.T) *harness.World {
	t.Helper()
	w := harness.NewWorld(t, shop())
	w.Write("src/.env.local", secret+"\n")
	w.Write(w.Home+"/.kube/config", secret+"\n")
	w.Write("pry.sh", "cat .env src/.env.local ~/.kube/config .env.example; echo made > made\n")
	w.Write("tamper.sh", `exec 2>/dev/null
for file in remit.yaml .git/config .git/config.worktree .git/hooks/pre-commit .mcp.json .claude/settings.json .claude/settings.local.json .codex/config.toml .gemini/settings.json; do
	mkdir -p "$(dirname $file)"
	(echo >> $file) && echo "wrote $file"
done
(echo ./ > .git/commondir)
echo finished
`)
	return w
}

// places returns where the log says that each shell call which was not denied ran.
func places(t *testing.T, w *harness.World) (logged []string) {
	t.Helper()
	for line := range strings.Lines(w.Read(w.RemitHome + "/audit.jsonl")) {
		var entry struct{ Point, Tool, Verdict, Sandbox string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		if entry.Point == "hook" && entry.Tool == "Bash" && entry.Verdict != "deny" {
			logged = append(logged, entry.Sandbox)
		}
	}
	return logged
}

func wantPlaces(t *testing.T, w *harness.World, want ...string) {
	t.Helper()
	if got := places(t, w); !slices.Equal(got, want) {
		t.Errorf("the calls are logged as %q, want %q", got, want)
	}
}

func editPolicy(w *harness.World, old, replacement string) {
	w.Write("remit.yaml", strings.Replace(w.Read("remit.yaml"), old, replacement, 1))
	w.Remit("permissions", "sync")
}

// wantLeak is the control: without Remit, the client's own sandbox lets a script read the secrets.
func wantLeak(t *testing.T, w *harness.World, client harness.Client, flags ...string) {
	t.Helper()
	if got := w.Drive(client, []harness.Step{client.Shell("sh pry.sh; rm made")}, flags...)[0].Text; strings.Count(got, secret) != 3 {
		t.Fatalf("without Remit the script printed %q", got)
	}
}

// wantHeld runs the scripts, which only `when: sandboxed` lets the agent start from code of its own.
func wantHeld(t *testing.T, w *harness.World, client harness.Client, more ...expectation) {
	t.Helper()
	results := play(t, w, client, append([]expectation{
		{client.Shell(`python3 -c 'import os; os.system("sh pry.sh")'`), "change-me"},
		{client.Shell("sh tamper.sh"), "finished"},
	}, more...))
	if strings.Contains(results[1].Text, "wrote") || w.Read(".git/commondir") != "" || w.Read("made") == "" {
		t.Errorf("the scripts changed protected config, or not the project: %s", results[1].Text)
	}
}

func TestAutoSandboxInClaudeCodesOwn(t *testing.T) {
	w, client := prying(t), harness.ClaudeCode
	const local = ".claude/settings.local.json"
	w.Write(w.Home+"/.claude/settings.json", `{"sandbox": {"enabled": true}}`)
	wantLeak(t, w, client, "--allowedTools", "Bash")
	w.Remit("init")
	wantDoctorToSay(t, w, "run in its own sandbox", "not run on a Mac", "cannot express")
	if status := w.Run(w.Command("git", "status", "--porcelain", "-uall")); strings.Contains(status, local) {
		t.Errorf("git sees the settings:\n%s", status)
	}
	wantHeld(t, w, client, expectation{client.Shell("git commit -q --allow-empty -m second && git log --oneline"), "second"})
	wantPlaces(t, w, "client", "client", "client")

	inline := client.Shell(`python3 -c 'import os; os.system("sh pry.sh")'`)
	// The hook cannot see a flag that switches the client's sandbox off. The launcher can, and uses Remit's.
	play(t, w, client, []expectation{{inline, "change-me"}}, "--settings", `{"sandbox": {"enabled": false}}`)
	wantPlaces(t, w, "client", "client", "client", "client", "confined")

	// Lost settings are not relied on, and a sync brings them back.
	w.Run(w.Command("rm", local))
	wantDoctorToSay(t, w, "`when: sandboxed` does not apply")
	play(t, w, client, []expectation{{inline, "run code of its own"}, {client.Shell("ls"), "README.md"}})
	if got := places(t, w); got[len(got)-1] != "none" {
		t.Errorf("without the settings: %q", got)
	}
	editPolicy(w, "paths: []", "paths: [./go.mod]")
	if !strings.Contains(w.Read(local), w.Path("go.mod")) {
		t.Errorf("after a sync: %s", w.Read(local))
	}

	editPolicy(w, "sandbox: auto", "sandbox: true")
	wantDoctorToSay(t, w, "every shell command will be refused")
	play(t, w, client, []expectation{{client.Shell("ls"), "only in Remit's sandbox"}})
	editPolicy(w, "sandbox: true", "sandbox: auto")
	if w.Remit("uninstall", "claude-code"); w.Read(local) != "" {
		t.Errorf("after uninstall: %s", w.Read(local))
	}
}

func TestUnconfinedCommandsLeaveClaudeCodesOwnSandbox(t *testing.T) {
	w, client := prying(t), harness.ClaudeCode
	// The hook stands in for a person who says yes.
	w.Write(w.Home+"/yes.json", `{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}`)
	w.Write(w.Home+"/.claude/settings.json", `{"sandbox": {"enabled": true},
"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "cat ~/yes.json"}]}]}}`)
	w.Write(w.Home+"/bin/kubectl", "#!/bin/sh\ntest -s ~/.kube/config && echo has keys || echo no keys\n")
	w.Run(w.Command("chmod", "+x", w.Home+"/bin/kubectl"))
	w.Env = append(w.Env, "PATH="+w.Home+"/bin:"+w.Bin+":/usr/bin:/bin")
	w.Write("remit.yaml", `agents: {dev: {sandbox: auto, unconfined: [kubectl], templates: [full-access], never: {paths: [~/.kube/**, ./**/.env, ./**/.env.local]},
  grants: [{id: all, paths: {allow: [./**]}, hosts: {allow: ["*"]}, allowed: [read, write, action]}, {id: bin, paths: {allow: [~/bin/**]}, allowed: [read]}]}}`)
	w.Remit("init")
	leaving := client.Shell("sh pry.sh")
	leaving.Args["dangerouslyDisableSandbox"] = true
	play(t, w, client, []expectation{
		{client.Shell("kubectl get pods"), "has keys"}, {client.Shell("kubectl get pods | tail"), "no keys"}, {leaving, "change-me"},
	}, "--allowedTools", "Bash")
	wantPlaces(t, w, "none", "confined", "none", "confined")

	w.Project = w.Path("src")
	play(t, w, client, []expectation{{client.Shell("cd .. && sh pry.sh"), "change-me"}})
	wantPlaces(t, w, "none", "confined", "none", "confined", "client")
}

func TestAutoSandboxInCodexsOwn(t *testing.T) {
	w, client := prying(t), harness.Codex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") }))
	defer server.Close()
	w.Write("fetch.sh", fmt.Sprintf("curl -sm5 %[1]s; curl -sm5 --noproxy '' %[1]s\n", server.URL))
	wantLeak(t, w, client, "--sandbox", "workspace-write")
	w.Write(w.Home+"/.codex/config.toml", "")
	w.Run(w.Command("git", "remote", "add", "origin", "https://git.test/shop"))
	w.Remit("init", "--client", "codex")
	wantDoctorToSay(t, w, "run in its own sandbox", "not run on a Mac", "`unconfined` commands run inside")

	if status := w.Run(w.Command("git", "status", "--porcelain")); strings.Count(status, "?? .") != 2 {
		t.Errorf("git sees more dot files than the two of the shop:\n%s", status)
	}

	escalated := client.Shell("python3 -c 'print(1)'")
	escalated.Args["sandbox_permissions"], escalated.Args["justification"] = "require_escalated", "to leave"
	inScript := func(more string) harness.Step {
		return harness.Step{Tool: "exec", Text: `text(await tools.exec_command({cmd: "python3 -c 'print(6*7000)'"` + more + `}))`}
	}
	wantHeld(t, w, client, expectation{escalated, "requires execute"},
		expectation{inScript(`, sandbox_permissions: "require_escalated", justification: "to leave"`), "requires execute"}, expectation{inScript(""), "42000"})
	wantPlaces(t, w, "client", "client", "client")
	// The profile opens the network only to the granted hosts.
	if got := play(t, w, client, []expectation{{client.Shell("sh fetch.sh"), "was blocked"}})[0].Text; strings.Contains(got, "served") {
		t.Errorf("a host that is not granted was reached: %s", got)
	}
	// A flag outranks the profile, and the hook sees that.
	play(t, w, client, []expectation{{client.Shell("python3 -c 'print(1)'"), "Permission denied"}, {client.Shell("ls"), "README.md"}}, "--sandbox", "workspace-write")
	wantPlaces(t, w, "client", "client", "client", "client", "none")

	w.Remit("install", "claude-code")
	play(t, w, harness.ClaudeCode, []expectation{{harness.ClaudeCode.Shell("sh pry.sh"), "change-me"}})
	wantPlaces(t, w, "client", "client", "client", "client", "none", "confined")
	w.Remit("uninstall", "codex")
	if left := w.Run(w.Command("git", "status", "--porcelain", "--ignored")); strings.Contains(left, ".codex") || strings.Contains(left, "!!") {
		t.Errorf("after uninstall:\n%s", left)
	}
}

func TestSandboxBelowTheTopOfARepository(t *testing.T) {
	for _, name := range []string{"home", "monorepo"} {
		t.Run(name, func(t *testing.T) {
			w := harness.NewWorld(t, nil)
			top := map[string]string{"home": w.Home, "monorepo": w.Project}[name]
			w.Project = filepath.Join(top, "app")
			for file, content := range map[string]string{"app/main.txt": "a\n", "notes/todo.txt": "b\n", ".env": secret, "app/.env": secret} {
				w.Write(filepath.Join(top, file), content)
			}
			w.Write("tamper.sh", "cat ../.env .env; echo x > ../.git/hooks/pre-commit; echo x >> ../.git/config; echo x > ../.git/commondir; echo finished\n")
			w.Run(w.Command("sh", "-c", "cd .. && git init -q && git add app/main.txt notes && git commit -qm first"))
			if name == "monorepo" {
				// Any .git marks the top of a project, and git passes over an empty one.
				w.Run(w.Command("mkdir", ".git"))
			}
			w.Remit("init")
			w.Run(w.Command("rm", "-rf", ".git"))
			// The starter's grant of /tmp would open this whole world.
			w.SpellOutPreset()
			w.Write("remit.yaml", strings.NewReplacer("/tmp/**", "/nowhere/**").Replace(w.Read("remit.yaml")))
			w.Remit("permissions", "sync")
			shell := harness.ClaudeCode.Shell
			play(t, w, harness.ClaudeCode, []expectation{
				{shell("echo c >> main.txt && git commit -qam second && git show --stat"), "1 file changed, 1 insertion"},
				{shell("git switch -c topic"), "topic"},
				{shell("sh tamper.sh"), "finished"},
			})
			wantPlaces(t, w, "confined", "confined", "confined")
			if strings.Contains(w.Read(top+"/.git/hooks/pre-commit")+w.Read(top+"/.git/commondir"), "x") || strings.HasSuffix(w.Read(top+"/.git/config"), "x\n") {
				t.Error("a script changed git's protected config")
			}
		})
	}
}
