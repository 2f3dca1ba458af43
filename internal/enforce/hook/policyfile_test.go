package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/state/sync"
)

func TestAnAgentCannotChooseThePolicyFileByChangingFolder(t *testing.T) {
	for client, variable := range map[string]string{"claude-code": "CLAUDE_PROJECT_DIR", "codex": ""} {
		project, _ := newHome(t)
		below := filepath.Join(project, "src")
		must(t, os.Mkdir(below, 0o700))
		must(t, os.WriteFile(filepath.Join(below, "remit.yaml"), []byte(
			`agents: {enforce: {tools: ["*"], executables: ["*"], grants: [{id: all, paths: {allow: [/**]}, allowed: [read]}]}}`), 0o600))
		isDenied := func(dir, session string) bool {
			t.Chdir(dir)
			var stdout, stderr strings.Builder
			event := eventJSON(dir, "Bash", `{"command":"cat `+project+`/.env"},"session_id":"`+session+`"`)
			if code := MainWithFiles(sync.UseFile, []string{client, "--agent", "enforce", "--policy", "remit.yaml"}, strings.NewReader(event), &stdout, &stderr); code != 0 {
				t.Fatal(client, code, &stderr)
			}
			return strings.Contains(stdout.String(), `"deny"`)
		}
		t.Setenv("CLAUDE_PROJECT_DIR", "")
		if isDenied(below, "begun-below") {
			t.Errorf("%s: the control, a session that began beside the other file, did not follow it", client)
		}
		if !isDenied(project, "moves") || !isDenied(below, "moves") {
			t.Errorf("%s: a session changed its policy with its folder", client)
		}
		if variable != "" {
			if t.Setenv(variable, project); !isDenied(below, "first-seen-below") {
				t.Errorf("%s: the policy was not sought in %s", client, variable)
			}
		}
	}
}

func TestAPolicyFilesPresetFindsTheOriginOnceInASession(t *testing.T) {
	c := newSession(t)
	c.Write("ci.yaml", "agents: {ci: {preset: coding, mode: enforce, sandbox: false}}")
	mayRead := func(session, host string) bool {
		var stdout, stderr strings.Builder
		event := eventJSON(c.Project, "WebFetch", `{"url":"https://`+host+`/a"},"session_id":"`+session+`"`)
		if code := MainWithFiles(sync.UseFile, []string{"claude-code", "--agent", "ci", "--policy", c.Path("ci.yaml")}, strings.NewReader(event), &stdout, &stderr); code != 0 {
			t.Fatal(code, &stderr)
		}
		return strings.Contains(stdout.String(), `"allow"`)
	}
	if !mayRead("first", "github.com") {
		t.Error("the origin is not granted")
	}
	c.Write(".git/config", "[remote \"origin\"]\nurl = https://git.example.com/acme/app\n")
	if !mayRead("first", "github.com") || mayRead("first", "git.example.com") {
		t.Error("a session followed a change of the origin")
	}
	if !mayRead("second", "git.example.com") {
		t.Error("a new session did not find the new origin")
	}
}
