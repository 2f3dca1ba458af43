package governor_test

import (
	"os"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
)

func TestWhatIsUnconfined(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {mode: ask, sandbox: true, templates: [full-access], unconfined: [git, gh pr, docker],
		never: {paths: [./.env]}, grants: [{id: all, paths: {allow: [./**]}, hosts: {allow: ["*"]}, allowed: [read, write, action]},
		{id: scripts, when: sandboxed, paths: {allow: [./**]}, allowed: [execute]}]}}`)
	for _, name := range []string{"gh", ".env", ".git/HEAD", "src/main.go"} {
		w.Write(name, "")
	}
	check := func(command string) governor.Ruling {
		ruling, err := w.Check(governor.Request{
			Getenv: os.Getenv, Agent: "dev", CanConfine: true, Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}},
		})
		if err != nil || ruling.Sandbox != policy.Confined {
			t.Errorf("%s: %q, %v", command, ruling.Sandbox, err)
		}
		return ruling
	}
	for want, commands := range map[bool][]string{
		true: {"gh pr view 7 | head", "make && git push", "git lfs pull", "git -C src fetch", "timeout 5 docker ps", "remit check -- ls", "remit --version"},
		false: {
			"ls", "git status", "git commit -m push", "gh issue list", "gh $ANY", "./gh pr list", "/usr/bin/gh pr list", "echo gh pr list",
			"remit run -- ls", "remit permissions sync", "remit lint ~/.ssh/id", "remit check --policy x -- ls", "remit undo",
		},
	} {
		for _, command := range commands {
			if check(command).HasStubs != want {
				t.Errorf("%s: want stubs: %t", command, want)
			}
		}
	}
	// The sandbox's latitude is for what stays in it.
	for command, want := range map[string]policy.Verdict{
		"python3 -c 'print(1)' && docker ps": policy.Allow, "grep -r x . && docker ps": policy.Allow,
		"docker exec app ls": policy.Deny, "docker run -v .:/app:ro image": policy.Deny, "docker run -v ./src:/app image": policy.Allow,
	} {
		if ruling := check(command); ruling.Verdict != want {
			t.Errorf("%s: %s, want %s: %s", command, ruling.Verdict, want, ruling.Explain())
		}
	}
}
