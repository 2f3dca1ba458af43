package trigger

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/remit/internal/state/store"
)

func second(n int) time.Time { return time.Unix(int64(1_000_000+n), 0) }

func TestCooldownRunsFromTheEventThatFired(t *testing.T) {
	g := gate{cooldown: 5 * time.Second}
	for at, want := range "x----x----x" {
		depth, fires := g.admit(second(at))
		if fires != (want == 'x') || fires && at > 0 && g.skipped != 4 {
			t.Errorf("at %d: fires %v, after %d skipped", at, fires, g.skipped)
		}
		if fires {
			g.fired(second(at), delivery{second(at), second(at), depth})
		}
	}
}

// firings plays a trigger each of whose deliveries takes 10 seconds and causes so many events.
func firings(events []int, causes int) (count int) {
	var g gate
	for now := 100; len(events) > 0 && count < 10_000; events = events[1:] {
		if depth, fires := g.admit(second(events[0])); fires {
			g.fired(second(events[0]), delivery{second(now), second(now + 10), depth})
			for range causes {
				events = append(events, now+5)
			}
			now, count = now+11, count+1
		}
	}
	return count
}

func TestLoopsEndAndBurstsDoNot(t *testing.T) {
	if got := firings([]int{0}, 1); got != longestChain {
		t.Errorf("a loop fired %d times", got)
	}
	if got := firings([]int{0}, 2); got != 1<<longestChain-1 {
		t.Errorf("a loop that branches fired %d times", got)
	}
	if got := firings(make([]int, 500), 0); got != 500 {
		t.Errorf("a burst of 500 fired %d times", got)
	}
}

func TestWebhookGivesUpOnARefusal(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusFound} {
		var calls atomic.Int32
		hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		}))
		if err := callWebhook(t.Context(), hook.URL+"/s3cr3t", Firing{}); err == nil || calls.Load() != 1 {
			t.Errorf("%d: %v after %d calls", status, err, calls.Load())
		}
		hook.Close()
		if _, err := post(t.Context(), hook.URL+"/s3cr3t", "", nil, time.Second); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("with the server gone: %v", err)
		}
	}
}

func TestCommandFailureIsTold(t *testing.T) {
	err := runCommand(t.Context(), store.Trigger{ID: "t1", Exec: `read -r event; echo "$REMIT_TRIGGER $event" >&2; exit 3`}, Firing{Event: []byte(`"$(x)"`)},
		receipt(t.TempDir()+"/started"))
	if err == nil || err.Error() != `exit status 3: t1 "$(x)"` {
		t.Error(err)
	}
}

func TestATornLineCostsNoLaterFiring(t *testing.T) {
	history := &History{path: filepath.Join(t.TempDir(), "firings.jsonl")}
	if err := os.WriteFile(history.path, []byte(`{"trigger":"to`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := history.add(Firing{Trigger: "t1"}); err != nil {
		t.Fatal(err)
	}
	if got, err := history.Firings(); err != nil || len(got) != 1 || got[0].Trigger != "t1" {
		t.Errorf("got %v, %v", got, err)
	}
}
