//go:build integration && linux

package keys

import (
	"os"
	"strings"
	"testing"
)

// earlierStarter has the rules that bear on signing from the policy that the first release's `init` wrote.
const earlierStarter = `
agents:
  dev:
    mode: ask
    toolgroups: [read-only, write, execute, plan, teams, navigate]
    executables: ["*"]
    sandbox: true
    unconfined: [git push, git pull, git fetch, git ls-remote, gh, docker]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write, action]}
      - {id: temporary, paths: {allow: [/tmp/**]}, allowed: [read, write]}
      - {id: scripts, when: sandboxed, paths: {allow: [./**, /tmp/**]}, allowed: [action, execute]}
      - {id: toolchain, when: sandboxed, paths: {allow: [~/.gitconfig, ~/.config/git/**]}, allowed: [read]}
    never:
      paths: [./**/.env, "./**/*.{pem,key,p12,pfx,nk,creds}", /proc/**/environ, ~/.ssh/**, ~/.gnupg/**]
`

const (
	withSSHKey = `mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -C '' -f ~/.ssh/signing; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/other
		echo "test@example.com $(cat ~/.ssh/signing.pub)" > ~/.ssh/allowed_signers
		git config --global gpg.format ssh; git config --global user.signingkey '~/.ssh/signing.pub'
		git config --global gpg.ssh.allowedSignersFile '~/.ssh/allowed_signers'; git config --global commit.gpgsign true`
	withGPGKey = `for user in 'test <test@example.com>' 'other <other@example.com>'; do gpg -q --batch --passphrase '' --quick-generate-key "$user" ed25519; done
		git config --global commit.gpgsign true`
)

// withKeys runs a script of the user's that makes keys, and ends the agents that hold them with the test.
func (w stubWorld) withKeys(script string) {
	// An agent's socket needs a short path.
	short, err := os.MkdirTemp("", "")
	if err != nil {
		w.t.Fatal(err)
	}
	w.Env = append(w.Env, "GNUPGHOME="+short, "SSH_AUTH_SOCK="+short+"/ssh")
	stop := w.Command("sh", "-c", `gpgconf --kill all; test ! -e ~/agent || { . ~/agent; kill $SSH_AGENT_PID; }; rm -r "$GNUPGHOME"`)
	w.t.Cleanup(func() { runAfterTest(stop) })
	w.Run(w.Command("bash", "-ec", script))
}

func TestGitSignsAndVerifies(t *testing.T) {
	const agent = "\nssh-agent -a $SSH_AUTH_SOCK > ~/agent; ssh-add -q ~/.ssh/signing; rm ~/.ssh/signing\n"
	for name, c := range map[string]struct{ keys, signer string }{
		"gpg, by the committer": {withGPGKey, "gpg, with the key test <test@example.com>"},
		"gpg, by the project's key and a program of the user's": {withGPGKey + `
			git config user.signingkey other@example.com; git config --global gpg.program ~/bin/own-gpg
			printf '#!/bin/sh\nexec gpg "$@"' > ~/bin/own-gpg; chmod +x ~/bin/own-gpg`, "own-gpg, with the key other@example.com"},
		"ssh, from a file":   {withSSHKey, "ssh-keygen, with the key ~/.ssh/signing.pub"},
		"ssh, from an agent": {withSSHKey + agent + `git config --global user.signingkey "key::$(cat ~/.ssh/signing.pub)"`, "with the key key::ssh-ed25519"},
		"ssh, by a command": {
			withSSHKey + agent + "git config --global --unset user.signingkey; git config --global gpg.ssh.defaultKeyCommand 'ssh-add -L'", "`ssh-add -L` gives",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newStubWorld(t)
			w.withKeys(c.keys)
			w.Write("release.sh", "git tag -s -m 'a release' v$1")
			for i, start := range []func(){
				func() { w.Write("remit.yaml", earlierStarter); w.Remit("permissions", "sync") },
				func() { w.Run(w.Command("rm", "remit.yaml")); w.Remit("init", "--agent", "dev") },
			} {
				start()
				version := string(rune('1' + i))
				w.expect("git commit -q --allow-empty -m one && sh release.sh "+version+" && git log -1 --format='is %G?' && git verify-tag v"+version, "is G\n", "Good ")
				if output := w.bare("git verify-commit HEAD && git verify-tag v" + version + " && echo both hold"); !strings.Contains(output, "both hold") {
					t.Errorf("outside the sandbox:\n%s", output)
				}
			}
			if report, _ := w.RemitCommand("doctor").CombinedOutput(); !strings.Contains(string(report), c.signer) {
				t.Errorf("doctor does not name %q:\n%s", c.signer, report)
			}
			if count := strings.Count(w.Read(w.RemitHome+"/audit.jsonl"), `"tool":"sign"`); count != 4 {
				t.Errorf("the log has %d signatures", count)
			}
		})
	}
}

func TestAProgramWithItsOwnKeySignsInside(t *testing.T) {
	w := newStubWorld(t)
	w.withKeys(withSSHKey)
	w.Write("suite.sh", `git init -q scratch && cd scratch && ssh-keygen -q -t ed25519 -N '' -f own &&
		git -c user.signingkey=$PWD/own commit -q --allow-empty -m one && git cat-file commit HEAD`)
	w.expect("sh suite.sh", "BEGIN SSH SIGNATURE")
}
