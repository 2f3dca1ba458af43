package governor_test

import (
	"os"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
)

func TestUnconfinedCommandsCarryNothingOut(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {sandbox: true, templates: [full-access], unconfined: [git push, git ls-remote, gh],
		grants: [{id: all, paths: {allow: [/**]}, hosts: {allow: ["*"]}, allowed: [read, write, action, execute]}]}}`)
	t.Setenv("INHERITED", "1")
	for _, name := range []string{"gh", ".git/HEAD", "src/main.go"} {
		w.Write(name, "")
	}
	check := func(command string) (governor.Ruling, error) {
		return w.Check(governor.Request{
			Getenv: os.Getenv, Agent: "dev", CanConfine: true, Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}},
		})
	}
	for want, commands := range map[policy.Place][]string{
		policy.Unconfined: {
			"gh pr view 7", "cd . && gh pr list 2>&1; gh issue list", "gh pr create --body \"$(cat <<'EOF'\nText\nEOF\n)\"", "remit check -- ls",
			"cd src && git push https://example.com/a main", "GH_REPO=a/b NO_COLOR=1 GH_PAGER=cat gh pr list", `TITLE=Fix; gh pr create -t "$TITLE"`,
		},
		policy.Confined: {
			"ls", "cat", "git status", "gh pr list && make", "gh pr list | sh", "gh pr view $(python3 x.py)", "./gh pr list",
			"gh pr list; /usr/bin/gh pr list", "command -p gh pr list", "/var/cache/remit check -- ls", "unset PATH; gh pr list", "hash -p ./gh gh; gh pr list",
			"PATH=. gh pr list", "GIT_SSH_COMMAND=./evil git push", "git -c core.sshCommand=./evil push", "git $ANY",
			"gh pr list; cat notes", "f() { make; }; trap f EXIT; gh pr list", "remit run --agent dev -- ls",
			"source ./gh; gh pr list", ". ./gh && gh pr list", "PYTHONPATH=. gh pr list", "gh pr list; export KRB5_CONFIG=x; gh pr list",
			"set -a; KUBECONFIG=x; gh pr list", "env AWS_PAGER=./gh gh pr list", "INHERITED=x; gh pr list", "XDG_STATE_HOME=. remit check -- ls",
		},
	} {
		for _, command := range commands {
			ruling, err := check(command)
			if err != nil || ruling.Sandbox != want {
				t.Errorf("%s: %q, %v; want %s", command, ruling.Sandbox, err, want)
			}
		}
	}
	for command, want := range map[string]string{
		"make": "", "gh pr list | tail": "also runs `tail`", "/usr/bin/gh pr list": "names `gh` by its path", "PYTHONUSER=x gh pr list": "sets PYTHONUSER",
		"git -c core.sshCommand=./evil push": "needs execute for `core.sshCommand=./evil`",
	} {
		if ruling, err := check(command); err != nil || ruling.Obstacle != want {
			t.Errorf("%s: held back because it %q, %v; want %q", command, ruling.Obstacle, err, want)
		}
	}
}
