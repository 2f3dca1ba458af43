package relay

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.com/remit/internal/state/audit"
)

func TestRelayResumes(t *testing.T) {
	home := t.TempDir()
	log := audit.Open(home)
	defer log.Close()
	write := func(changes ...string) {
		for _, change := range changes {
			if err := log.Append(&audit.Entry{Change: change}); err != nil {
				t.Fatal(err)
			}
		}
	}
	// expect runs a relay whose receiver takes one record at a time and then fails.
	expect := func(want ...string) {
		t.Helper()
		ctx, stop := context.WithTimeout(t.Context(), 20*time.Second)
		defer stop()
		var got []string
		(&Relay{
			Log: log, Reader: audit.Reader{Cursor: filepath.Join(home, "cursor")}, Logger: slog.New(slog.DiscardHandler),
			Deliver: func(_ context.Context, records []audit.Record) (int, error) {
				if got = append(got, records[0].Change); len(got) == len(want) {
					stop()
				}
				return 1, errors.New("full")
			},
		}).Run(ctx)
		if !slices.Equal(got, want) {
			t.Errorf("delivered %v, want %v", got, want)
		}
	}
	write("a", "b", "c")
	expect("a", "b")
	write("d")
	expect("c", "d")

	// A new log that has grown past the cursor is delivered from its start.
	if err := os.Remove(filepath.Join(home, "audit.jsonl")); err != nil {
		t.Fatal(err)
	}
	write("1", "2", "3", "4", "5")
	expect("1", "2")
}
