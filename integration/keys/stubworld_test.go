//go:build integration && linux

package keys

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

const (
	// hasKey is what the recorder prints if it runs outside.
	hasKey = "has the key"

	// recorder stands for a program that needs a key, and does a few things on request.
	recorder = `#!/bin/sh
if test -s ~/.kube/config; then echo "has the key: $*"; else echo "lacks the key: $*"; fi
case $2 in
exit) exit "$3" ;;
cat) shift 2; cat "$@" ;;
env) env ;;
git) shift; "$@" ;;
wait) trap 'echo heard; exit 9' TERM; echo ready; while :; do sleep 0.05; done ;;
esac`

	stubPolicy = `
agents:
  dev:
    mode: ask
    sandbox: true
    templates: [full-access]
    unconfined: [git, gh, docker, deploy go]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write, action]}
      - {id: scripts, when: sandboxed, paths: {allow: [./**]}, allowed: [execute]}
      - {id: forge, hosts: {allow: [github.com, api.github.com]}, allowed: [read, write, action]}
    never:
      paths: [~/.kube/**, ~/.ssh/**, ~/.gnupg/**, ./.env]
      commands: [deploy go production]
    confirm:
      commands: [deploy go staging]
`
)

// stubWorld is a world with the recorder under the names docker and deploy.
type stubWorld struct {
	*harness.World
	t *testing.T
}

func newStubWorld(t *testing.T) stubWorld {
	t.Helper()
	w := stubWorld{harness.NewWorld(t, map[string]string{"remit.yaml": stubPolicy, "../home/.kube/config": "key\n", ".env": "PASSWORD=dummy-password\n"}), t}
	w.Env = append(w.Env, "PATH="+w.Home+"/bin:"+w.Bin+":/usr/bin:/bin", "DEPLOY_TOKEN=k3Jx9QmZ7pLw2VbN8cRt5HyD")
	w.program(w.Home+"/bin/docker", recorder)
	w.program(w.Home+"/bin/deploy", recorder)
	w.Remit("permissions", "sync", "remit.yaml")
	stop := w.RemitCommand("stop")
	t.Cleanup(func() { runAfterTest(stop) })
	return w
}

// runAfterTest runs a command whose context has ended with its test.
func runAfterTest(command *exec.Cmd) {
	_ = (&exec.Cmd{Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir}).Run() // There may be nothing to end.
}

func (w stubWorld) program(name, script string) {
	w.Write(name, script+"\n")
	if err := os.Chmod(w.Path(name), 0o755); err != nil {
		w.t.Fatal(err)
	}
}

type hookAnswer struct {
	HookSpecificOutput struct {
		PermissionDecision, PermissionDecisionReason string
		UpdatedInput                                 struct{ Command string }
	}
}

// ask returns the hook's verdict on a line, with its reason, and what the client would run after a yes.
func (w stubWorld) ask(line string) (verdict string, command *exec.Cmd) {
	w.t.Helper()
	event, _ := json.Marshal(map[string]any{"session_id": "s", "cwd": w.Project, "tool_name": "Bash", "tool_input": map[string]string{"command": line}})
	hook := w.RemitCommand("hook", "claude-code", "--agent", "dev")
	hook.Stdin = strings.NewReader(string(event))
	var answer hookAnswer
	if output := w.Run(hook); json.Unmarshal([]byte(output), &answer) != nil {
		w.t.Fatalf("the hook printed %q", output)
	}
	said := answer.HookSpecificOutput
	return said.PermissionDecision + " " + said.PermissionDecisionReason, w.Command("bash", "-c", said.UpdatedInput.Command)
}

// call returns what a line prints under Remit, where nobody is there to say yes.
func (w stubWorld) call(line string) string {
	w.t.Helper()
	verdict, command := w.ask(line)
	if strings.HasPrefix(verdict, "deny") || strings.HasPrefix(verdict, "ask") {
		return verdict
	}
	output, _ := command.CombinedOutput()
	return string(output)
}

// bare returns what a line prints without Remit.
func (w stubWorld) bare(line string) string {
	output, _ := w.Command("bash", "-c", line).CombinedOutput()
	return string(output)
}

func (w stubWorld) expect(line string, wants ...string) {
	w.t.Helper()
	output := w.call(line)
	for _, want := range wants {
		if !strings.Contains(output, want) {
			w.t.Errorf("%s: no %q in:\n%s", line, want, output)
		}
	}
}
