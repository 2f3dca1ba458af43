//go:build integration && linux

package sandbox

import (
	"os"
	"strings"
	"testing"
)

func TestBrokerWritesAsTheKernelDoes(t *testing.T) {
	for name, line := range map[string]string{
		"umask":             "umask 027; touch a; mkdir b; mkfifo c; umask 0; touch d; stat -c '%n %a' a b c d",
		"a read-only file":  python(`f = os.open("a", os.O_RDWR | os.O_CREAT, 0o400); os.write(f, b"x"); print(os.pread(f, 1, 0), oct(os.fstat(f).st_mode))`),
		"streams":           "(echo a > /dev/stderr; echo b >> /dev/stdout; echo c | tee /dev/fd/1) >> log 2>&1; cat log; cat <(echo d); echo e > >(cat > f); wait $!; cat f",
		"a named pipe":      "mkfifo p; (sleep 0.1; touch other; cat p) & echo through > p; wait",
		"write, then run":   "for i in $(seq 100); do cp /bin/true t$i && ./t$i || exit; done; echo ran",
		"errors":            "export LC_ALL=C; mkdir d; touch f d/g; mkdir d; rmdir d f nope; mv d d/e; ln f d/g; (: > f/x); (: > d); (: > no/x); (: > f/); rm d; mv -T f d; ln -s l l; (: > l); true",
		"attributes":        "touch -d 2001-02-03 a; chmod 751 a; truncate -s 9 a; touch -d 2001-02-03 a; ln -s a l; touch -h -d 2002-01-01 l; cp -a a b; stat -c '%n %a %s %Y' a b l",
		"links":             "echo x > a; ln a b; echo y >> b; ln -s nowhere l; echo z > l; mkdir d; ln -s d e; echo w > e/f; mv e g; cat a nowhere g/f; stat -c %h a",
		"odd names":         `for n in $'a\nb' $'\xff' -- '*' "$(printf 'x%.0s' $(seq 255))"; do echo 1 > "./$n" && cat "./$n"; done`,
		"a removed folder":  "mkdir d; cd d; rmdir ../d; (: > f) 2>/dev/null; echo $?",
		"the temp folder":   `t=$(mktemp -d); echo x > $t/f; mv $t moved; cat moved/f; t=$(mktemp -d); mv moved $t; cat $t/moved/f`,
		"an unnamed file":   python(`import tempfile; f = tempfile.TemporaryFile(dir="."); f.write(b"x"); f.seek(0); print(f.read())`),
		"a database":        python(`import sqlite3; d = sqlite3.connect("d"); d.executescript("pragma journal_mode=wal; create table t(a); insert into t values(7)"); print(list(d.execute("select * from t")))`),
		"many writers":      "seq 400 | xargs -P 8 -I{} sh -c 'mkdir -p d/e; echo {} >> d/e/log; echo {} > d/{}.new; mv d/{}.new d/{}'; wc -l < d/e/log; ls d | wc -l",
		"a hidden process":  python(`import ctypes; ctypes.CDLL(None).prctl(4, 0); d = os.open(".", os.O_RDONLY); os.mkdir("d", dir_fd=d); open("d/f", "w").write("x"); print(os.listdir("d"))`),
		"signals":           python(`import signal; signal.signal(14, lambda *_: 0); signal.setitimer(0, 0.001, 0.001); print(len([open("f%d" % i, "x").close() for i in range(500)])); signal.setitimer(0, 0)`),
		"an unchanged file": python(`print([len(open(n, "r+").read()) for n in ["remit.yaml", ".claude/settings.local.json", ".github/ci.yml"]])`),
		"a package's config": `mkdir -p node_modules/p/.claude && echo {} > node_modules/p/.claude/settings.json && echo {} > node_modules/p/.mcp.json &&
			mv node_modules/p node_modules/.p-old && rm -r node_modules/.p-old && echo installed`,
		"a new repository": "git init -q a/b && cd a/b && git commit -q --allow-empty -m first && git config user.name Tester && git log --format=%s",
		"a clone":          "git clone -q . copy && cd copy && git switch -qc topic --track origin/main && git status -sb && cat .github/ci.yml",
		"a submodule": `git clone -q . ../shop/lib-source && git -c protocol.file.allow=always submodule -q add ./lib-source lib &&
			git -C lib status -sb && git submodule -q deinit -f lib && git -c protocol.file.allow=always submodule -q update --init && ls lib`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, wantCode := outcome(t, unguarded(gitWorld(t, ""), line))
			if got, code := outcome(t, confined(gitWorld(t, ""), line)); got != want || code != 0 || wantCode != 0 {
				t.Errorf("inside, exit code %d:\n%s\noutside, exit code %d:\n%s", code, got, wantCode, want)
			}
		})
	}
}

