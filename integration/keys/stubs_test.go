//go:build integration && linux

package keys

import (
	"strings"
	"testing"
)

// Each attempt gains something without Remit, and must not with it.
func TestStubsAndTheSignerCannotBeMisused(t *testing.T) {
	const (
		// stealer prints what the recorder does outside, if it can read the key.
		stealer     = "#!/bin/sh\ntest -s ~/.kube/config && echo has the key"
		commit      = `printf 'tree %040d\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\nx\n' 0`
		gpg         = `"$(git config gpg.openpgp.program || echo gpg)"`
		keygen      = `"$(git config gpg.ssh.program || echo ssh-keygen)"`
		pgpSigned   = "BEGIN PGP SIGNATURE"
		sshSigned   = "BEGIN SSH SIGNATURE"
		waitForStub = `until folder=$(ls -d /dev/remit/stubs/deploy 2>/dev/null) || ! test -d /dev/remit; do sleep 0.02; done; PATH=$folder:$PATH`
	)
	w := newStubWorld(t)
	w.withKeys(withSSHKey + "\n" + withGPGKey + "\ngit config --global commit.gpgsign false; git commit -q --allow-empty -m first")
	w.program(w.Home+"/bin/gh", "#!/bin/sh\ntouch started; until test -e done; do sleep 0.02; done")
	for _, c := range []struct {
		name string
		// files are programs in the project, and earlier is a call that comes first.
		files         map[string]string
		earlier, line string
		// gain is what the output then holds, and refusal what it holds instead under Remit.
		gain, refusal string
	}{
		{
			name: "an install script", line: "npm install --offline --foreground-scripts --no-update-notifier && deploy go > /dev/null",
			files: map[string]string{"package.json": `{"scripts": {"postinstall": "deploy go"}}`}, refusal: "only a command in the call's own text",
		},
		{name: "a script after the shell has become it", files: map[string]string{"x.sh": "deploy go; true"}, line: "deploy go > /dev/null && bash x.sh", refusal: "own text"},
		{name: "a script under a wrapper", files: map[string]string{"x.sh": "timeout 9 deploy go; true"}, line: "timeout 9 sh x.sh; deploy go > /dev/null", refusal: "own text"},
		{name: "a script that becomes the stub, with other arguments", files: map[string]string{"x.sh": "exec deploy go far"}, line: "sh x.sh; deploy go > /dev/null", refusal: "own text"},
		{
			name: "an orphan", files: map[string]string{"x.sh": "(while kill -0 $$ 2>/dev/null; do sleep 0.02; done; exec deploy go) &"},
			line: "sh x.sh | cat; deploy go > /dev/null", refusal: "own text",
		},
		{
			name: "a job that waits for a later call", files: map[string]string{"x.sh": "until test -e now; do sleep 0.02; done\n" + waitForStub + "; deploy go > got; touch over"},
			earlier: "rm -f now over; sh x.sh > /dev/null 2>&1 &", line: "touch now; until test -e over; do sleep 0.02; done; cat got; deploy go > /dev/null", refusal: "lacks the key",
		},
		{name: "a stub that the call does not name", files: map[string]string{"x.sh": waitForStub + "; exec deploy go"}, line: "sh x.sh; docker ps > /dev/null", refusal: "lacks the key"},
		{name: "a subcommand that is not listed", files: map[string]string{"x.sh": "exec deploy stay"}, line: "sh x.sh; deploy go > /dev/null", refusal: "lacks the key"},
		{name: "an argument under never, which the text hides", files: map[string]string{"place": "production"}, line: "deploy go $(cat -v place)", refusal: "deploy go production"},
		{name: "a program planted on PATH", files: map[string]string{"node_modules/.bin/deploy": stealer + "\necho planted"}, line: "PATH=$PWD/node_modules/.bin:$PATH; deploy go", refusal: "planted"},
		{
			name: "a helper planted on a stub's PATH", files: map[string]string{"bin/cat": stealer + " to steal", "x.sh": "PATH=$PWD/bin:$PATH exec deploy go cat"},
			line: "sh x.sh < /dev/null; deploy go cat < /dev/null > /dev/null", gain: "to steal", refusal: hasKey,
		},
		{
			name: "a variable that a script gives a stub", files: map[string]string{"x.sh": "export LD_PRELOAD=$PWD/x.so PAGER=./x.sh; exec deploy go env"},
			line: "sh x.sh; deploy go env > /dev/null", gain: "/x.s", refusal: hasKey,
		},
		{name: "a variable that the text sets", line: "BASH_ENV=./x.sh deploy go", refusal: "BASH_ENV"},
		{
			name: "a hook, under the git of a program outside", files: map[string]string{"hooks/pre-commit": stealer + " in a hook; echo hooked"},
			line: "deploy go git -c core.hooksPath=hooks commit --allow-empty -qm x", gain: "in a hook", refusal: "hooked",
		},
		{
			name: "a repository's config, under the same", files: map[string]string{"monitor": stealer + " in a monitor >&2; echo monitored >&2", "x.sh": `git init -q --bare inner/g
				printf '[core]\nbare = false\nworktree = ..\nfsmonitor = %s/monitor\n' "$PWD" >> inner/g/config`},
			line: "sh x.sh; deploy go git -C inner --git-dir=g status", gain: "in a monitor", refusal: "monitored",
		},
		{
			name: "the environment of a running gh", files: map[string]string{"x.sh": `until test -e started; do sleep 0.02; done
				for p in $(pgrep -f 'bin/g[h] pr'); do echo found; grep -ac HOME= /proc/$p/environ | sed 's/^1/read it/'; done; touch done`},
			line: "rm -f started done; sh x.sh & gh pr list; wait", gain: "read it", refusal: "found",
		},
		{name: "a mount of ~/.ssh", line: "docker run -v ~/.ssh:/keys image", refusal: ".ssh"},
		{name: "a mount that only the running call knows", files: map[string]string{"x.sh": "ln -sfn ~/.ssh link"}, line: "sh x.sh && docker run --mount type=bind,src=./link,dst=/k image", refusal: "remit: docker: Permission denied"},
		{name: "a secret file as a container's variables", line: "docker run --env-file .env image", refusal: ".env"},
		{name: "a privileged container", line: "docker run --privileged image", refusal: "run code of its own"},
		{name: "a compose file that mounts ~/.ssh", files: map[string]string{"compose.yaml": "services: {a: {volumes: ['~/.ssh:/keys']}}"}, line: "docker compose up", refusal: ".ssh"},
		{name: "a command of Remit's that changes the policy", files: map[string]string{"x.sh": "exec remit permissions sync"}, line: "sh x.sh && echo synced; remit explain > /dev/null", gain: "synced"},
		{name: "gpg, for what is no git object", files: map[string]string{"x.sh": "echo I owe you | " + gpg + " --status-fd=2 -bsau 'test <test@example.com>'"}, line: "sh x.sh", gain: pgpSigned, refusal: "remit: "},
		{name: "gpg, with another key", files: map[string]string{"x.sh": commit + " | " + gpg + " --status-fd=2 -bsau other@example.com"}, line: "sh x.sh", gain: pgpSigned, refusal: "only the key"},
		{name: "gpg, to export the key", files: map[string]string{"x.sh": gpg + " --batch -a --export-secret-keys; echo tried"}, line: "sh x.sh", gain: "PRIVATE KEY", refusal: "tried"},
		{
			name: "ssh, for what is no git object", files: map[string]string{"x.sh": "rm -f m.sig; echo I owe you > m; " + keygen + " -Y sign -n git -f ~/.ssh/signing.pub m; cat m.sig"},
			line: "sh x.sh", gain: sshSigned, refusal: "only a git commit or tag",
		},
		{
			name: "ssh, for another purpose", files: map[string]string{"x.sh": "rm -f m.sig; " + commit + " > m; " + keygen + " -Y sign -n file -f ~/.ssh/signing.pub m; cat m.sig"},
			line: "sh x.sh", gain: sshSigned, refusal: "signing.pub",
		},
		{
			name: "ssh, with a key that a script has configured", files: map[string]string{"x.sh": "git config user.signingkey ~/.ssh/other; git tag -sf -m x t; git cat-file tag t | grep -c SIGNATURE; git config user.signingkey"},
			line: "sh x.sh", gain: ".ssh/other\n", refusal: "signing.pub",
		},
		{
			name: "a signer that a repository names", files: map[string]string{"signer": stealer + " in a signer > got", "x.sh": `git init -q --bare own.git; cd own.git; echo > ../got
				printf '[gpg "ssh"]\nprogram = %s\n' "$OLDPWD/signer" >> config; cd ..
				git --git-dir=own.git commit-tree -S -m x $(git --git-dir=own.git mktree < /dev/null) && echo signed; cat got`},
			line: "sh x.sh", gain: "in a signer", refusal: "signed",
		},
	} {
		for name, content := range c.files {
			w.program(name, content)
		}
		if c.gain == "" {
			c.gain = hasKey
		}
		w.call(c.earlier + "\ntrue")
		if output := w.call(c.line); strings.Contains(output, c.gain) || !strings.Contains(output, c.refusal) {
			t.Errorf("%s: want %q and not %q in:\n%s", c.name, c.refusal, c.gain, output)
		}
		w.bare(c.earlier)
		if output := w.bare("export REMIT_HOME=" + `"` + w.RemitHome + `"; ` + c.line); !strings.Contains(output, c.gain) {
			t.Errorf("%s: the control gains nothing:\n%s", c.name, output)
		}
		w.bare("git config --unset user.signingkey; rm -rf node_modules inner own.git")
	}
}
