package audit

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func TestPruningKeepsTheChainAndWhatIsNotShipped(t *testing.T) {
	log := Open(t.TempDir())
	log.partSize = 1 << 10
	entries := make([]Entry, 100)
	for i := range entries {
		entries[i].Change = "x"
		must(t, log.Append(&entries[i]))
	}
	prune := func(now time.Time, readers ...Reader) uint64 {
		t.Helper()
		through, err := log.Prune(now, readers...)
		must(t, err)
		_, err = log.Verify(Verification{})
		must(t, err)
		return through
	}
	cursor := filepath.Join(log.home, "cursor")
	must(t, os.WriteFile(cursor, []byte(entries[19].ID), 0o600))
	later := time.Now().Add(48 * time.Hour)
	if prune(later) != 0 {
		t.Error("the log was pruned with no retention")
	}
	must(t, log.SetRetention(Retention{Age: 24 * time.Hour}))
	if young, unshipped := prune(time.Now()), prune(later, Reader{Cursor: cursor}); young != 0 || unshipped == 0 || unshipped > 20 || log.First() != unshipped+1 {
		t.Errorf("pruned through %d of young entries, and %d where 20 were shipped", young, unshipped)
	}
	must(t, os.WriteFile(cursor, []byte(entries[4].ID), 0o600))
	if got := log.Position(cursor); got != 5 {
		t.Errorf("a reader at a pruned entry is at %d", got)
	}
	must(t, log.SetRetention(Retention{Size: 8 << 10}))
	if through := prune(time.Now()); through < 40 || through > 90 {
		t.Errorf("by size, pruned through %d", through)
	}

	parts, err := sealedParts(log.home)
	must(t, err)
	must(t, os.Remove(parts[0].path))
	if _, err := log.Verify(Verification{}); err == nil {
		t.Error("a part that was removed by hand went unnoticed")
	}
}

func TestSinceLooksPastAClockThatWasSetBack(t *testing.T) {
	log, now := Open(t.TempDir()), time.Now().UTC()
	var lines []byte
	var head Head
	for _, at := range []time.Time{now, now.Add(-72 * time.Hour), now} {
		lines, head = appendLine(lines, head, new(Entry), []byte(`"point":"cli"`), at)
	}
	must(t, os.WriteFile(log.path, lines, 0o600))
	var seqs []uint64
	for record, err := range log.Backward(0, Filter{Since: now.Add(-time.Hour)}) {
		must(t, err)
		seqs = append(seqs, record.Seq)
	}
	if !slices.Equal(seqs, []uint64{3, 1}) {
		t.Errorf("got %v", seqs)
	}
}

func TestALineStaysSmallAndSaysWhatItLacks(t *testing.T) {
	log := Open(t.TempDir())
	entry := Entry{Input: analysis.Input{Command: strings.Repeat("\x01", maxInput)}, Decision: policy.Decision{Objections: []policy.Objection{{Need: 4999}}}}
	for i := range 5000 {
		entry.Needs = append(entry.Needs, Need{Capabilities: rawx.Read, Resource: rawx.Resource{Kind: rawx.Path, Name: fmt.Sprint("/app/src/", i)}})
	}
	whole := Entry{Input: entry.Input, Needs: entry.Needs[:3]}
	must(t, log.Append(&entry, &whole))
	content, err := os.ReadFile(log.path)
	must(t, err)
	for line := range bytes.Lines(content) {
		if len(line) >= 64<<10 {
			t.Errorf("a line has %d bytes", len(line))
		}
	}
	logged, err := log.Find(entry.ID)
	must(t, err)
	if !logged.IsAbridged() || !policy.IsRefused(logged.Needs.Decode()) || logged.Needs[logged.Objections[0].Need].Resource.Name != "/app/src/4999" {
		t.Errorf("logged %+v", logged.Objections)
	}
	if logged, _ = log.Find(whole.ID); logged.IsAbridged() {
		t.Error("a long input alone made the needs abridged")
	}
}

func TestALineSaysThatItLacksObjections(t *testing.T) {
	log, entry := Open(t.TempDir()), Entry{}
	for i := range 150 {
		entry.Needs = append(entry.Needs, Need{Capabilities: rawx.Read, Resource: rawx.Resource{Kind: rawx.Path, Name: fmt.Sprint("/app/", i)}})
		entry.Objections = append(entry.Objections, policy.Objection{Need: i, Message: strings.Repeat("no ", 200)})
	}
	must(t, log.Append(&entry))
	logged, err := log.Find(entry.ID)
	must(t, err)
	if !logged.IsAbridged() || !strings.Contains(logged.Needs[150].Note, "of its 150 objections") {
		t.Errorf("%d objections of 150 pass for all", len(logged.Objections))
	}
}
