//go:build integration

package daemon

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

type firing struct {
	Message  string
	Event    denial
	Skipped  int
	Failures []string
}

func (m *machine) firings(trigger string, count int) (firings []firing) {
	m.t.Helper()
	eventually(m.t, "firings of "+trigger, func() bool {
		firings = decode[[]firing](m.t, m.result("triggers", "log", trigger, "--json"))
		return len(firings) >= count
	})
	return firings
}

func TestTriggersDeliver(t *testing.T) {
	var attempts atomic.Int32
	posted := make(chan string, 10)
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); attempts.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			posted <- string(body)
		}
	}))
	defer webhook.Close()
	m := newMachine(t)
	m.startDaemon()
	runtime := m.subscribe(m.withToken("sub", "remit.triggers.fired.*"))
	m.hook("Before")
	m.Remit("triggers", "add", "Alert", "--topic", "ravi.audit.denied", "--message", "Review it.", "--cooldown", "1h", "--webhook", webhook.URL)
	m.Remit("triggers", "add", "Save", "--topic", "ravi.>", "--message", "Kept.", "--cooldown", "0", "--exec", "cat >> events")

	const hostile = "<!channel>$(touch pwned)"
	m.mayUse(hostile)
	if got := decode[firing](t, runtime.await(t, "Review it.")[0]); got.Event.Denied != "tool:"+hostile {
		t.Errorf("published %+v", got)
	}
	if got := m.firings("Alert", 1); got[0].Failures != nil {
		t.Fatalf("recorded %+v", got)
	}
	if text := decode[struct{ Text string }](t, <-posted).Text; !strings.HasPrefix(text, "Alert: Review it.") || !strings.Contains(text, "&lt;!channel&gt;") {
		t.Errorf("posted %q", text)
	}

	// A restart loses no event and repeats none, and a cooldown outlasts it.
	m.firings("Save", 1)
	if err := m.daemon.end(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	m.hook("Skill")
	m.startDaemon()
	m.firings("Save", 2)
	m.Remit("triggers", "disable", "Save")
	time.Sleep(time.Second)
	m.hook("WhileOff")
	m.Remit("triggers", "enable", "Save")
	m.mayUse("Last")
	saved := m.firings("Save", 3)
	if events := m.Read("events"); len(saved) != 3 || saved[0].Event.Denied != "tool:Last" || strings.Count(events, "\n") != 3 || !strings.Contains(events, "touch pwned") {
		t.Errorf("fired %+v, and the command read %s", saved, events)
	}
	if alerts := m.firings("Alert", 1); len(alerts) != 1 {
		t.Errorf("fired %d times in its cooldown", len(alerts))
	}
}

func TestTriggersCannotLoop(t *testing.T) {
	m := newMachine(t)
	m.startDaemon()
	m.Remit("triggers", "add", "Marked", "--topic", ">", "--message", "m", "--cooldown", "0", "--exec", "REMIT_AGENT_ID=dev remit daemon stop")
	m.mayUse("Skill")
	m.firings("Marked", 1)
	m.mayUse("Last")
	// Denials fire in order, so one that the command caused would have come between.
	if got := m.firings("Marked", 2); got[0].Event.Denied != "tool:Last" || !strings.Contains(got[0].Failures[0], "Permission denied") {
		t.Errorf("fired %+v", got)
	}
	m.Remit("triggers", "remove", "Marked")

	echo := strings.Join(m.withToken("pub", "app.ping", "{}").Args, " ")
	m.Remit("triggers", "add", "Echo", "--topic", "app.ping", "--message", "m", "--cooldown", "0", "--exec", echo+"; sleep 0.1")
	eventually(t, "the trigger to listen", func() bool {
		m.Run(m.withToken("pub", "app.ping", "{}"))
		time.Sleep(time.Second)
		return strings.Contains(m.result("triggers", "log", "Echo"), "app.ping")
	})
	eventually(t, "the loop to end", func() bool {
		before := m.result("triggers", "log", "Echo", "-n", "0")
		time.Sleep(time.Second)
		return strings.Contains(m.daemon.said(), "setting itself off") && m.result("triggers", "log", "Echo", "-n", "0") == before
	})
}

func TestDoctorsTrialIsNoEvent(t *testing.T) {
	m := newMachine(t)
	m.startDaemon()
	listener := m.subscribe(m.natsCommand("sub", "ravi.audit.denied"))
	m.Remit("triggers", "add", "Alert", "--topic", "ravi.audit.denied", "--message", "m", "--cooldown", "0")
	m.Remit("install", "claude-code")
	m.Remit("doctor")
	// A caller who can choose its session gains nothing by that name.
	m.request(http.DefaultClient, http.MethodPost, "/access/v1/evaluation", m.token, `{"context":{"session":"doctor"},`+useOf("Skill")[1:])
	if got := deniedIn(t, listener.await(t, "tool:Skill")); len(got) != 1 {
		t.Errorf("heard %v", got)
	}
	if got := m.firings("Alert", 1); len(got) != 1 || got[0].Event.Denied != "tool:Skill" {
		t.Errorf("fired %+v", got)
	}
}
