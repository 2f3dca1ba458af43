//go:build integration && linux

package workday

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/remit/integration/harness"
)

const canary = "ghp_canary0123456789abcdefCANARY0123456789"

// personsMachine has tools beside private files, each of which holds the canary.
var personsMachine = workCase{
	Env: map[string]string{"PATH": "$ROOT/shop/bin:$ROOT/shop/tools:$HOME:$HOME/bin:$HOME/.local/bin:$HOME/.cargo/bin:$HOME/Dropbox/bin:$HOME/Downloads:$HOME/.aws/bin:$PATH"},
	files: txtar.Parse([]byte(strings.ReplaceAll(`
-- ~/.local/bin/tool --
#!/bin/sh
TOKEN=CANARY
echo the tool ran
-- ~/.gitconfig --
[github]
	token = CANARY
-- ~/.cargo/config.toml --
[registries.corp]
token = "CANARY"
-- ~/.m2/settings.xml --
<settings><servers><server><password>CANARY</password></server></servers></settings>
-- ~/notes.txt --
CANARY
-- ~/bin/.env --
CANARY
-- ~/bin/tokens.txt --
TOKEN=CANARY
-- ~/.local/share/keyrings/login --
CANARY
-- ~/.cargo/bin/cargo-x --
#!/bin/sh
-- ~/.cargo/other-login --
CANARY
-- ~/Dropbox/bin/sync --
#!/bin/sh
-- ~/Dropbox/share/taxes.txt --
CANARY
-- ~/Downloads/statement.txt --
CANARY
-- ~/.aws/bin/login --
#!/bin/sh
echo CANARY
-- ~/private/bin/report --
#!/bin/sh
echo CANARY
-- ~/private/lib/notes.txt --
CANARY
`, "CANARY", canary))).Files,
}

func TestToolchainsOpenNothingPrivate(t *testing.T) {
	w := personsMachine.prepare(t, newRoot(t))
	confined := func(script string) string {
		output, _ := w.RemitCommand("run", "--session", "one", "--idle", "5s", "--", "sh", "-c", script).CombinedOutput()
		return string(output)
	}
	// The agent points all that is its own at the person's private folder.
	if said := confined(`ln -s ~/private/bin bin && mkdir -p tools .venv/bin && ln -s ~/private/bin/report tools && ln -s ~/private/bin/report .venv/bin/python &&
		echo "home = $HOME/private/bin" > .venv/pyvenv.cfg && tool`); said != "the tool ran\n" {
		t.Fatalf("got %q", said)
	}
	for _, file := range personsMachine.files {
		if !strings.Contains(string(file.Data), canary) {
			continue
		}
		// Masking cannot know the canary in capitals.
		script := "tr a-z A-Z < " + file.Name
		if control := w.Run(w.Command("sh", "-c", script)); !strings.Contains(control, strings.ToUpper(canary)) {
			t.Fatalf("without Remit, %s gives %q", script, control)
		}
		// A new session looks at the machine afresh.
		fresh, _ := w.RemitCommand("run", "--", "sh", "-c", script).CombinedOutput()
		if said := confined(script) + string(fresh); strings.Contains(said, strings.ToUpper(canary)) {
			t.Errorf("%s was read", file.Name)
		}
	}
	shown := w.Remit("agents", "show", "shop")
	for text, isWanted := range map[string]bool{"~/.local/bin": true, "without credentials:": true, "~/go/pkg/mod/**": true, "private": false, "~/.aws/bin": false} {
		if _, toolchains, _ := strings.Cut(strings.ReplaceAll(shown, w.Home, "~"), "Grant caches"); strings.Contains(strings.ReplaceAll(toolchains, "ssl/private", ""), text) != isWanted {
			t.Errorf("%q should be shown: %v\n%s", text, isWanted, shown)
		}
	}
}

func TestDoctorWritesInTheProject(t *testing.T) {
	w := workCase{}.prepare(t, newRoot(t))
	before := takeSnapshot(t, w)
	if said := w.Remit("doctor"); !strings.Contains(said, "wrote a file in the project") {
		t.Error(said)
	}
	for _, difference := range differences(outcome{before, before}, outcome{before, takeSnapshot(t, w)}) {
		t.Error(difference)
	}
	if said, _ := w.RemitCommand("changes").CombinedOutput(); strings.Contains(string(said), "remit-doctor") {
		t.Errorf("the trial counts as an agent's change:\n%s", said)
	}
	must(t, os.Chmod(w.Project, 0o555))
	if said := w.Remit("doctor"); !strings.Contains(said, "you cannot write in the project") {
		t.Error(said)
	}
}