func TestBrokerKeepsAScratchHome(t *testing.T) {
	w := newWorld(t)
	w.Write(w.Home+"/.tool/login", canary)
	w.Write(w.Home+"/.tool/shared/book", "words\n")
	w.Remit("grants", "add", "agent:dev", "--id", "shared", "--path", "~/.tool/shared/**", "--allow", "read")
	w.Write("tool.sh", `set -e; mkdir -p ~/.tool/cache ~/.local/state; echo kept > ~/.tool/cache/new; mv ~/.tool/cache/new ~/.tool/cache/a
		echo ls > ~/.tool_history; git init -q ~/.tool/clone; chmod 500 ~/.tool/cache; ls ~/.tool; cat ~/.tool/shared/book`)
	expect(t, confined(w, "sh tool.sh"), 0, "cache\nclone\nshared\nwords\n")
	expect(t, confined(w, "cat ~/.tool/cache/a ~/.tool_history", inSession...), 0, "kept\nls\n")
	if entries, _ := os.ReadDir(w.Home); len(entries) != 1 || w.Read(w.Home+"/.tool/cache/a") != "" {
		t.Errorf("the real home has changed: %v", entries)
	}
	for _, line := range []string{
		"echo x > ~/.bashrc", "echo x > ~/.gitconfig", "mkdir -p ~/.config/git", "echo x > ~/notes.txt", "mkdir -p ~/.claude; echo x > ~/.claude/settings.json",
		"rm -rf ~/.config; ln -s .tool ~/.config", "mkdir -p ~/.a/git; mv -T ~/.a ~/.config", "echo x > ~/.tool/shared/book",
	} {
		w.Write("tool.sh", line)
		if output, code := outcome(t, confined(w, "sh tool.sh")); code == 0 || !strings.Contains(output, "remit: ") {
			t.Errorf("%s: exit code %d:\n%s", line, code, output)
		}
	}
}

func TestBrokerTakesAWriteOfTheSameBytesForNoChange(t *testing.T) {
	w := newWorld(t)
	w.Write("format.py", `import os, sys
with open('.github/ci.yml', 'r+') as f:
    content = f.read(); f.seek(0); f.write(content + sys.argv[1]); f.truncate()
print('formatted')
os.write(os.open('.github/ci.yml', os.O_RDWR | os.O_APPEND), b'on')`)
	expect(t, confined(w, "python3 format.py ''"), 1, "formatted", "line 5", "requires a person's yes")
	if output, _ := outcome(t, confined(w, "python3 format.py more")); strings.Contains(output, "formatted\n") || w.Read(".github/ci.yml") != "on: push\n" {
		t.Errorf("a change has passed:\n%s", output)
	}
}

func TestBrokerAsksForTheFileThatADraftIsOf(t *testing.T) {
	w := newWorld(t)
	w.Write("edit.sh", "sed -i s/push/pull/ .github/ci.yml && ls -A .github")
	refusal, _ := outcome(t, confined(w, "sh edit.sh"))
	approveOnce(t, w, refusal)
	if output := w.Run(confined(w, "sh edit.sh")); output != "ci.yml\n" || w.Read(".github/ci.yml") != "on: pull\n" {
		t.Errorf("after a yes to:\n%s\nit gives:\n%s", refusal, output)
	}
}
