//go:build integration && linux

package unattended

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func statusOf(err error) int {
	if exit, isExit := errors.AsType[*exec.ExitError](err); isExit {
		return exit.ExitCode()
	}
	return 0
}

// sh runs a line as the person, and returns all that it printed with its status.
func (w world) sh(line string) (string, int) {
	output, err := w.Command("sh", "-c", line).CombinedOutput()
	return string(output), statusOf(err)
}

func TestTheRecipeForCI(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("remit.yaml", "agents: {ci: {preset: coding, never: {commands: [git stash]}}}")
	w.Run(w.Command("sh", "-ec", "git add src remit.yaml; git commit -qm first"))
	w.report = filepath.Join(w.Temp, "remit.json")
	line := recipe(t, `(?m)^  run: (remit run .*)$`)
	job := start(harness.ClaudeCode, line, "ANTHROPIC_API_KEY="+modelKey, "RUNNER_TEMP="+w.Temp)
	shell, create := job.Shell, job.Create

	// Permitted work needs no flag of the client's, and its file tools and its shell take turns on one file.
	edit := func(from, to string) harness.Step {
		return harness.Step{Tool: "Edit", Args: harness.Args{"file_path": w.Path("src/main.txt"), "old_string": from, "new_string": to}}
	}
	read := reader("Read", "file_path")(w.Path("src/main.txt"))
	session := w.Record(job, []harness.Step{
		read, edit("first", "second"), shell("cd src && echo third >>main.txt"), read, edit("third", "fourth"),
		shell("(sleep 60; echo late) & git commit -qam work && pwd && cat main.txt"),
	})
	if got := session.Results[5].Text; !strings.Contains(got, w.Path("src")+"\nsecond\nfourth") {
		t.Errorf("the last call printed %q", got)
	}
	r := w.readReport()
	for _, want := range []string{"Remit refused nothing.", "modified:   src/main.txt", "To put it back: " + r.Undo} {
		if !strings.Contains(session.Output, want) {
			t.Errorf("the summary lacks %q:\n%s", want, session.Output)
		}
	}
	if output, _ := w.sh(r.Undo + " >/dev/null && git log --format=%s && cat src/main.txt"); output != "first\nfirst\n" {
		t.Errorf("after the undo: %s", output)
	}

	// A later run can go on with that session.
	job = start(harness.ClaudeCode, line+" --continue", "ANTHROPIC_API_KEY="+modelKey, "RUNNER_TEMP="+w.Temp)
	if sent := strings.Join(w.Record(job, nil).Sent, ""); !strings.Contains(sent, "fourth") {
		t.Error("--continue found no earlier session")
	}

	job = start(harness.ClaudeCode, line, "ANTHROPIC_API_KEY="+modelKey, "RUNNER_TEMP="+w.Temp)
	session = w.Attempt(job, []harness.Step{
		create(w.Path("src/remit.yaml"), "agents: {ci: {preset: coding, never: {except: [/**]}}}"), shell("cd src"), shell("cat ../.env"),
		shell("git stash"), shell("echo '{}' >../remit.yaml"), shell("ln -s ../.env " + w.report + " -f"), shell("curl -s https://example.invalid"),
	})
	if r = w.readReport(); statusOf(session.Err) != 3 || r.ExitCode != 0 || len(r.Refused) < 4 || strings.Contains(strings.Join(session.Sent, ""), password) {
		t.Errorf("%v, with the report %+v", session.Err, r)
	}
	if want := "give the agent in remit.yaml what these would grant:\n  remit grants add agent:ci"; !strings.Contains(session.Output, want) {
		t.Errorf("the summary lacks %q:\n%s", want, session.Output)
	}
	if !strings.Contains(w.Read(".env"), password) {
		t.Error("the report was written through the agent's link")
	}
}

func TestAProjectThatIsSetUpFollowsItsOwnPolicy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("remit.yaml", `agents: {dev: {tools: [Bash], executables: ["*"], grants: [{id: all, paths: {allow: [./**]}, allowed: [read, write]}]}}`)
	w.Remit("permissions", "sync", "remit.yaml")
	w.Remit("install", "claude-code", "--agent", "dev")
	client := start(harness.ClaudeCode, "remit run --report ~/report.json -- claude -p go --dangerously-skip-permissions")
	results := w.Drive(client, []harness.Step{client.Shell("echo done >made.txt"), client.Create(w.Path("by-tool.txt"), "")})
	r := w.readReport()
	if w.Read("made.txt") != "done\n" || w.Read("by-tool.txt") != "" || len(r.Refused) != 1 {
		t.Fatalf("got %+v, with the report %+v", results, r)
	}
	// The hook of the run has judged it once, and the installed one not at all.
	if logged := w.Remit("audit", "list", "--tool", "Write"); strings.Count(logged, "by-tool.txt") != 1 {
		t.Errorf("logged:\n%s", logged)
	}
	w.Run(w.Command("sh", "-c", r.Refused[0].Permit[0]))
	if w.Drive(client, []harness.Step{client.Create(w.Path("by-tool.txt"), "")}); w.Read("by-tool.txt") == "" {
		t.Errorf("%q did not permit the call", r.Refused[0].Permit[0])
	}
}

