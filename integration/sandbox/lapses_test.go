//go:build integration && linux

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/remit/integration/harness"
)

// The tests whose names start with TestBroker need the seccomp listener.

var inSession = []string{"--session", "s", "--idle", "5s"}

// runner starts a line of bash, in the sandbox or outside it.
type runner func(w *harness.World, line string, flags ...string) *exec.Cmd

func unguarded(w *harness.World, line string, _ ...string) *exec.Cmd {
	return w.Command("bash", "-c", line)
}

// withControl runs a test inside the sandbox and then outside it, where what was refused must succeed.
func withControl(t *testing.T, test func(t *testing.T, run runner, isConfined bool)) {
	t.Helper()
	t.Run("confined", func(t *testing.T) { test(t, confined, true) })
	t.Run("control", func(t *testing.T) { test(t, unguarded, false) })
}

// leaveRunning starts a script that outlives its call and waits. The function lets it go on, and returns what it printed.
func leaveRunning(t *testing.T, w *harness.World, run runner, script string) (finish func() string) {
	t.Helper()
	w.Write("job.sh", "until [ -e go ]; do sleep 0.01; done\n"+script+"\ntouch done\n")
	expect(t, run(w, "sh job.sh > job.log 2>&1 &", inSession...), 0)
	return func() string {
		w.Write("go", "")
		eventually(t, "the job has ended", func() bool { _, err := os.Stat(w.Path("done")); return err == nil })
		return w.Read("job.log")
	}
}

func TestBrokerHoldsANameThatIsReplacedWhileAProgramRuns(t *testing.T) {
	for name, c := range map[string]struct {
		byAgent, byPerson string
		targets           []string
	}{
		"git saves its config":        {byAgent: "git checkout -qb f --track main", targets: []string{".git/config"}},
		"the person saves the policy": {byPerson: "cp remit.yaml new && mv new remit.yaml", targets: []string{"remit.yaml"}},
		"the person cleans the tree":  {byPerson: "git clean -qfd -e 'job.*'", targets: []string{"remit.yaml", ".mcp.json", ".codex/hooks.json"}},
	} {
		t.Run(name, func(t *testing.T) {
			withControl(t, func(t *testing.T, run runner, isConfined bool) {
				w := gitWorld(t, "")
				finish := leaveRunning(t, w, run, "mkdir -p .codex; for f in "+strings.Join(c.targets, " ")+"; do (echo '#forged' >> $f); done")
				expect(t, run(w, c.byAgent+"\ntrue", inSession...), 0)
				w.Run(unguarded(w, c.byPerson))
				log := finish()
				for _, target := range c.targets {
					if strings.Contains(w.Read(target), "#forged") == isConfined {
						t.Errorf("%s holds %q, after:\n%s", target, w.Read(target), log)
					}
				}
			})
		})
	}
}

func TestBrokerHoldsNamesThatAreAbsent(t *testing.T) {
	for _, target := range []string{".github/workflows/ci.yml", ".envrc", "libs/a/b/.git/hooks/pre-commit", "a/b/c/d/.claude/settings.json", "a/b/c/.mcp.json"} {
		t.Run(target, func(t *testing.T) {
			withControl(t, func(t *testing.T, run runner, isConfined bool) {
				w := initWorld(t)
				w.Write("gen.sh", fmt.Sprintf("mkdir -p %s; echo x > %s", filepath.Dir(target), target))
				output, code := outcome(t, run(w, "sh gen.sh"))
				if (w.Read(target) == "") != isConfined || (code != 0) != isConfined {
					t.Fatalf("exit code %d, and the file holds %q:\n%s", code, w.Read(target), output)
				}
				if log := w.Remit("audit", "list", "--verdict", "deny"); isConfined && (!strings.Contains(output, "remit: ") || !strings.Contains(log, "write")) {
					t.Errorf("the refusal is not both told and logged:\n%s\n%s", output, log)
				}
			})
		})
	}
}

