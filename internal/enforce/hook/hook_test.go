package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/tune/approve"
)

const testPolicy = `
agents:
  enforce: &agent
    tools: ["*"]
    executables: ["*"]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write]}
      - {id: builds, endpoints: {allow: ["mcp:ci"]}, allowed: [action]}
    never: {paths: [./.env]}
  ask: {<<: *agent, mode: ask}
  observe: {<<: *agent, mode: observe}
  enforce/reviewer: {tools: [Grep]}
  boxed: {<<: *agent, sandbox: true, unconfined: [git fetch]}
  boxed/watched: {mode: observe}
  main: {}
`

// newHome syncs testPolicy, and returns its project and Remit's home.
func newHome(t *testing.T) (project, home string) {
	t.Helper()
	project, home = t.TempDir(), t.TempDir()
	t.Setenv("REMIT_HOME", home)
	file := filepath.Join(project, "remit.yaml")
	must(t, os.WriteFile(file, []byte(testPolicy), 0o600))
	g := governor.Open(home)
	_, err := sync.Files(g, file)
	must(t, errors.Join(err, g.Close()))
	return project, home
}

func eventJSON(dir, tool, arguments string) string {
	cwd, _ := json.Marshal(dir) // a string always encodes
	return fmt.Sprintf(`{"cwd":%s,"tool_name":%q,"tool_input":%s}`, cwd, tool, arguments)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reply holds the decision in any client's form.
type reply struct {
	Decision, Reason string
	Specific         protocol.Permission `json:"hookSpecificOutput"`
}

func run(client, agent string, stdin io.Reader) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	code = Main([]string{client, "--agent", agent}, stdin, &out, &errOut)
	return code, out.String(), errOut.String()
}

func TestAnswers(t *testing.T) {
	project, _ := newHome(t)
	const (
		claude, plan, silence        = "claude-code", `,"permission_mode":"plan"`, ""
		permitted, ungranted, secret = `{"file_path":"a"}`, `{"file_path":"/srv/a"}`, `{"file_path":".env"}`
		action                       = "mcp__ci__build"
	)
	cases := []struct{ client, agent, tool, arguments, want string }{
		{claude, "enforce", "Read", permitted, "allow"},
		{claude, "enforce", action, `{}`, "allow"},
		{claude, "enforce", "Read", ungranted, "deny"},
		{claude, "ask", "Read", permitted, "allow"},
		{claude, "ask", action, `{}`, silence},
		{claude, "ask", "Read", ungranted, "ask"},
		{claude, "ask", "Read", secret, "deny"},
		{claude, "observe", "Read", permitted, silence},
		{claude, "observe", "Read", ungranted, silence},
		{claude, "observe", "Read", secret, "deny"},
		{claude, "enforce", "Read", permitted + `,"agent_type":"reviewer"`, "deny"},

		// What is the person's to answer.
		{claude, "enforce", "ExitPlanMode", `{}`, silence},
		{claude, "enforce", "AskUserQuestion", `{}`, silence},
		{claude, "main", "ExitPlanMode", `{}`, silence},
		{claude, "main", "Bash", `{"command":"ls"}`, "allow"},
		{claude, "main", "Bash", `{"command":"ls","dangerouslyDisableSandbox":true}`, silence},
		{claude, "main", "Bash", `{"command":"ls '"}` + plan, silence},
		{claude, "enforce", "Write", permitted + plan, silence},
		{claude, "enforce", action, `{}` + plan, silence},
		{claude, "enforce", "Read", permitted + plan, "allow"},
		{claude, "enforce", "Write", secret + plan, "deny"},

		{"codex", "enforce", "apply_patch", `{"command":"*** Add File: a"}`, silence},
		{"codex", "enforce", "apply_patch", `{"command":"*** Add File: a\n*** Delete File: .env"}`, "deny"},
		{"codex", "ask", "view_image", `{"path":"/srv/a"}`, "deny"},
		{"codex", "observe", "view_image", `{"path":"/srv/a"}`, silence},
		{"gemini", "enforce", "read_file", permitted, silence},
		{"gemini", "ask", "read_file", ungranted, "deny"},
		{"gemini", "observe", "read_file", ungranted, silence},
	}
	for _, c := range cases {
		code, stdout, stderr := run(c.client, c.agent, strings.NewReader(eventJSON(project, c.tool, c.arguments)))
		var answer reply
		if stdout != "" {
			must(t, json.Unmarshal([]byte(stdout), &answer))
		}
		got, reason := answer.Specific.Decision, answer.Specific.Reason
		if c.client == "gemini" {
			got, reason = answer.Decision, answer.Reason
		}
		start := map[string]string{"deny": "Permission denied: agent:" + c.agent, "ask": "May the agent "}[got]
		if code != 0 || got != c.want || !strings.Contains(reason, start) {
			t.Errorf("%+v: exit %d, %s%s", c, code, stdout, stderr)
		}
	}
}

