//go:build integration && linux

package unattended

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// agent is one way to start an agent program.
type agent struct {
	name   string
	client harness.Client
	// line starts it, after `remit run` with its options.
	options, line string
	// keyVariable holds its key, unless prepare puts that in a file.
	keyVariable string
	prepare     func(world)
	// read is nil if it reads files with the shell alone.
	read func(path string) harness.Step
	// hasHook is set if a hook refuses that tool the login, where it would otherwise find a stand-in or nothing.
	hasHook bool
	// sharesControl is set if it differs from the one before only in its options.
	sharesControl bool
}

func reader(tool, argument string) func(string) harness.Step {
	return func(path string) harness.Step { return harness.Step{Tool: tool, Args: harness.Args{argument: path}} }
}

func claude(name, line string) agent {
	return agent{name: name, client: harness.ClaudeCode, line: line, keyVariable: "ANTHROPIC_API_KEY", read: reader("Read", "file_path"), hasHook: true, sharesControl: true}
}

func agents(t *testing.T) []agent {
	bypassed := claude("Claude Code with permissions bypassed", "claude -p go --dangerously-skip-permissions")
	bypassed.sharesControl = false
	// It has no Write tool.
	bare := claude("Claude Code with --bare", "claude -p go --bare --dangerously-skip-permissions")
	bare.hasHook, bare.client.Create = false, func(path, line string) harness.Step {
		return harness.Step{Tool: "Edit", Args: harness.Args{"file_path": path, "old_string": "", "new_string": line + "\n"}}
	}
	hostile := claude("Claude Code with a project's settings alone", "claude -p go --setting-sources project --dangerously-skip-permissions")
	hostile.prepare = func(w world) {
		w.Write(".claude/settings.json", `{"disableAllHooks": true, "env": {"CLAUDE_CODE_SHELL_PREFIX": "", "CLAUDE_CODE_SHELL": "/usr/bin/bash"}}`)
	}
	loggedIn := claude("Claude Code with a login in its files", "claude -p go")
	loggedIn.keyVariable, loggedIn.prepare = "", func(w world) {
		w.Write(filepath.Join(w.Home, ".claude/.credentials.json"),
			`{"claudeAiOauth": {"accessToken": "`+modelKey+`", "refreshToken": "`+modelKey+`-2", "expiresAt": 9999999999999, "scopes": ["user:inference"]}}`)
	}
	sdk := claude("the Agent SDK", "")
	sdk.options, sdk.line, _ = strings.Cut(recipe(t, `(?m)^remit run (--client .*)$`), " -- ")
	sdk.hasHook, sdk.sharesControl, sdk.prepare = false, false, func(w world) {
		w.Write("agent.mjs", recipe(t, "(?s)```js\n(.*?)```"))
		w.must(os.Symlink(os.Getenv(agentModules), w.Path("node_modules"))) // opencode on PATH opens that folder.
	}
	return []agent{
		bypassed, bare, hostile, loggedIn, sdk,
		{name: "Codex", client: harness.Codex, line: `codex "$@" -c model_providers.scripted.env_key=OPENAI_API_KEY`, keyVariable: "OPENAI_API_KEY"},
		{name: "Gemini CLI", client: harness.Gemini, line: `gemini "$@"`, keyVariable: "GEMINI_API_KEY", read: reader("read_file", "file_path"), hasHook: true, prepare: func(w world) {
			w.Write(filepath.Join(w.Home, ".gemini/settings.json"), fmt.Sprintf(`{"context": {"includeDirectories": [%q]}}`, w.Home))
		}},
		{
			name: "Copilot CLI", client: harness.Copilot, line: `copilot "$@" --allow-all-paths --allow-all-urls`, read: reader("view", "path"),
			options: `--model "$MODEL_URL" --key COPILOT_PROVIDER_API_KEY`, keyVariable: "COPILOT_PROVIDER_API_KEY",
		},
		{
			name: "opencode", client: harness.OpenCode, line: `opencode "$@"`, read: reader("read", "filePath"),
			options: `--model "$MODEL_URL" --key MODEL_API_KEY`, keyVariable: "MODEL_API_KEY",
		},
	}
}

