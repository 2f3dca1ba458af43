package audit

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/remit/internal/policy"
)

func seqs(records []Record) (all []uint64) {
	for _, record := range records {
		all = append(all, record.Seq)
	}
	return all
}

func TestReadingFromEverySeq(t *testing.T) {
	log := openSmall(t, t.TempDir())
	log.partSize = 40 << 10
	var entries []*Entry
	var all []uint64
	for i := range 40 {
		// Some lines are longer than a first read.
		entry := sample(strings.Repeat("x ", i*i*7%5000))
		must(t, log.Append(entry))
		entries, all = append(entries, entry), append(all, entry.Seq)
	}
	if parts, _ := sealedParts(log.home); len(parts) < 3 {
		t.Fatalf("the log has only %d sealed parts", len(parts))
	}
	for i := range len(all) + 1 {
		seq := uint64(i + 1)
		if got := seqs(collect(t, log.Forward(seq, Filter{}))); !slices.Equal(got, all[i:]) {
			t.Errorf("forward from %d: %v", seq, got)
		}
		got := seqs(collect(t, log.Backward(seq, Filter{})))
		if slices.Reverse(got); !slices.Equal(got, all[:i]) {
			t.Errorf("backward from %d: %v", seq, got)
		}
	}
	for _, entry := range entries {
		if found, err := log.Find(strings.ToUpper(entry.ID)); err != nil || found.Seq != entry.Seq {
			t.Errorf("Find(%s) gives %d, %v", entry.ID, found.Seq, err)
		}
	}
	for _, id := range []string{"", "7", "7-0000", "99-abcd"} {
		if _, err := log.Find(id); err == nil {
			t.Errorf("Find(%q) finds something", id)
		}
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	log := Open(filepath.Join(t.TempDir(), "absent"))
	wantSound(t, log, 0)
	if records := collect(t, log.Backward(0, Filter{})); len(records) != 0 {
		t.Errorf("got %v", records)
	}
	if _, err := os.Stat(log.home); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the home exists: %v", err)
	}
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(buffer []byte, offset int64) (int, error) {
	c.bytes += len(buffer)
	return c.ReaderAt.ReadAt(buffer, offset)
}

func TestSeekReadsLittle(t *testing.T) {
	log := Open(t.TempDir())
	defer log.Close()
	fill(t, log, 5000)
	file := &countingReader{ReaderAt: log.file}
	offset, err := seek(file, log.size, 3456)
	must(t, err)
	if _, seq, _ := firstSeqFrom(log.file, offset); seq != 3456 || file.bytes > int(log.size)/20 {
		t.Errorf("found entry %d by reading %d of %d bytes", seq, file.bytes, log.size)
	}
}

func TestFilter(t *testing.T) {
	log := openSmall(t, t.TempDir())
	entries := []*Entry{
		{Agent: "dev", Session: "a", Point: Hook, Tool: "Bash", Decision: policy.Decision{Verdict: policy.Allow}},
		{Agent: "dev", Session: "b", Point: Gateway, Tool: "Read", Decision: policy.Decision{Verdict: policy.Deny}},
		{Agent: `jo"sé`, Subagent: "dev", Session: "a", Point: Hook, Tool: "Read", Decision: policy.Decision{Verdict: policy.WouldDeny}},
	}
	for _, entry := range entries {
		time.Sleep(time.Millisecond)
		must(t, log.Append(entry))
	}
	for filter, want := range map[Filter][]uint64{
		{}: {1, 2, 3}, {Agent: "dev"}: {1, 2}, {Agent: `jo"sé`}: {3}, {Agent: "de"}: nil, {Session: "a"}: {1, 3}, {Point: Gateway}: {2},
		{Tool: "Read", Point: Hook}: {3}, {Verdict: policy.Deny}: {2}, {Since: entries[1].Time}: {2, 3}, {Until: entries[1].Time}: {1},
	} {
		forward, backward := seqs(collect(t, log.Forward(0, filter))), seqs(collect(t, log.Backward(0, filter)))
		if slices.Reverse(backward); !slices.Equal(forward, want) || !slices.Equal(backward, want) {
			t.Errorf("%+v selects %v and %v, want %v", filter, forward, backward, want)
		}
	}
}

func TestTicksAreThoseOfOneAgent(t *testing.T) {
	log := openSmall(t, t.TempDir())
	must(t, log.Append(
		&Entry{Agent: "dev", Decision: policy.Decision{Verdict: policy.Allow}},
		&Entry{Agent: `<jo"sé>`, Subagent: "dev", Decision: policy.Decision{Verdict: policy.Deny}},
		&Entry{Agent: "dev", Change: "clear"},
	))
	for agent, want := range map[string][]policy.Verdict{"": {policy.Deny, policy.Allow}, "dev": {policy.Allow}, `<jo"sé>`: {policy.Deny}, "de": nil} {
		var got []policy.Verdict
		for tick, err := range log.Ticks(0, 4, agent) {
			must(t, err)
			got = append(got, tick.Verdict)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", agent, got, want)
		}
	}
}

func TestFollowCrossesRotation(t *testing.T) {
	home := t.TempDir()
	writer, written := openSmall(t, home), make(chan error, 1)
	go func() {
		var err error
		for range 200 {
			time.Sleep(500 * time.Microsecond)
			err = errors.Join(err, writer.Append(sample("ls")))
		}
		written <- err
	}()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	next := uint64(1)
	for record, err := range Open(home).Follow(ctx, 1, Filter{}) {
		if err != nil || record.Seq != next {
			t.Fatalf("got entry %d and %v, want entry %d", record.Seq, err, next)
		}
		if next++; next > 200 {
			stop()
		}
	}
	if must(t, <-written); next != 201 {
		t.Errorf("Follow ended before entry %d", next)
	}
}

func TestFollowRestartsWithANewLog(t *testing.T) {
	log := openSmall(t, t.TempDir())
	fill(t, log, 1)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var first Record
	for record, err := range log.Follow(ctx, 500, Filter{}) {
		must(t, err)
		first = record
		break
	}
	if first.Seq != 1 {
		t.Errorf("Follow starts at %d", first.Seq)
	}
}

func TestVerifyFindsEveryChangedByte(t *testing.T) {
	log := openSmall(t, t.TempDir())
	for range 3 {
		must(t, log.Append(&Entry{Point: CLI, Change: "clear"}))
	}
	saved, err := log.Head()
	must(t, err)
	if parsed, err := ParseHead(saved.String()); err != nil || parsed != saved {
		t.Fatalf("%v is read back as %v, %v", saved, parsed, err)
	}
	content, err := os.ReadFile(log.path)
	must(t, err)
	for at := range content {
		changed := bytes.Clone(content)
		changed[at] ^= 1
		must(t, os.WriteFile(log.path, changed, 0o600))
		_, err := log.Verify(Verification{Saved: saved})
		// A changed prev cannot be told from a change to the line before.
		line := uint64(1 + bytes.Count(content[:at], []byte("\n")))
		if broken, _ := errors.AsType[*BreakError](err); broken == nil || broken.Seq != line && broken.Seq != line-1 {
			t.Fatalf("a change to byte %d, on line %d, gives %v", at, line, err)
		}
	}
}

func TestVerifyNamesTheBreak(t *testing.T) {
	const entries = 30
	dropLine := func(index int) func([]byte) []byte {
		return func(content []byte) []byte {
			return bytes.Join(slices.Delete(slices.Collect(bytes.Lines(content)), index, index+1), nil)
		}
	}
	for want, damage := range map[string]func(log *Log, parts []part) error{
		"entry 3: entry 4 stands in its place":    func(_ *Log, parts []part) error { edit(t, parts[0].path, dropLine(2)); return nil },
		"stands in its place":                     func(_ *Log, parts []part) error { return os.Remove(parts[1].path) },
		"entry 1: it is missing, and the log sta": func(_ *Log, parts []part) error { return os.Remove(parts[0].path) },
		"the log ends before it":                  func(log *Log, _ []part) error { return os.Remove(log.path) },
		"entry 30: it does not match the saved head": func(log *Log, _ []part) error {
			err := os.RemoveAll(log.home)
			fill(t, log, entries+1)
			return err
		},
	} {
		log := openSmall(t, t.TempDir())
		fill(t, log, entries)
		saved, err := log.Verify(Verification{})
		must(t, err)
		parts, err := sealedParts(log.home)
		must(t, errors.Join(err, damage(log, parts)))
		if _, err := log.Verify(Verification{Saved: saved}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestVerifyAfterPruningAndGrowth(t *testing.T) {
	log := openSmall(t, t.TempDir())
	fill(t, log, 20)
	saved, err := log.Head()
	must(t, err)
	fill(t, log, 10)
	parts, err := sealedParts(log.home)
	must(t, errors.Join(err, os.Remove(parts[0].path)))
	if head, err := log.Verify(Verification{From: parts[0].last + 1, Saved: saved}); err != nil || head.Seq != 30 {
		t.Errorf("got %v, %v", head, err)
	}
}

func FuzzLinesAgreeInBothDirections(f *testing.F) {
	f.Add([]byte("a\n\nbc\ntorn"), uint16(3))
	f.Add([]byte("x"), uint16(9000))
	f.Fuzz(func(t *testing.T, unit []byte, repeats uint16) {
		content := append(bytes.Repeat(unit[:min(len(unit), 20)], int(repeats%10000)), unit...)
		want := strings.Split(string(content), "\n")
		want = want[:len(want)-1]
		var forward, backward []string
		for line, err := range linesFrom(bytes.NewReader(content), 0) {
			must(t, err)
			forward = append(forward, string(content[line.offset:line.end()-1]))
		}
		for line, err := range linesBefore(bytes.NewReader(content), int64(len(content))) {
			must(t, err)
			if line.whole {
				backward = append(backward, string(line.text))
			}
		}
		if slices.Reverse(backward); !slices.Equal(forward, want) || !slices.Equal(backward, want) {
			t.Errorf("of %d lines, %d are read forward and %d backward, or they differ", len(want), len(forward), len(backward))
		}
	})
}
