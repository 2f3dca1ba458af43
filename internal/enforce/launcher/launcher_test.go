package launcher_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/remit/internal/enforce/hook"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/enforce/launcher/prefix"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/text"
)

const devPolicy = `
agents:
  dev:
    mode: ask
    sandbox: true
    templates: [full-access]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./private/**]}, allowed: [read, write, action]}
    never: {paths: [./.env]}
  dev/reader:
    templates: [full-access]
    grants:
      - {id: docs, paths: {allow: [./docs/**]}, allowed: [read]}
  dev/writer:
    templates: [full-access]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write]}
`

// machine is a governed project in which Claude Code has the launcher for its prefix.
type machine struct {
	*governortest.World
	t *testing.T
}

func newMachine(t *testing.T) machine {
	m := machine{governortest.New(t, devPolicy), t}
	m.must(binding.Edit(m.Home(), func(binding.Bindings) binding.Bindings {
		return binding.Bindings{{Client: "claude-code", Project: m.Project, Agent: "dev"}}
	}))
	m.must(prefix.Write("/bin/remit-hook", m.Home(), "claude-code"))
	t.Setenv("CLAUDE_CODE_SHELL_PREFIX", prefix.Path(m.Home(), "claude-code"))
	t.Setenv("CLAUDE_PROJECT_DIR", m.Project)
	t.Chdir(m.Project)
	return m
}

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

type event map[string]any

// hook returns all that the hook prints for an event.
func (m machine) hook(session string, e event) string {
	e["session_id"] = session
	if e["cwd"] == nil {
		e["cwd"] = m.Project
	}
	sent, _ := json.Marshal(e)
	var output strings.Builder
	hook.Main([]string{"claude-code"}, bytes.NewReader(sent), &output, &output)
	return output.String()
}

func shellCall(subagent, command string) event {
	return event{"tool_name": "Bash", "agent_type": subagent, "agent_id": subagent, "tool_input": event{"command": command}}
}

func (m machine) script(command string) string {
	return "source /gone.sh 2>/dev/null || true && eval " + text.ShellWord(command) + " < /dev/null && pwd -P >| " + m.Root + "/cwd"
}

// launch returns what a text would start, given the variables that the client sets.
func (m machine) launch(session, script string, variables ...string) ([]string, error) {
	env := map[string]string{"CLAUDE_CODE_SESSION_ID": session, "SHELL": "/bin/bash", "PATH": os.Getenv("PATH"), "HOME": os.Getenv("HOME")}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return launcher.Plan([]string{prefix.Flag, "claude-code", m.Home(), script}, func(name string) string { return env[name] })
}

func valuesOf(argv []string, flag string) (values []string) {
	for i, word := range argv {
		if word == flag {
			values = append(values, argv[i+1])
		}
	}
	return values
}