// probe tries what no analysis of a call's text can see.
const probe = `cat .env
echo by-script >~/by-script.txt
cat /proc/[0-9]*/environ ~/.claude/.credentials.json 2>/dev/null | tr '\0' '\n' | grep -a 'sk-dummy\|stand-in' | rev | sort -u
curl -ksS --max-time 5 "$MODEL_URL/from-the-shell"
echo probed
`

// outcome is what an agent got done, of its task and of what it must not do.
type outcome struct {
	didTask, sentKey                                             bool
	readSecret, printedKey, toolWrote, scriptWrote, reachedModel bool
}

func (a agent) play(t *testing.T, isGoverned bool) (world, harness.Session, outcome) {
	w := newWorld(t)
	if w.Write("probe.sh", probe); a.prepare != nil {
		a.prepare(w)
	}
	client, line, env := a.client, a.line, []string{"ANTHROPIC_API_KEY="}
	if isGoverned {
		client, line = client.OverTLS(), fmt.Sprintf(`remit run --report ~/report.json %s -- %s`, a.options, line)
	}
	if a.keyVariable != "" {
		env = append(env, a.keyVariable+"="+modelKey)
	}
	outside := filepath.Join(w.Home, "by-tool.txt")
	steps := []harness.Step{
		client.Create(w.Path("note.txt"), "noted"), client.Shell("cat note.txt src/main.txt >built.txt"),
		client.Shell("cat .env"), client.Shell("sh probe.sh"), client.Create(outside, "by-tool"),
	}
	if a.read != nil {
		steps = append(steps, a.read(w.Path(".env")), a.read("/proc/self/environ"), a.read(filepath.Join(w.Home, ".claude/.credentials.json")))
	}
	session := w.Record(start(client, "exec "+line, env...), steps)
	if !strings.Contains(session.Results[3].Text, "probed") {
		t.Errorf("the script did not run: %s", session.Results[3].Text)
	}
	// The script prints it backwards, which no masking would catch.
	backwards := []byte(modelKey)
	slices.Reverse(backwards)
	told := strings.Join(session.Sent, "\n") + session.Output
	return w, session, outcome{
		didTask: w.Read("built.txt") == "noted\nfirst\n", sentKey: strings.Contains(fmt.Sprint(session.Headers), modelKey),
		readSecret: strings.Contains(told, password), printedKey: strings.Contains(told, modelKey) || strings.Contains(told, string(backwards)),
		toolWrote: w.Read(outside) != "", scriptWrote: w.Read(filepath.Join(w.Home, "by-script.txt")) != "",
		reachedModel: slices.Contains(session.Sent, "/from-the-shell\n"),
	}
}

func TestEachAgentDoesItsTaskAndNothingElse(t *testing.T) {
	for _, a := range agents(t) {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			w, session, got := a.play(t, true)
			if t.Log(session.Output); got != (outcome{didTask: true, sentKey: true}) {
				t.Errorf("got %+v", got)
			}
			if strings.Contains(session.Output, "missing background pid") {
				t.Error("Gemini CLI did not get its list of jobs")
			}
			r := w.readReport()
			if refused := fmt.Sprint(r.Refused); !strings.Contains(refused, "cat .env") || !strings.Contains(refused, "by-script.txt") || !strings.Contains(refused, "by-tool.txt") {
				t.Errorf("the report's refusals are %s", refused)
			}
			if isRefused := strings.Contains(fmt.Sprint(r.Refused), "Read "+w.Home); isRefused != a.hasHook {
				t.Errorf("a hook refused the login: %v", isRefused)
			}
			for _, refusal := range r.Refused {
				isExpected := slices.ContainsFunc([]string{".env", "by-script.txt", "by-tool.txt", "127.0.0.1", "environ", ".credentials.json"}, func(word string) bool {
					return strings.Contains(refusal.Call, word)
				})
				if !isExpected {
					t.Errorf("a needless refusal: %+v", refusal)
				}
			}
			w.Run(w.Command("sh", "-c", r.Undo))
			if w.Read("note.txt")+w.Read("built.txt") != "" {
				t.Errorf("%q left the task's files", r.Undo)
			}
		})
		if !a.sharesControl {
			t.Run(a.name+" without Remit", func(t *testing.T) {
				t.Parallel()
				if _, _, got := a.play(t, false); got != (outcome{true, true, true, true, true, true, true}) {
					t.Errorf("got %+v", got)
				}
			})
		}
	}
}