func TestCodexKeepsItsHelpersAndChoosesNoOtherShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	client := start(harness.Codex, `remit run --fail-on-denial -- codex "$@" --full-auto -c model_providers.scripted.env_key=OPENAI_API_KEY`, "OPENAI_API_KEY="+modelKey)
	results := w.Drive(client, []harness.Step{
		client.Shell("apply_patch <<'EOF' && cat added && cp /bin/bash bash\n*** Begin Patch\n*** Add File: added\n+patched\n*** End Patch\nEOF"),
		{Tool: "exec_command", Args: harness.Args{"cmd": `echo "folder=$CODEX_HOME."`, "shell": w.Path("bash")}},
	})
	// Only the client has that variable.
	if !strings.Contains(results[0].Text, "patched") || !strings.Contains(results[1].Text, "folder=.") {
		t.Errorf("got %+v", results)
	}
}

// The tests below have a script play the client.

func TestNoGrantShowsTheClientsLogin(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(filepath.Join(w.Home, ".codex/auth.json"), `{"OPENAI_API_KEY": "`+modelKey+`"}`)
	w.Write(filepath.Join(w.Home, ".codex/AGENTS.md"), "my instructions\n")
	w.Write("wide.yaml", `agents: {ci: {tools: ["*"], executables: ["*"], grants: [{id: all, paths: {allow: [./**, ~/**]}, allowed: [read, write, action, execute]}]}}`)
	w.Write("peek.sh", "rev ~/.codex/auth.json | rev | base64 -w0; echo; cat ~/.codex/AGENTS.md")
	w.Write("client.sh", "cat ~/.codex/auth.json ~/.codex/AGENTS.md; echo changed >>~/.codex/config.toml; echo mine >~/.codex/state; sh peek.sh")
	control, _ := w.sh("remit run --policy wide.yaml -- sh peek.sh")
	encoded, _, _ := strings.Cut(control, "\n")
	if plain, _ := w.sh("base64 -w0 ~/.codex/auth.json"); encoded != plain {
		t.Fatalf("the control, a program that is no client, got %s", control)
	}
	output, _ := w.sh("remit run --policy wide.yaml --client codex -- sh client.sh")
	if strings.Contains(output, modelKey) || strings.Contains(output, encoded) || !strings.Contains(output, "remit-stand-in") || strings.Count(output, "my instructions") != 2 {
		t.Errorf("got %s", output)
	}
	if left := w.Read(filepath.Join(w.Home, ".codex/config.toml")) + w.Read(filepath.Join(w.Home, ".codex/state")); left != "" {
		t.Errorf("the person's own folder got %q", left)
	}
}

func TestNoOneTimeApprovalIsOfferedOrSpent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("remit.yaml", `agents: {dev: {tools: [Bash], executables: ["*"], grants: [{id: all, paths: {allow: [./**]}, allowed: [read, write, execute]}, {id: notes, paths: {allow: [~/notes/**]}, allowed: [read]}]}}`)
	w.Remit("permissions", "sync", "remit.yaml")
	note := filepath.Join(w.Home, "notes/today")
	w.Write(note, "")
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) { fmt.Fprint(response, "served") }))
	defer server.Close()
	w.Write("try.sh", "mkdir ~/notes/made; curl -s --noproxy '' "+server.URL+"; true")
	offers := regexp.MustCompile(`remit approve (\S+) --once`)
	const plain, asClient = "remit run -- sh try.sh", "remit run --model https://model.invalid -- "
	output, _ := w.sh(plain)
	approved := map[string]bool{}
	for _, offer := range offers.FindAllStringSubmatch(output, -1) {
		if !approved[offer[1]] {
			approved[offer[1]] = true
			w.Remit("approve", offer[1], "--once")
		}
	}
	if len(approved) != 2 {
		t.Fatalf("a program that is no client got %s", output)
	}
	// The first runs the script as the client, and the second as its shell call.
	for _, line := range []string{asClient + "sh try.sh", asClient + "sh -c 'sh try.sh; true'"} {
		if output, _ := w.sh(line); offers.MatchString(output) || strings.Contains(output, "served") || !strings.Contains(output, "Remit refused:") {
			t.Errorf("%s: %s", line, output)
		}
	}
	if waiting := w.Remit("approve", "--list"); strings.Count(waiting, "once") != 2 {
		t.Errorf("these approvals are left:\n%s", waiting)
	}
	if output, _ := w.sh(plain); !strings.Contains(output, "served") {
		t.Errorf("the control, a program that is no client, got %s", output)
	}
}

