package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/policy"
)

func TestGitsLoanIsForTheRemotesOfItsCommand(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range map[string]string{
		".git/HEAD": "ref: refs/heads/main\n", ".git/objects/x": "", ".git/refs/x": "", "src/x": "",
		".git/config": `[remote "origin"]
url = forge:app
[remote "fork"]
url = https://forge.test/me/app
[url "git@forge.test:acme/"]
insteadOf = forge:
[submodule "set-up"]
url = forge:set-up
[alias]
up = push fork`,
		".gitmodules": "[submodule \"set-up\"]\npath = a\nurl = forge:elsewhere\n[submodule \"listed\"]\npath = b\nurl = ../listed",
	} {
		if name = filepath.Join(root, name); err == nil && os.MkdirAll(filepath.Dir(name), 0o700) == nil {
			err = os.WriteFile(name, []byte(content), 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	const origin, fork, setUp = "git@forge.test:acme/app", "https://forge.test/me/app", "git@forge.test:acme/set-up"
	c := &runningCall{policy: policy.New(policy.Sources{}, policy.Protection{}), call: Call{Env: []string{"HOME=" + root, "GIT_CONFIG_NOSYSTEM=1"}}}
	for line, want := range map[string]string{
		"git push": origin, "git push fork main": fork, "git up": fork, "git clone " + fork: fork,
		"git -C src fetch": origin + " " + setUp, "git push --recurse-submodules=on-demand": origin + " " + setUp,
		"git submodule update --init": "git@forge.test:acme/listed " + setUp, "git lfs pull": origin + " " + fork,
		"git status": "", "git remote -v": "",
	} {
		run := c.newProgramRun(&stubRun{Request: stub.Request{Args: strings.Fields(line)}, dir: root})
		var got []string
		if l := run.loanFor(run.needsOf(run.args())); l != nil {
			got = l.Remotes
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", line, got, want)
		}
	}
}
