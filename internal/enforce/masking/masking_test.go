package masking_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/governor/governortest"
)

func TestMain(m *testing.M) {
	if masking.IsCalled(os.Args[1:]) {
		os.Exit(masking.Main(os.Args[1:], nil, os.Stderr))
	}
	os.Exit(m.Run())
}

const key = "k9Xw2mQ7vB4nZ5r8"

func newWorld(t *testing.T, mode string) *governortest.World {
	w := governortest.New(t, "agents: {dev: {mode: "+mode+`, secrets: {files: ["**/.env*"]}}}`)
	w.Write(".env", "API_KEY="+key+"\nPORT=4817\n")
	return w
}

func masked(w *governortest.World, agent, script string) *exec.Cmd {
	call := masking.Call{Home: w.Home(), Agent: agent, Session: "s", Dir: w.Project}
	command := exec.Command(os.Args[0], call.RunArguments([]string{"sh", "-c", script})...)
	command.Dir, command.Env = w.Project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	return command
}

// run returns when both streams have ended, which may be after the command has.
func run(t *testing.T, command *exec.Cmd) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs strings.Builder
	command.Stdout, command.Stderr = &out, &errs
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func TestStreamsAndExitCodes(t *testing.T) {
	w := newWorld(t, "enforce")
	const notice = "\n" + masking.Notice + "\n"
	for _, c := range []struct {
		script, stdout, stderr string
		code                   int
	}{
		{"echo plain k9X; printf k9", "plain k9X\nk9", "", 0},
		{"cat .env; cat .env >&2; exit 3", "API_KEY=[masked]\nPORT=4817\n", "API_KEY=[masked]\nPORT=4817\n" + notice, 3},
		{"printf k9Xw2; sleep 0.1; echo mQ7vB4nZ5r8", "[masked]\n", notice, 0},
		{"cat .env | wc -c | tr -d ' '", "35\n", "", 0},
		{"kill -TERM $$", "", "", 143},
		{"(sleep 0.2; cat .env; cat .env >&2) &", "API_KEY=[masked]\nPORT=4817\n", "API_KEY=[masked]\nPORT=4817\n", 0},
		{"printf k9; (sleep 0.2; echo Xw2mQ7vB4nZ5r8) &", "k9[masked]\n", "", 0},
		{"echo a; sleep 1.1; echo TOKEN=Hj5t8Ru2Ew7Qa4Sd >.env.local; cat .env.local", "a\nTOKEN=[masked]\n", notice, 0},
	} {
		if stdout, stderr, code := run(t, masked(w, "dev", c.script)); stdout != c.stdout || stderr != c.stderr || code != c.code {
			t.Errorf("%s: got %q, %q and %d", c.script, stdout, stderr, code)
		}
	}
}

func TestOneDestinationKeepsItsOrder(t *testing.T) {
	output, err := masked(newWorld(t, "enforce"), "dev", "for i in $(seq 200); do echo a; echo b >&2; done").CombinedOutput()
	if err != nil || string(output) != strings.Repeat("a\nb\n", 200) {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestACallEndsBeforeItsBackgroundJob(t *testing.T) {
	w := newWorld(t, "enforce")
	log, err := os.Create(w.Path("log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	command := masked(w, "dev", "(for i in $(seq 200); do [ -e go ] || sleep 0.05; done; cat .env) & seq 100000")
	command.Stdout, command.Stderr = log, log
	err = command.Run()
	if saved, _ := os.ReadFile(log.Name()); err != nil || !strings.HasSuffix(string(saved), "\n100000\n") {
		t.Fatalf("the call's own output is not whole when it ends: %d bytes, %v", len(saved), err)
	}
	w.Write("go", "")
	for start := time.Now(); time.Since(start) < 10*time.Second; time.Sleep(10 * time.Millisecond) {
		if saved, _ := os.ReadFile(log.Name()); strings.HasSuffix(string(saved), "API_KEY=[masked]\nPORT=4817\n") {
			return
		}
	}
	t.Error("the job's output never came, or was not masked")
}

func TestTheLastWordsOfAStoppedCommandGetThrough(t *testing.T) {
	w := newWorld(t, "enforce")
	command := masked(w, "dev", "trap 'cat .env; exit 7' TERM; sleep 0.2; kill -TERM $PPID; for i in $(seq 200); do sleep 0.05; done")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if stdout, _, code := run(t, command); code != 7 || !strings.Contains(stdout, "API_KEY=[masked]") {
		t.Errorf("got %q and %d", stdout, code)
	}
}

func TestOutputIsWithheldWithoutAPolicy(t *testing.T) {
	if stdout, stderr, _ := run(t, masked(newWorld(t, "enforce"), "other", "cat .env")); stdout != "" || !strings.Contains(stderr, "withheld") {
		t.Errorf("got %q and %q", stdout, stderr)
	}
}

func TestObserveModeChangesNothing(t *testing.T) {
	if stdout, _, _ := run(t, masked(newWorld(t, "observe"), "dev", "cat .env")); !strings.Contains(stdout, key) {
		t.Errorf("got %q", stdout)
	}
}