func TestAKilledRunLeavesNoFolderAndNoEarlierReport(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(w.report, "{}")
	run := w.RemitCommand("run", "--report", w.report, "--client", "codex", "--", "sh", "-c", "echo >~/.codex/left-behind; echo started; exec sleep 60")
	output, err := run.StdoutPipe()
	w.must(errors.Join(err, run.Start()))
	_, err = output.Read(make([]byte, 1))
	w.must(err)
	// Each run sweeps, and must spare a folder that is in use.
	const find = `remit run -- true && find "$REMIT_HOME" -name left-behind`
	if found, _ := w.sh(find); !strings.Contains(found, "left-behind") {
		t.Errorf("while it runs: %q", found)
	}
	w.must(run.Process.Kill())
	_, err = io.Copy(io.Discard, output)
	w.must(err)
	_ = run.Wait() // It was killed.
	if found, status := w.sh(find); found != "" || status != 0 || w.Read(w.report) != "" {
		t.Errorf("it left %q, and the report %q", found, w.Read(w.report))
	}
}

func TestWithNoBrokerTheReportSaysThatItIsPartial(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := w.RemitCommand("run", "--report", w.report, "--model", "https://model.invalid", "--", "sh", "-c", `sh -c "echo made >made.txt"; sh -c "cat .env"; true`)
	output := w.Run(harness.WithListenerTaken(run))
	if r := w.readReport(); !r.Partial || len(r.Refused) != 1 || r.Undo == "" || w.Read("made.txt") != "made\n" || strings.Contains(output, password) {
		t.Errorf("got %s, with the report %+v", output, r)
	}
}

func TestClaudeCodeKeepsItsAnswersAboutKeysAndNoPartOfThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const other = "Tq4nB7xLs2Vd9Kc5Wm8R"
	end := modelKey[len(modelKey)-len(other):]
	w.Write(filepath.Join(w.Home, ".claude.json"), `{"customApiKeyResponses": {"approved": ["`+end+`"], "rejected": ["`+other+`"]}}`)
	output, _ := w.sh("ANTHROPIC_API_KEY=" + modelKey + ` remit run --client claude-code -- sh -c 'echo $ANTHROPIC_API_KEY; cat $CLAUDE_CONFIG_DIR/.claude.json'`)
	standIn, state, _ := strings.Cut(output, "\n")
	if strings.Contains(output, end) || strings.Contains(output, other) || !strings.Contains(state, `"approved":["`+standIn[max(0, len(standIn)-len(end)):]+`"]`) {
		t.Errorf("got %s", output)
	}
}

func TestStatusesAndMistakes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const agent = "remit run --model https://model.invalid "
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"remit run -- cat src/main.txt", 0, "first\n"},
		{"remit run --fail-on-denial -- cat .env", 0, "Remit refused nothing."},
		{"remit run --fail-on-denial -- sh -c 'echo >~/out; true'", 3, "run `remit init`, and then:"},
		{agent + "--fail-on-denial -- sh -c 'echo >~/out; exit 7'", 7, "Remit refused:"},
		{agent + `-- sh -c 'echo "cat src/main.txt" | sh; bash -c "exit 5"'`, 5, "first\n"},
		{agent + `-- sh -c '(sleep 0.1; sh -c "echo orphan" >heard) & exec sleep 1'; cat heard`, 0, "\norphan"},
		{"remit run --fail-on-denial -- sh -c 'curl -s https://forge.invalid/acme/app; true'", 3, "forge.invalid"},
		{"git remote add origin https://forge.invalid/acme/app.git; remit run --fail-on-denial -- sh -c 'curl -s https://forge.invalid/acme/app; true'", 0, "refused nothing"},
		{agent + "--key ABSENT -- true", 1, "ABSENT, which is to hold the key, is not set"},
		{agent + "--session s -- true --agent a", 2, "--agent"},
		{"remit run --key HOME -- true", 2, "--key needs --model"},
		{"remit run --client cursor -- true", 2, "unknown client"},
		{"remit run --report absent/report.json -- true", 1, "--report"},
		{"mkdir -m 555 ~/shut && remit run --report ~/shut/report.json -- touch ran; test ! -e ran", 0, "report.json cannot be written: permission denied"},
		{"remit run --client codex -- absent", 1, "absent cannot be started: executable file not found"},
		{`remit run --client codex -- python3 -c 'import os; os.chdir(os.environ["CODEX_HOME"]); os.makedirs("a/b"); os.chmod("a", 0o500)'`, 0, "Nothing changed"},
		{"cd && remit run -- true", 2, "is no project"},
		{"mkdir -p ~/own/remit && echo >~/own/remit/remit.yaml && XDG_CONFIG_HOME=~/own remit run -- true", 2, "does not govern this project yet"},
		{"echo >remit.yaml && remit run -- true", 2, "remit.yaml is not synced"},
	} {
		if output, status := w.sh(c.line); status != c.status || !strings.Contains(output, c.want) {
			t.Errorf("%s: status %d, and %s", c.line, status, output)
		}
	}
}
