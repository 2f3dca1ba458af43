//go:build integration && linux

package keys

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

// newPresetWorld is governed by `remit init --global` alone. Its own remit.yaml, which no one has synced, grants more.
func newPresetWorld(t *testing.T, forge, setUp string) forgeWorld {
	t.Helper()
	w := newUnsyncedWorld(t, forgePolicy, forge)
	w.person(setUp)
	w.Remit("init", "--global", "--client", "claude-code")
	return w
}

// inSession runs a line as Claude Code would, with a yes to any prompt. It returns the verdict and then all that was printed.
func (w forgeWorld) inSession(line string) string {
	w.t.Helper()
	event := map[string]any{"session_id": "s", "tool_use_id": rand.Text(), "cwd": w.Project, "tool_name": "Bash", "tool_input": map[string]string{"command": line}}
	send := func(name string) []byte {
		event["hook_event_name"] = name
		hook := w.RemitCommand("hook", "claude-code")
		hook.Stdin = strings.NewReader(string(check(json.Marshal(event))))
		return []byte(w.Run(hook))
	}
	var answer hookAnswer
	check(0, json.Unmarshal(send("PreToolUse"), &answer))
	said := answer.HookSpecificOutput
	verdict := said.PermissionDecision + ": " + said.PermissionDecisionReason + "\n"
	if said.PermissionDecision == "deny" {
		return verdict
	}
	printed, _ := w.Command("bash", "-c", said.UpdatedInput.Command).CombinedOutput()
	send("PostToolUse")
	return verdict + string(printed)
}

// expectInSession takes texts that must be among the verdict and the output, or with "!" must not.
func (w forgeWorld) expectInSession(line string, wants ...string) (output string) {
	w.t.Helper()
	output = w.inSession(line)
	for _, want := range wants {
		if unwanted, isUnwanted := strings.CutPrefix(want, "!"); strings.Contains(output, unwanted) == isUnwanted {
			w.t.Errorf("%s: want %q in:\n%s", line, want, output)
		}
	}
	return output
}

func TestAYesToAPushLastsForItsBranch(t *testing.T) {
	t.Parallel()
	w := newPresetWorld(t, giteaURL, "true")
	// The project's own file would have granted this branch.
	w.expectInSession("git switch -c agent/f && git push -u origin agent/f", "ask: ", "[new branch]")
	w.expectInSession("git commit --allow-empty -m again && git push", "allow: ")
	w.expectOnForge("agent/f", "again")
	w.expectInSession("git tag v1 && git push --tags", "ask: ", "on any branch", "[new tag]")
	w.expectInSession("git switch -c g && git push origin $(git branch --show-current)", "ask: ", "[new branch]")
	w.expectInSession("git push origin :agent/f", "ask: ", "[deleted]")
}

func TestThePresetLendsScriptsALoginForTheOriginAlone(t *testing.T) {
	t.Parallel()
	w := newPresetWorld(t, giteaURL, `git remote remove hub && git remote set-url origin https://github.com/acme/app.git &&
		echo '//api.github.com/:_authToken=${API_KEY}' > .npmrc`)
	w.expectInSession("gh pr create --head f --title T --body B", "ask: ", "/pull/7")
	w.expectInSession("gh pr create --head g --title T --body B", "allow: ", "/pull/7")
	// Until a person sets the project up, whoever made it could have chosen the origin.
	w.expectInSession("curl -s https://api.github.com/repos/acme/app/planted", "Requires authentication", "can lend it with")
	w.person("rm remit.yaml")
	w.Remit("install", "claude-code")
	w.expectInSession("curl -s https://api.github.com/repos/acme/app/planted", "contents of")
	w.expectInSession("curl -s https://api.github.com/repos/acme/other", "Requires authentication")
	if w.hasHeard("/acme/app/planted", apiKey) {
		t.Error("the project's .npmrc chose the key that its origin was sent")
	}
}

func TestOneApprovalPublishesAPackage(t *testing.T) {
	t.Parallel()
	w := newPresetWorld(t, giteaURL, `echo '{"name": "@corp/mine", "version": "1.2.3", "files": []}' > package.json`)
	refusal := w.expectInSession("npm publish", "ask: ", "E403", "--login --allow action")
	approval := regexp.MustCompile(`remit (approve \S+ --once)`).FindStringSubmatch(refusal)
	if approval == nil {
		t.Fatal(refusal)
	}
	w.Remit(strings.Fields(approval[1])...)
	w.expectInSession("npm publish", "+ @corp/mine@1.2.3")
	w.expectInSession("npm view @corp/mine version", "1.2.3\n")
	w.expectInSession("npm version --no-git-tag-version patch && npm publish", "E403")
}