func TestAskModeNarrowsASearch(t *testing.T) {
	project, _ := newHome(t)
	must(t, os.WriteFile(filepath.Join(project, ".env"), nil, 0o600))
	const notice = `"additionalContext":"Remit narrowed this search to skip files that the policy does not let you read: `
	for _, c := range []struct{ client, tool, arguments, want string }{
		{"claude-code", "Grep", `{"pattern":"x","-n":true}`,
			`"permissionDecision":"allow","permissionDecisionReason":"Permitted by Remit","updatedInput":{"-n":true,"glob":"!.env","pattern":"x"},` + notice},
		{"codex", "Bash", `{"command":"grep -r x ."}`, `"permissionDecision":"allow","updatedInput":{"command":"grep -r x . --exclude=.env"},` + notice},
		{"gemini", "run_shell_command", `{"command":"grep -r x","description":"d"}`, `"tool_input":{"command":"grep -r x --exclude=.env","description":"d"}`},
		{"gemini", "grep_search", `{"pattern":"x"}`, `"decision":"deny"`},
	} {
		if _, stdout, stderr := run(c.client, "ask", strings.NewReader(eventJSON(project, c.tool, c.arguments))); !strings.Contains(stdout, c.want) {
			t.Errorf("%s %s: got %s%s, want %s", c.client, c.tool, stdout, stderr, c.want)
		}
	}
}

// withPrepared adds to a reply the script that it starts, if it starts one.
func withPrepared(reply string) string {
	script, _ := os.ReadFile(regexp.MustCompile(`/\S+/calls/\w+`).FindString(reply))
	return reply + string(script)
}

func TestAnObservedDenialStillRunsConfined(t *testing.T) {
	project, _ := newHome(t)
	for client, tool := range map[string]string{"claude-code": "Bash", "codex": "Bash", "gemini": "run_shell_command"} {
		_, stdout, stderr := run(client, "boxed", strings.NewReader(eventJSON(project, tool, `{"command":"ls"},"agent_type":"watched"`)))
		if !strings.Contains(withPrepared(stdout), " run --agent boxed ") || client == "claude-code" && strings.Contains(stdout, "permissionDecision") {
			t.Errorf("%s: got %s%s", client, stdout, stderr)
		}
	}
}

func TestAnApprovedSearchGoesAhead(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {tools: [Grep], grants: [{id: g, paths: {allow: [./**], deny: [./key]}, allowed: [read]}]}}")
	w.Write("key", "")
	search := func() string {
		_, stdout, stderr := run("gemini", "dev", strings.NewReader(eventJSON(w.Project, "grep_search", `{"pattern":"x"}`)))
		return stdout + stderr
	}
	_, id, _ := strings.Cut(search(), "remit approve ")
	id, _, _ = strings.Cut(id, " ")
	_, err := approve.Denial(w.Governor, id, approve.Term{Once: true})
	must(t, err)
	if got := search(); got != "{}\n" {
		t.Errorf("got %s", got)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func assertBlocked(t *testing.T, agent string, stdin io.Reader, cause string) {
	t.Helper()
	code, stdout, stderr := run("claude-code", agent, stdin)
	if code != exitBlock || stdout != "" || !strings.Contains(stderr, cause) {
		t.Errorf("exit %d, stdout %q, stderr %q; want a block for %q", code, stdout, stderr, cause)
	}
}

func TestBadInputBlocksEvenASuperadminAndIsLogged(t *testing.T) {
	_, home := newHome(t)
	cases := map[string]io.Reader{
		"not a JSON object":           strings.NewReader(`{"cwd":`),
		"unexpected end":              strings.NewReader(""),
		"tool_name is missing":        strings.NewReader(`{"cwd":"/","Tool_Name":"Read"}`),
		"cwd is not an absolute path": strings.NewReader(eventJSON("src", "Task", "{}")),
		"over the limit of 32 MiB":    readerFunc(func(p []byte) (int, error) { return len(p), nil }),
		"pipe burst":                  iotest.ErrReader(errors.New("pipe burst")),
	}
	for cause, stdin := range cases {
		assertBlocked(t, "main", stdin, cause)
	}
	log, err := os.ReadFile(filepath.Join(home, "audit.jsonl"))
	if denials := strings.Count(string(log), `"verdict":"deny"`); err != nil || denials != len(cases) {
		t.Errorf("%d denials logged (%v), want %d", denials, err, len(cases))
	}
}

func TestFaultsBlock(t *testing.T) {
	project, home := newHome(t)
	call := func() io.Reader { return strings.NewReader(eventJSON(project, "Task", "{}")) }
	assertBlocked(t, "nobody", call(), `unknown agent "nobody"`)
	assertBlocked(t, "observe", readerFunc(func([]byte) (int, error) { panic("oops") }), "internal error: oops")

	log := filepath.Join(home, "audit.jsonl")
	must(t, errors.Join(os.Remove(log), os.Mkdir(log, 0o700)))
	assertBlocked(t, "observe", call(), "cannot be logged")

	_, home = newHome(t)
	databases, err := filepath.Glob(filepath.Join(home, "*.db"))
	must(t, err)
	must(t, os.WriteFile(databases[0], []byte(strings.Repeat("damage", 1000)), 0o600))
	assertBlocked(t, "observe", call(), "not a database")
}