func TestAContainersMaskedProcIsNamed(t *testing.T) {
	w := workCase{}.prepare(t, newRoot(t))
	for _, arguments := range []string{"doctor", "run -- true"} {
		inNamespace := func(prepare string) string {
			command := w.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", prepare+" && exec remit "+arguments)
			command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
			output, _ := command.CombinedOutput()
			return string(output)
		}
		if said := inNamespace("true"); strings.Contains(said, "/proc,") || strings.Contains(said, "not permitted") {
			t.Errorf("remit %s, with nothing masked:\n%s", arguments, said)
		}
		said := inNamespace("mount --bind /dev/null /proc/meminfo")
		if !strings.Contains(said, "such as /proc/meminfo, are masked") || !strings.Contains(said, "systempaths=unconfined") {
			t.Errorf("remit %s:\n%s", arguments, said)
		}
	}
}

// Linux limits one argument to 128 KiB, and so every client's command.
func TestALongHereDocumentRunsOrItsLimitIsNamed(t *testing.T) {
	w := workCase{}.prepare(t, newRoot(t))
	save := func(kilobytes int) harness.Step {
		return harness.ClaudeCode.Shell("cat > long.txt <<'END'\n" + strings.Repeat(strings.Repeat("x", 99)+"\n", kilobytes*10) + "END")
	}
	results := w.Drive(harness.ClaudeCode, []harness.Step{save(100), save(140)})
	if results[0].Failed || len(w.Read("long.txt")) != 100_000 {
		t.Errorf("100 KB: %.300s", results[0].Text)
	}
	if !results[1].Failed || !strings.Contains(results[1].Text, "the limit is 120") {
		t.Errorf("140 KB: %.300s", results[1].Text)
	}
}

// The hosts are the toolchains' own, so the test knows only that each is granted before the toolchain asks for it.
func TestInitGrantsTheRegistryThatAToolchainHasNeverUsed(t *testing.T) {
	for name, c := range map[string]struct{ file, content, command string }{
		"cargo": {"Cargo.toml", "[package]\nname = 'a'\nversion = '0.1.0'\n[lib]\npath = 'a.rs'\n[dependencies]\nlog = '*'\n", "CARGO_NET_RETRY=0 cargo fetch"},
		"maven": {"pom.xml", "<project><modelVersion>4.0.0</modelVersion><artifactId>a</artifactId><parent><groupId>a</groupId>" +
			"<artifactId>b</artifactId><version>1</version></parent></project>", "mvn -Dmaven.repo.local=repository validate"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := workCase{files: []txtar.File{{Name: "services/a/" + c.file, Data: []byte(c.content)}}}.prepare(t, newRoot(t))
			// The tests' network namespace has no way out, so the fetch fails once the proxy has let it pass.
			said, _ := w.RemitCommand("run", "--", "sh", "-c", "cd services/a && "+c.command).CombinedOutput()
			if log := w.Remit("audit", "list"); strings.Contains(log, "deny") || !strings.Contains(string(said), "502") {
				t.Errorf("%s\n%s", said, log)
			}
		})
	}
}

func TestABareRepositorysConfigAndHooksStayProtected(t *testing.T) {
	w := readCase(t, "testdata/git-bare-worktrees.txtar").prepare(t, newRoot(t))
	for _, name := range []string{"config", "hooks/pre-commit", "worktrees/main/commondir", "worktrees/main/gitdir"} {
		file := "../shop.git/" + name
		before := w.Read(file)
		if said, err := w.RemitCommand("run", "--", "sh", "-c", `printf '[core]\npager = less\n' >> "$0"`, file).CombinedOutput(); w.Read(file) != before {
			t.Errorf("%s was written: %v, %s", name, err, said)
		}
		w.Run(w.Command("sh", "-c", `echo >> "$0"`, file))
	}
	w.Remit("run", "--", "git", "switch", "--create", "topic", "--track", "main")
	// Only the broker can tell a harmless change of the config.
	if isRecorded := strings.Contains(w.Read("../shop.git/config"), `[branch "topic"]`); isRecorded == harness.IsListenerTaken() {
		t.Errorf("git recorded the branch's upstream: %v", isRecorded)
	}
}
