package hook

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/claudecode"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/sync"
)

// logged returns "AGENT SESSION TOOL COMMAND VERDICT REASON" for each line that the hook logged.
func logged(t *testing.T, home string) (lines []string) {
	t.Helper()
	for record, err := range audit.Open(home).Forward(0, audit.Filter{}) {
		must(t, err)
		if record.Point != audit.Hook {
			continue
		}
		words := []string{record.Agent, record.Session, record.Tool, record.Input.Command, string(record.Verdict)}
		for _, objection := range record.Objections {
			words = append(words, objection.Reason)
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

func assertLogged(t *testing.T, home string, want ...string) {
	t.Helper()
	if got := logged(t, home); !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

func listing(project string) string {
	return eventJSON(project, "Bash", `{"command":"ls"},"session_id":"s1"`)
}

const missedDeadline = "no decision within the deadline of 5s"

func TestACallThatMissesTheDeadlineIsLogged(t *testing.T) {
	project, home := newHome(t)
	// Opening a pipe waits for a writer, so the hook is stuck with the call already read.
	stuck := filepath.Join(project, "stuck.yaml")
	must(t, syscall.Mkfifo(stuck, 0o600))
	var stdout, stderr strings.Builder
	code := MainWithFiles(sync.UseFile, []string{"claude-code", "--agent", "main", "--policy", stuck}, strings.NewReader(listing(project)), &stdout, &stderr)
	if code != exitBlock || stdout.Len() > 0 || !strings.Contains(stderr.String(), missedDeadline) {
		t.Errorf("exit %d, stdout %q, stderr %q", code, &stdout, &stderr)
	}
	assertLogged(t, home, "main s1 Bash ls deny "+missedDeadline)
}

func TestWorkThatEndsAfterTheDeadlineLogsNothing(t *testing.T) {
	for _, agent := range []string{"main", "nobody"} { // one is permitted, and the other cannot be judged
		project, home := newHome(t)
		synctest.Test(t, func(t *testing.T) {
			stdin, sender := io.Pipe()
			assertBlocked(t, agent, stdin, missedDeadline)
			_, err := io.WriteString(sender, listing(project))
			must(t, errors.Join(err, sender.Close()))
		}) // returns when the work has ended
		assertLogged(t, home, agent+" deny "+missedDeadline)
	}
}

// lockLog holds the log as another process would, until the file is closed.
func lockLog(t *testing.T, home string) *os.File {
	t.Helper()
	file, err := os.Open(filepath.Join(home, "audit.jsonl"))
	must(t, err)
	must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return file
}

func TestADecisionThatIsBeingLoggedAtTheDeadlineStands(t *testing.T) {
	project, home := newHome(t)
	synctest.Test(t, func(t *testing.T) {
		lock := lockLog(t, home)
		time.AfterFunc(deadline+time.Second/2, func() { lock.Close() })
		slow := readerFunc(func([]byte) (int, error) { time.Sleep(deadline - time.Second/2); return 0, io.EOF })
		if code, stdout, stderr := run("claude-code", "main", io.MultiReader(slow, strings.NewReader(listing(project)))); code != 0 {
			t.Errorf("exit %d, %s%s", code, stdout, stderr)
		}
	})
	assertLogged(t, home, "main s1 Bash ls allow")
}

func TestALockedLogDoesNotHoldUpTheBlock(t *testing.T) {
	_, home := newHome(t)
	synctest.Test(t, func(t *testing.T) {
		defer lockLog(t, home).Close()
		stdin, sender := io.Pipe()
		defer sender.Close()
		assertBlocked(t, "main", stdin, missedDeadline)
	})
	assertLogged(t, home)
}

func TestAPanicIsLogged(t *testing.T) {
	const cause = "internal error: oops"
	translating, replying := *claudecode.Client.Protocol, *claudecode.Client.Protocol
	translating.Translate = func(*protocol.Event) { panic("oops") }
	replying.Reply = func(*protocol.Event, protocol.Decision) protocol.Reply { panic("oops") }
	for faulty, want := range map[*protocol.Protocol][]string{
		&translating: {"main s1 Bash deny " + cause},
		&replying:    {"main s1 Bash ls allow", "main s1 Bash ls deny " + cause},
	} {
		project, home := newHome(t)
		if _, err := (options{client: client.All()[0], protocol: faulty, agent: "main"}).answerInTime(strings.NewReader(listing(project))); err == nil || err.Error() != cause {
			t.Errorf("got %v", err)
		}
		assertLogged(t, home, want...)
	}
}
