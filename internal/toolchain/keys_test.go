package toolchain

import (
	"os"
	"slices"
	"testing"

	"example.com/remit/internal/fspath"
)

func TestKeysInWhatIsShownWhole(t *testing.T) {
	w := newWorld(t, map[string]string{"PATH": "~/bin:~/conda/bin:~/brew/bin"},
		"~/bin/a -> ~/dotfiles/bin/a", "~/dotfiles/bin/a*", "~/dotfiles/bin/.env", "~/dotfiles/lib/client.p12", "~/dotfiles/lib/secrets.py",
		"~/conda/bin/conda*", "~/conda/conda-meta/a", "~/conda/etc/profile.d/conda.sh = token=$1",
		"~/conda/.condarc = channels: [https://example.com/t/ab-0d5f1c2e-77aa/main]", "~/conda/etc/npmrc = _authToken="+token,
		"~/conda/envs/a/etc/conda/activate.d/variables.sh = export API_KEY="+token, `~/conda/envs/a/conda-meta/state = {"DB_PASSWORD": "sunshine"}`,
		"~/brew/bin/brew*", "~/brew/Cellar/a", "~/brew/etc/redis.conf = requirepass sunshine", "~/brew/etc/private.conf", "~/brew/etc/a.conf",
		"@/etc/app/.env", "@/etc/app/server.jks", "@/etc/apt/auth.conf.d/a.conf", "@/etc/msmtprc = password sunshine", "@/etc/environment", "@/etc/app/truststore.jks")
	if err := os.Chmod(w.path("~/brew/etc/private.conf"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.expect("!~/dotfiles/bin/.env", "!~/dotfiles/lib/client.p12", "~/dotfiles/lib/secrets.py",
		"~/conda/etc/profile.d/conda.sh", "!~/conda/.condarc", "!~/conda/etc/npmrc",
		"!~/conda/envs/a/etc/conda/activate.d/variables.sh", "!~/conda/envs/a/conda-meta/state",
		"!~/brew/etc/redis.conf", "!~/brew/etc/private.conf", "~/brew/etc/a.conf",
		"!@/etc/app/.env", "!@/etc/app/server.jks", "!@/etc/apt/auth.conf.d/a.conf", "!@/etc/msmtprc", "@/etc/environment", "@/etc/app/truststore.jks")
}

func TestKeysDeepInAFolderOfThePersons(t *testing.T) {
	w := newWorld(t, map[string]string{"PATH": "~/bin:~/.local/bin:~/api/bin:~/.tool/bin"},
		"~/bin/old/.env", "~/bin/old/deploy.sh = TOKEN="+token, "~/bin/old/plain.sh = token=$1", "~/.local/bin/a/b/id_rsa",
		"~/api/bin/deploy* = #!/bin/sh\nTOKEN="+token, "~/api/lib/config/prod.env", "~/api/lib/config/a.rb", "~/api/lib/node_modules/a/test.key",
		"~/.tool/bin/tool*", "~/.tool/lib/samples/a.key")
	w.expect("!~/bin/old/.env", "!~/bin/old/deploy.sh", "~/bin/old/plain.sh", "!~/.local/bin/a/b/id_rsa",
		"!~/api/bin/deploy", "!~/api/lib/config/prod.env", "~/api/lib/config/a.rb", "~/api/lib/node_modules/a/test.key", "~/.tool/lib/samples/a.key")
}

func TestSourceBelowAFolderOfProgramsIsShownAsItIs(t *testing.T) {
	w := newWorld(t, map[string]string{"PATH": "~/flutter/bin"}, "~/flutter/bin/cache/scanner.dart = token = nextToken;\npassword: password,", "~/flutter/bin/main.dart = token = nextToken;",
		"~/flutter/bin/cache/key.dart = token = '"+token+"';", "~/flutter/bin/cache/db.ini = password = plain", "~/flutter/bin/cache/.dbrc = password = plain")
	w.expect("~/flutter/bin/cache/scanner.dart", "~/flutter/bin/main.dart", "!~/flutter/bin/cache/key.dart", "!~/flutter/bin/cache/db.ini", "!~/flutter/bin/cache/.dbrc")
}

func TestAScriptLosesItsCredentialsAndNothingElse(t *testing.T) {
	w := newWorld(t, map[string]string{"PATH": "~/bin"}, "~/bin/deploy* = #!/bin/sh\nTOKEN="+token, "~/bin/common.sh = token=$1")
	w.expect("!~/bin/deploy", "~/bin/common.sh")
	want := Fact{Programs, w.path("~/bin/deploy"), Redacted, "#!/bin/sh\nTOKEN=remit-stand-in", true}
	if got := w.find().Redacted; !slices.Equal(got, []Fact{want}) {
		t.Errorf("got %+v", got)
	}
}

func TestWhatTheAgentWritesInAShownFolderIsNotFollowed(t *testing.T) {
	w := newWorld(t, map[string]string{"PATH": "~/.local/bin"},
		"~/.local/lib/a/run* = #!@/home/x/bin/a", "~/.local/bin/run -> ../lib/a/run", "~/x/bin/a*",
		"~/.gitconfig = [core]\nhooksPath = ~/hooks\n[include]\npath = ~/hooks/shared", "~/hooks/shared = [core]\nexcludesFile = ~/notes", "~/notes")
	for _, isGranted := range []bool{false, true} {
		isWritable := func(name string) bool {
			return isGranted && (fspath.Within(w.path("~/.local/lib/a"), name) || name == w.path("~/hooks/shared"))
		}
		facts := new(Finder).Find(Request{Getenv: w.getenv, IsWritable: isWritable, MayEdit: isWritable}).Facts
		for _, name := range []string{"~/x/bin", "~/notes"} {
			if slices.ContainsFunc(facts, func(fact Fact) bool { return fact.Path == w.path(name) }) == isGranted {
				t.Errorf("%s should be closed: %v", name, isGranted)
			}
		}
	}
}
