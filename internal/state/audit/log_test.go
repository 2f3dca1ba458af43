package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func sample(command string) *Entry {
	bash := rebac.Use.On(rebac.Tool, "Bash")
	return &Entry{
		Agent: "dev", Session: "s1", Point: Hook, Tool: "Bash", Dir: "/app",
		Input: analysis.Input{Command: command},
		Needs: EncodeNeeds(
			policy.Relation(bash),
			policy.Run(policy.Command{Program: "cat", Operands: []string{"a.txt"}}),
			policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: "/app/a.txt"}),
		),
		Decision: policy.Decision{Verdict: policy.Allow, Relations: []rebac.Permission{bash}, Grants: []string{"project"}},
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// openSmall returns a log that rotates every few lines.
func openSmall(tb testing.TB, home string) *Log {
	tb.Helper()
	log := Open(home)
	log.partSize = 4 << 10
	tb.Cleanup(func() { must(tb, log.Close()) })
	return log
}

func fill(tb testing.TB, log *Log, count int) {
	tb.Helper()
	for range count {
		must(tb, log.Append(sample("cat a.txt")))
	}
}

func collect(tb testing.TB, records iter.Seq2[Record, error]) (all []Record) {
	tb.Helper()
	for record, err := range records {
		must(tb, err)
		all = append(all, record)
	}
	return all
}

func wantSound(tb testing.TB, log *Log, entries uint64) {
	tb.Helper()
	if head, err := log.Verify(Verification{}); err != nil || head.Seq != entries {
		tb.Fatalf("Verify gives %v, %v; want %d sound entries", head, err, entries)
	}
}

func edit(tb testing.TB, path string, change func([]byte) []byte) {
	tb.Helper()
	content, err := os.ReadFile(path)
	must(tb, err)
	must(tb, os.WriteFile(path, change(content), 0o600))
}

func TestLinesHoldTheEntries(t *testing.T) {
	log := openSmall(t, filepath.Join(t.TempDir(), "new home"))
	call, change := sample("cat a.txt && echo é > b\n"), &Entry{Point: CLI, Change: "grant agent:dev use tool:Bash"}
	must(t, log.Append(call, change))

	records := collect(t, log.Forward(0, Filter{}))
	if len(records) != 2 || !reflect.DeepEqual(records[0].Entry, *call) || !reflect.DeepEqual(records[1].Entry, *change) {
		t.Fatalf("read back %+v", records)
	}
	for i, want := range []string{
		"agent dir grants id input needs point prev relations seq session time tool verdict", "change id point prev seq time",
	} {
		var members map[string]json.RawMessage
		must(t, json.Unmarshal(records[i].Line, &members))
		for key := range strings.FieldsSeq(want) {
			if members[key] == nil || len(members) != len(strings.Fields(want)) {
				t.Errorf("%s: want exactly %s", records[i].Line, want)
			}
		}
	}
	if !bytes.Contains(records[0].Line, []byte("&& echo é > b")) {
		t.Errorf("the command cannot be found with grep: %s", records[0].Line)
	}
	for path, want := range map[string]os.FileMode{log.home: 0o700, log.path: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}

func TestTornTailIsMended(t *testing.T) {
	source := openSmall(t, t.TempDir())
	fill(t, source, 2)
	content, err := os.ReadFile(source.path)
	must(t, err)
	for cut := range len(content) {
		must(t, os.WriteFile(source.path, content[:cut], 0o600))
		// A line that lacks only its newline is kept.
		kept := uint64(bytes.Count(content[:cut+1], []byte("\n")))
		must(t, source.Close())
		fill(t, source, 1)
		wantSound(t, source, kept+1)
	}
}

func TestZeroFilledTailIsMended(t *testing.T) {
	log := openSmall(t, t.TempDir())
	fill(t, log, 2)
	must(t, os.Truncate(log.path, maxLine+5000))
	wantRecords := len(collect(t, log.Backward(0, Filter{})))
	fill(t, log, 1)
	wantSound(t, log, uint64(wantRecords)+1)
}

func TestDamagedLastLineStopsNoCall(t *testing.T) {
	log := openSmall(t, t.TempDir())
	fill(t, log, 2)
	edit(t, log.path, func(content []byte) []byte { return append(content, "garbage\n"...) })
	entry := sample("ls")
	must(t, log.Append(entry))
	_, err := log.Verify(Verification{})
	if broken, _ := errors.AsType[*BreakError](err); broken == nil || broken.Seq != 3 || entry.Seq != 4 {
		t.Errorf("got seq %d and %v, want 4 and a break at 3", entry.Seq, err)
	}
	if found, err := log.Find(entry.ID); err != nil || found.Seq != 4 {
		t.Errorf("the entry after the damage is not found: %v", err)
	}
}

func TestCrashDuringRotation(t *testing.T) {
	for _, leavesEmptyFile := range []bool{false, true} {
		log := openSmall(t, t.TempDir())
		fill(t, log, 3)
		must(t, os.Rename(log.path, filepath.Join(log.home, sealedName(3))))
		if leavesEmptyFile {
			must(t, os.WriteFile(log.path, nil, 0o600))
		}
		wantSound(t, log, 3)
		fill(t, log, 1)
		wantSound(t, log, 4)
	}
}

func TestLockedLogFailsInTime(t *testing.T) {
	log := openSmall(t, t.TempDir())
	log.lockWait = 20 * time.Millisecond
	fill(t, log, 1)
	holder, err := os.Open(log.path)
	must(t, err)
	must(t, syscall.Flock(int(holder.Fd()), syscall.LOCK_EX))
	if err := log.Append(sample("ls")); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("got %v, want an error that names the lock", err)
	}
	wantSound(t, log, 1)
	must(t, holder.Close())
	fill(t, log, 1)
	wantSound(t, log, 2)
}

