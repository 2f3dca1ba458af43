//go:build integration && linux

package keys

import (
	"strings"
	"testing"
)

func TestAnUnconfinedProgramLeavesAlone(t *testing.T) {
	w := newStubWorld(t)
	w.Write("probe.sh", "test -s ~/.kube/config || echo the script is inside")
	for line, want := range map[string]string{
		"sh probe.sh && deploy go":                       "the script is inside\nhas the key: go\n",
		"echo piped | deploy go cat | tr a-z A-Z":        "HAS THE KEY: GO CAT\nPIPED\n",
		"for n in 1 2; do deploy go $n; echo; done":      "has the key: go 1\n\nhas the key: go 2\n",
		`echo "[$(deploy go 'a  b' '')]"`:                "[has the key: go a  b ]",
		"timeout 20 nice deploy go exit 7; echo code $?": "code 7",
		"deploy go cat <(echo one) <(echo two)":          "one\ntwo\n",
		"echo 3 | xargs deploy go":                       "has the key: go 3",
		"sh -c 'deploy go; true'":                        "has the key: go",
		`deploy go "v$(cat remit.yaml | wc -l)"`:         "has the key: go v",
		"deploy go; deploy stay":                         "has the key: go\nlacks the key: stay",
		"AWS_PROFILE=test deploy go env | grep AWS_":     "AWS_PROFILE=test",
		"deploy go env | grep -c k3Jx9QmZ7pLw2":          "1\n",
		"deploy go wait > out & until grep -qs ready out; do :; done; kill $!; wait $!; echo $?; cat out": "9\nhas the key: go wait\nready\nheard",
		"remit explain -- cat a | tail -3":                        "read",
		`deploy go git -c 'alias.p=!sh probe.sh' p; echo code $?`: "the script is inside\ncode 0",
		"KUBECONFIG=other deploy go | cat":                        "does not run outside the sandbox with the call's KUBECONFIG",
	} {
		w.expect(line, want)
	}
	if output := w.call("deploy go env | cat"); !strings.Contains(output, "DEPLOY_TOKEN=") || strings.Contains(output, "k3Jx9Qm") {
		t.Errorf("the session's token is not masked:\n%s", output)
	}
	if log := w.Read(w.RemitHome + "/audit.jsonl"); !strings.Contains(log, `"input":{"command":"deploy go 3"}`) || !strings.Contains(log, `"sandbox":"unconfined"`) {
		t.Errorf("the log lacks the run outside:\n%s", log)
	}
}

func TestWhatAnUnconfinedProgramDestroysLateCanBeUndone(t *testing.T) {
	t.Parallel()
	w := newStubWorld(t)
	// The pause is longer than the one after which the broker's journal is settled.
	w.program(w.Home+"/bin/docker", "#!/bin/sh\nsleep 1.3; echo ruined > draft; cat draft")
	w.Write("draft", "unsaved\n")
	w.expect("docker compose up", "ruined")
	if w.Remit("undo"); w.Read("draft") != "unsaved\n" {
		t.Errorf("the file holds %q", w.Read("draft"))
	}
}

func TestAYesReachesAnUnconfinedProgram(t *testing.T) {
	w := newStubWorld(t)
	for _, line := range []string{"deploy go staging | cat", "deploy go staging v$(ls | wc -l)"} {
		verdict, command := w.ask(line)
		if output := w.Run(command); !strings.HasPrefix(verdict, "ask") || !strings.Contains(output, hasKey) {
			t.Errorf("%s: %s\n%s", line, verdict, output)
		}
	}
}

func TestAOneTimeApprovalReachesAProgramThatWasStoppedAtItsStart(t *testing.T) {
	w := newStubWorld(t)
	w.Write("compose.yaml", "services: {a: {privileged: true}}")
	_, fix, _ := strings.Cut(w.call("docker compose up"), "through with: remit ")
	w.Remit(strings.Fields(fix)[:3]...)
	w.expect("docker compose up", hasKey)
	w.expect("docker compose up", "privileged can give a container the machine")
}

func TestGitAndGhRunInsideAsCallsOfTheirOwn(t *testing.T) {
	w := newStubWorld(t)
	w.program(w.Home+"/bin/gh", recorder)
	w.Run(w.Command("sh", "-ec", "git commit -q --allow-empty -m first; git init -q --bare far.git; git remote add origin ./far.git"))
	w.expect("gh pr list | cat", "lacks the key: pr list")
	w.expect("gh pr cat <(echo body) | tr a-z A-Z", "BODY")
	w.expect("git remote -v", "./far.git (push)")
	w.expect("gh pr git log --oneline | cat", " first")
	w.expect("echo a > a && git add a && git commit -qm second && git push -u origin HEAD:side 2>&1 | tail -3", "[new branch]", "set up to track")
	w.expect("true; git fetch origin absent; echo code $?", "code 128")
	if changes := w.Remit("changes"); !strings.Contains(changes, "far.git") {
		t.Errorf("the push is not among the changes:\n%s", changes)
	}
}