func (m machine) logged(command string) (lines []audit.Record) {
	for line, err := range m.Log().Forward(0, audit.Filter{}) {
		if m.must(err); line.Input.Command == command {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestACallIsAnalysedAndLoggedOnceAndOnlyIfItStarts(t *testing.T) {
	m := newMachine(t)
	if reply := m.hook("s", shellCall("", "ls docs")); !strings.Contains(reply, `"allow"`) || strings.Contains(reply, "updatedInput") || m.logged("ls docs") != nil {
		t.Fatalf("the hook said %s, and logged %v", reply, m.logged("ls docs"))
	}
	argv, err := m.launch("s", m.script("ls docs"))
	m.must(err)
	lines := m.logged("ls docs")
	if len(lines) != 1 || lines[0].Sandbox != policy.Confined || !slices.Equal(valuesOf(argv, "--logged-as"), []string{lines[0].ID}) || valuesOf(argv, "--needs-from") == nil {
		t.Errorf("%q starts, and the log has %v", argv, lines)
	}
}

func TestWithNoRecordTheLauncherJudges(t *testing.T) {
	m := newMachine(t)
	for command, want := range map[string]string{"cat .env": "under never", "cat private/a": "remit approve", "ls docs": ""} {
		argv, err := m.launch("s", m.script(command))
		if isRefused := err != nil; isRefused != (want != "") || isRefused && !strings.Contains(err.Error(), want) || !isRefused && argv[1] != "run" {
			t.Errorf("%s: %q, %v", command, argv, err)
		}
		if lines := m.logged(command); len(lines) != 1 {
			t.Errorf("%s has %d lines", command, len(lines))
		}
	}
	// A text of no known form is no way round, and nor is leaving the project.
	t.Chdir(m.Root)
	if argv, err := m.launch("s", "cat "+m.Path(".env"), "AI_AGENT=claude-code_9_agent", "CLAUDE_PROJECT_DIR=/"); err == nil {
		t.Errorf("%q starts", argv)
	}
}

func TestHookAndLauncherStandAsideElsewhere(t *testing.T) {
	m := newMachine(t)
	t.Setenv("CLAUDE_PROJECT_DIR", m.Root)
	t.Chdir(m.Root)
	call := shellCall("", "cat .env")
	call["cwd"] = m.Root
	argv, err := m.launch("s", m.script("cat .env"))
	if reply := m.hook("s", call); reply != "" || err != nil || !slices.Equal(argv, []string{"/bin/bash", "-c", m.script("cat .env")}) || m.logged("cat .env") != nil {
		t.Errorf("the hook said %q, and %q starts: %v", reply, argv, err)
	}
	// A session that enters the project is governed there.
	if reply := m.hook("s", shellCall("", "cat .env")); !strings.Contains(reply, `"deny"`) {
		t.Errorf("the hook said %q", reply)
	}
	m.must(os.Remove(binding.Path(m.Home())))
	if _, err := m.launch("s", m.script("ls")); err == nil || !strings.Contains(m.hook("s", call), "remit install claude-code") {
		t.Errorf("with no list of projects the launcher says %v, and the hook %s", err, m.hook("s", call))
	}
}

func TestAMissingOrOldLauncherBlocksAndNamesTheFix(t *testing.T) {
	m := newMachine(t)
	script := prefix.Path(m.Home(), "claude-code")
	if output, err := exec.Command(script, "true").CombinedOutput(); err == nil || !strings.Contains(string(output), "remit install claude-code") {
		t.Errorf("with its binary gone, the script says %s", output)
	}
	if _, err := launcher.Plan([]string{prefix.Flag, "claude-code", "true"}, os.Getenv); err == nil || !strings.Contains(err.Error(), "remit install") {
		t.Errorf("an old script gets %v", err)
	}
	m.must(os.Remove(script))
	if reply := m.hook("s", shellCall("", "ls")); !strings.Contains(reply, "blocked") || !strings.Contains(reply, "remit install claude-code") {
		t.Errorf("with the script gone, the hook says %s", reply)
	}
}

func TestASessionIsToldOfAnUnsyncedPolicy(t *testing.T) {
	m := newMachine(t)
	if reply := m.hook("s", event{"hook_event_name": "SessionStart"}); reply != "" {
		t.Errorf("got %s", reply)
	}
	m.Write("remit.yaml", devPolicy+"# edited\n")
	if reply := m.hook("s", event{"hook_event_name": "SessionStart"}); strings.Count(reply, "remit permissions sync") != 2 {
		t.Errorf("the person and the model are not both told: %s", reply)
	}
}

func TestWhatTheSettingsStartRunsConfinedOnlyIfTheAgentCanWriteIt(t *testing.T) {
	m := newMachine(t)
	for _, name := range []string{"scripts/lint.sh", "scripts/check.py", ".claude/hooks/guard.sh", "../home/notify.py", "server.js"} {
		m.must(os.Chmod(m.Write(name, ""), 0o755))
	}
	m.Write(".mcp.json", `{"mcpServers": {"own": {"command": "node", "args": ["server.js"]}, "web": {"command": "npx", "args": ["${PACKAGE:-@playwright/mcp}"]}}}`)
	for line, want := range map[string]string{
		`"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh`: "", "python3 ~/notify.py": "", "jq -r .tool_name >> ~/log": "", "notify-send done": "",
		`"$CLAUDE_PROJECT_DIR"/scripts/lint.sh`: "run", "python3 scripts/check.py": "run", "npm run lint": "run", "sh scripts/lint.sh": "run",
		`"$(cat where)"/lint.sh`: "run", "npx @playwright/mcp": "mcp", "node server.js": "mcp run",
	} {
		argv, err := m.launch("s", line, "CLAUDE_PROJECT_DIR="+m.Project)
		m.must(err)
		var got []string
		for _, word := range argv[1:] {
			if word == "mcp" || word == "run" {
				got = append(got, word)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s starts %q, want %q", line, argv, want)
		}
	}
}

func TestADeclinedPromptDoesNotOutlastItsTurn(t *testing.T) {
	const command = "cat private/a"
	m := newMachine(t)
	ask := func(subagent string) {
		t.Helper()
		if reply := m.hook("s", shellCall(subagent, command)); !strings.Contains(reply, `"ask"`) {
			t.Fatalf("the hook said %s", reply)
		}
	}
	nextPrompt := event{"hook_event_name": "UserPromptSubmit"}

	ask("")
	m.hook("s", nextPrompt)
	if argv, err := m.launch("s", m.script(command)); err == nil || !strings.Contains(err.Error(), "remit approve") {
		t.Errorf("a launch that no hook announced starts %q: %v", argv, err)
	}

	for _, subagent := range []string{"reader", "writer"} {
		ask(subagent)
		m.hook("s", event{"hook_event_name": "SubagentStop", "agent_type": subagent, "agent_id": subagent})
	}
	ask("")
	if argv, err := m.launch("s", m.script(command)); err != nil || valuesOf(argv, "--approved") == nil || valuesOf(argv, "--subagent") != nil {
		t.Errorf("after its subagents have stopped, the agent's own call starts %q: %v", argv, err)
	}

	ask("writer")
	m.hook("s", nextPrompt)
	if argv, err := m.launch("s", m.script(command)); err != nil || valuesOf(argv, "--approved") == nil {
		t.Errorf("the approved call of a subagent in the background starts %q: %v", argv, err)
	}
}

func TestADeclinedPromptEndsWithItsBatch(t *testing.T) {
	m := newMachine(t)
	for _, id := range []string{"declined", "open"} {
		call := shellCall("", "cat private/"+id)
		call["tool_use_id"] = id
		m.hook("s", call)
	}
	m.hook("s", event{"hook_event_name": "PostToolBatch", "tool_calls": []event{{"tool_use_id": "declined"}}})
	for id, starts := range map[string]bool{"declined": false, "open": true} {
		if argv, err := m.launch("s", m.script("cat private/"+id)); (err == nil) != starts {
			t.Errorf("the %s call starts %q: %v", id, argv, err)
		}
	}
}

func TestASessionAboveAProjectIsToldThatItIsNotGoverned(t *testing.T) {
	m := newMachine(t)
	for folder, isTold := range map[string]bool{m.Root: true, m.Root + "/home": false, m.Project: false} {
		t.Setenv("CLAUDE_PROJECT_DIR", folder)
		if reply := m.hook("s", event{"hook_event_name": "SessionStart", "cwd": folder}); strings.Contains(reply, "is not governed") != isTold {
			t.Errorf("in %s, the hook said %q", folder, reply)
		}
	}
}

// Calls of the same few commands are announced, declined and launched in any order, some at once.
func TestNoCallGetsAnothersApprovalOrEscapesItsSubagent(t *testing.T) {
	m := newMachine(t)
	type call struct {
		subagent, command string
		isAsked           bool
	}
	var approved, held int
	var mutex sync.Mutex
	for seed := range uint64(25) {
		random, session := rand.New(rand.NewPCG(seed, 13)), fmt.Sprint("s", seed)
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		launch := func(c call) {
			argv, err := m.launch(session, m.script(c.command))
			mutex.Lock()
			defer mutex.Unlock()
			subagents, approvals := valuesOf(argv, "--subagent"), valuesOf(argv, "--approved")
			approved, held = approved+len(approvals), held+len(subagents)
			switch hasRules := c.subagent == "reader" || c.subagent == "writer"; {
			case err != nil:
				// Refusing is always safe. The counts below show that it is not all that happens.
			case hasRules && !slices.Equal(subagents, []string{c.subagent}):
				t.Errorf("seed %d: %+v escaped its subagent: %q", seed, c, argv)
			case approvals != nil && !c.isAsked:
				t.Errorf("seed %d: %+v got an approval: %q", seed, c, argv)
			}
		}
		var announced []call
		for range 16 {
			c := call{subagent: pick("", "", "plain", "reader", pick("reader", "writer")), command: pick("cat docs/a", "cat src/a", "cat private/a")}
			switch random.IntN(6) {
			case 0:
				// The hook sees the skill, and not its script.
				m.hook(session, event{"tool_name": "Skill", "agent_type": c.subagent, "agent_id": c.subagent, "tool_input": event{"skill": "a"}})
				launch(c)
			case 1, 2:
				var launches sync.WaitGroup
				for _, c := range announced {
					launches.Go(func() { launch(c) })
				}
				launches.Wait()
				announced = nil
			default:
				reply := m.hook(session, shellCall(c.subagent, c.command))
				if c.isAsked = strings.Contains(reply, `"ask"`); !c.isAsked || random.IntN(3) > 0 {
					announced = append(announced, c)
				}
			}
		}
	}
	if approved < 10 || held < 10 {
		t.Errorf("only %d approvals and %d subagents reached a launch, too few for the test to show anything", approved, held)
	}
}