func TestLongInputIsCut(t *testing.T) {
	log := openSmall(t, t.TempDir())
	long := sample(strings.Repeat("é", 1<<19))
	must(t, log.Append(long))
	records := collect(t, log.Forward(0, Filter{}))
	if !strings.HasSuffix(records[0].Input.Command, "é…[1015808 more bytes]") || !reflect.DeepEqual(records[0].Needs, long.Needs) {
		t.Errorf("the long command is logged as %.200s", records[0].Line)
	}
}

func TestGoroutinesShareALog(t *testing.T) {
	home := t.TempDir()
	logs := []*Log{openSmall(t, home), openSmall(t, home)}
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			for range 25 {
				if err := logs[i%2].Append(sample("a"), sample("b")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	wantSound(t, logs[0], 16*25*2)
}

// TestMain lets the test binary stand in for a process that writes the log.
func TestMain(m *testing.M) {
	home := os.Getenv("WRITER_HOME")
	if home == "" {
		os.Exit(m.Run())
	}
	log := Open(home)
	log.partSize, log.lockWait = 16<<10, time.Minute
	if os.Getenv("WRITER_DISK_FULL") != "" {
		signal.Ignore(syscall.SIGXFSZ)
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 3000, Max: 3000}); err != nil {
			panic(err)
		}
	}
	for range 100 {
		first, second := sample("a"), sample("b")
		if err := log.Append(first, second); err != nil {
			fmt.Fprint(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Printf("%s\n%s\n", first.ID, second.ID)
	}
}

func writer(t *testing.T, home string, variables ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	command := exec.CommandContext(t.Context(), self)
	command.Env = append(append(os.Environ(), "WRITER_HOME="+home), variables...)
	return command
}

func TestProcessesShareALogWhileSomeAreKilled(t *testing.T) {
	log := openSmall(t, t.TempDir())
	acknowledged := make([][]string, 24)
	var group sync.WaitGroup
	for i := range acknowledged {
		command := writer(t, log.home)
		output, err := command.StdoutPipe()
		must(t, err)
		must(t, command.Start())
		group.Go(func() {
			for ids := bufio.NewScanner(output); ids.Scan(); {
				if acknowledged[i] = append(acknowledged[i], ids.Text()); i%2 == 1 && len(acknowledged[i]) == i {
					_ = command.Process.Kill()
				}
			}
			if err := command.Wait(); err != nil && i%2 == 0 {
				t.Error(err)
			}
		})
	}
	for range 10 {
		if _, err := log.Verify(Verification{}); err != nil {
			t.Errorf("while others write: %v", err)
		}
	}
	group.Wait()
	fill(t, log, 1)

	logged := map[string]bool{}
	for _, record := range collect(t, log.Forward(0, Filter{})) {
		logged[record.ID] = true
	}
	wantSound(t, log, uint64(len(logged)))
	all := slices.Concat(acknowledged...)
	if lost := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return logged[id] }); len(lost) > 0 || len(all) < 12*200 {
		t.Errorf("of %d acknowledged entries, these are lost: %v", len(all), lost)
	}
}

func TestShortWriteLeavesNothing(t *testing.T) {
	log := openSmall(t, t.TempDir())
	ids, err := writer(t, log.home, "WRITER_DISK_FULL=1").Output()
	if failure, _ := errors.AsType[*exec.ExitError](err); failure == nil || !bytes.Contains(failure.Stderr, []byte("file too large")) {
		t.Fatalf("the writer ended with %v", err)
	}
	content, err := os.ReadFile(log.path)
	must(t, err)
	if !bytes.HasSuffix(content, []byte("}\n")) {
		t.Errorf("a partial line is left: %s", content)
	}
	wantSound(t, log, uint64(bytes.Count(ids, []byte("\n"))))
}

func FuzzAppendAfterAnyTail(f *testing.F) {
	f.Add([]byte(`{"seq":3,"time":"20`))
	f.Add([]byte("\n\n\x00"))
	f.Add([]byte(`{"seq":9223372036854775807,"prev":"` + strings.Repeat("0", 64) + `"}`))
	f.Fuzz(func(t *testing.T, tail []byte) {
		log := Open(t.TempDir())
		defer log.Close()
		fill(t, log, 2)
		var before []byte
		edit(t, log.path, func(content []byte) []byte { before = content; return slices.Concat(content, tail) })
		entry := sample("after")
		must(t, log.Append(entry))
		if after, _ := os.ReadFile(log.path); !bytes.HasPrefix(after, before) {
			t.Fatal("an acknowledged line is lost")
		}
		for record, err := range log.Backward(0, Filter{}) {
			if err != nil || record.ID != entry.ID {
				t.Fatalf("the newest entry is %s, %v", record.Line, err)
			}
			break
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	log := Open(b.TempDir())
	defer log.Close()
	entry := sample("cat a.txt")
	b.Run("kept open", func(b *testing.B) {
		for b.Loop() {
			must(b, log.Append(entry))
		}
	})
	b.Run("opened each time", func(b *testing.B) {
		for b.Loop() {
			must(b, errors.Join(log.Append(entry), log.Close()))
		}
	})
}