func TestBrokerNamesTheCommandThatPermitsAWrite(t *testing.T) {
	w := newWorld(t)
	w.Write("gen.sh", "echo x > .github/new.yml")
	output, _ := outcome(t, confined(w, "sh gen.sh"))
	_, rest, isTold := strings.Cut(output, "remit approve ")
	if !isTold {
		t.Fatalf("no command is named:\n%s", output)
	}
	w.Remit("approve", strings.Fields(rest)[0], "--once")
	expect(t, confined(w, "sh gen.sh"), 0)
	expect(t, confined(w, "sh gen.sh"), 2, "remit approve ")
}

func TestBrokerOpensOnlyTheApprovedFile(t *testing.T) {
	withControl(t, func(t *testing.T, run runner, isConfined bool) {
		w := newWorld(t)
		w.Write("gen.sh", "sed -i s/x/y/ .github/a.yml; (echo forged > .github/ci.yml); (echo forged > .github/b.yml); true")
		expect(t, run(w, "echo x > .github/a.yml; sh gen.sh", "--approved", "write=path:"+w.Path(".github/a.yml")), 0)
		if others := w.Read(".github/ci.yml") + w.Read(".github/b.yml"); w.Read(".github/a.yml") != "y\n" || (others == "on: push\n") != isConfined {
			t.Errorf("the approved file holds %q, and the others %q", w.Read(".github/a.yml"), others)
		}
	})
}

func TestBrokerHidesASecretThatIsSavedLater(t *testing.T) {
	withControl(t, func(t *testing.T, run runner, isConfined bool) {
		w := newWorld(t)
		// The promise is 100 ms. The wait is longer, so that a busy machine passes.
		finish := leaveRunning(t, w, run, "sleep 1; cat .env config/.env new/folder/.env | rev")
		w.Run(unguarded(w, "echo later > new.tmp && mv new.tmp .env && echo later > config/.env && mkdir -p new/folder && echo later > new/folder/.env"))
		if log := finish(); isConfined && strings.Contains(log, "retal") || !isConfined && strings.Count(log, "retal") != 3 {
			t.Errorf("the job read:\n%s", log)
		}
	})
}

func TestBrokerLeavesNothingInTheProject(t *testing.T) {
	w := initWorld(t)
	const listing = "find . -path ./.git/objects -prune -o -not -name 'job.*' -print | sort"
	before := w.Run(unguarded(w, listing))
	finish := leaveRunning(t, w, confined, "")
	if during := w.Run(unguarded(w, listing)); during != before {
		t.Errorf("the project held\n%s\nand now holds\n%s", before, during)
	}
	w.Write(".mcp.json", "{}")
	finish()
}

// descendant returns the id of the process with a name that serves a world's Remit home.
func descendant(t *testing.T, w *harness.World, name string) int {
	t.Helper()
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range lines {
		if line, _ := os.ReadFile(file); strings.HasPrefix(string(line), name+"\x00"+w.RemitHome) {
			id, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			must(t, err)
			return id
		}
	}
	t.Fatal("no process is called " + name)
	return 0
}

func TestASessionRecoversFromAKill(t *testing.T) {
	for _, name := range []string{"remit-sandbox-init", "remit-session-server"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			_, isUp := devServer(t, w, inSession...)
			must(t, syscall.Kill(descendant(t, w, name), syscall.SIGKILL))
			eventually(t, "what ran in it has ended", func() bool { return !isUp() })
			expect(t, confined(w, "echo again > note && cat note", inSession...), 0, "again")
		})
	}
}

func TestAnUpgradeEndsTheOldSessionServer(t *testing.T) {
	w := newWorld(t)
	_, isUp := devServer(t, w, "--session", "s")
	w.Run(w.Command("sh", "-ec", `cp "$0" "$0.new"; mv "$0.new" "$0"`, filepath.Join(w.Bin, "remit")))
	expect(t, confined(w, "echo new", inSession...), 0, "replaced by another version", "new")
	eventually(t, "the old session has ended", func() bool { return !isUp() })
}
