package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"example.com/remit/rebac"
)

var useBash = Relation{Subject: Agent("dev"), Permission: rebac.Use.On(rebac.Tool, "Bash"), Source: Manual}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(s *Store, relation Relation) error {
	return s.Update(func(tx *Tx) error { _, err := tx.AddRelation(relation); return err })
}

// warmStore returns a store in which dev may use Bash, and a compiled copy says so.
func warmStore(t *testing.T) (s *Store, compiledCopy string) {
	t.Helper()
	s = Open(filepath.Join(t.TempDir(), "a home?"))
	t.Cleanup(func() { must(t, s.Close()) })
	must(t, add(s, useBash))
	if allowed, err := mayUseBash(s); !allowed {
		t.Fatal("not allowed to begin with: ", err)
	}
	return s, filepath.Join(filepath.Dir(s.path), "compiled", "dev.bin")
}

// mayUseBash asks as a new hook process would.
func mayUseBash(s *Store) (bool, error) {
	fresh := Open(filepath.Dir(s.path))
	defer fresh.Close()
	record, err := fresh.CompiledRecord("dev")
	return err == nil && record.Held.Check(useBash.Permission).Allowed(), err
}

// outsider opens the database as another program would.
func outsider(t *testing.T, s *Store, sql string) {
	t.Helper()
	conn, err := sqlite3.Open(s.path)
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close()) })
	must(t, conn.Exec(sql))
}

func TestCompiledCopyServesWithoutSQLite(t *testing.T) {
	s, _ := warmStore(t)
	fresh := Open(filepath.Dir(s.path))
	record, err := fresh.CompiledRecord("dev")
	if err != nil || !record.Held.Check(useBash.Permission).Allowed() || fresh.conn != nil {
		t.Errorf("record %+v, error %v, connection %v", record, err, fresh.conn)
	}
}

func TestNoStateOfTheDatabaseLeavesTheCopyMorePermissive(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(t *testing.T, s *Store)
		wantError string
	}{
		"revoked": {change: func(t *testing.T, s *Store) {
			must(t, s.Update(func(tx *Tx) error { _, err := tx.RemoveRelations(Filter{}); return err }))
		}},
		"edited by hand": {change: func(t *testing.T, s *Store) { outsider(t, s, "DELETE FROM relations") }},
		"edited in a write-ahead log": {change: func(t *testing.T, s *Store) {
			outsider(t, s, "PRAGMA journal_mode = WAL")
			_, _ = mayUseBash(s)
			outsider(t, s, "DELETE FROM relations")
		}},
		"removed": {change: func(t *testing.T, s *Store) { must(t, os.Remove(s.path)) }},
		"overwritten": {wantError: "is damaged", change: func(t *testing.T, s *Store) {
			must(t, os.WriteFile(s.path, []byte(strings.Repeat("garbage ", 1000)), 0o600))
		}},
		"cut short":  {wantError: "is damaged", change: func(t *testing.T, s *Store) { must(t, os.Truncate(s.path, 5000)) }},
		"a bad row":  {wantError: "is damaged", change: func(t *testing.T, s *Store) { outsider(t, s, "UPDATE relations SET relation = 'own'") }},
		"newer":      {wantError: "from a newer Remit", change: func(t *testing.T, s *Store) { outsider(t, s, "PRAGMA user_version = 999") }},
		"held tight": {wantError: "is locked", change: func(t *testing.T, s *Store) { outsider(t, s, "BEGIN EXCLUSIVE") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, _ := warmStore(t)
			c.change(t, s)
			allowed, err := mayUseBash(s)
			if allowed || (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("allowed %v with error %v; want a denial with error %q", allowed, err, c.wantError)
			}
		})
	}
}

func TestDamagedCopyIsRenewed(t *testing.T) {
	s, path := warmStore(t)
	whole, err := os.ReadFile(path)
	must(t, err)
	for length := 0; length < len(whole); length += 17 {
		must(t, os.Remove(path))
		must(t, os.WriteFile(path, whole[:length], 0o600))
		if allowed, err := mayUseBash(s); !allowed {
			t.Fatalf("cut at %d: %v", length, err)
		}
	}
}

func FuzzNoDamageToACopyGivesMore(f *testing.F) {
	path, header := filepath.Join(f.TempDir(), "dev.bin"), compiledHeader("dev", Stamp{})
	if err := writeCompiled(path, header, &Record{Known: true, Held: rebac.NewSet(useBash.Permission)}); err != nil {
		f.Fatal(err)
	}
	sound := mapFile(path)
	for at := range sound {
		f.Add(uint(at), byte(1))
	}
	f.Fuzz(func(t *testing.T, at uint, flipped byte) {
		data := slices.Clone(sound)
		data[at%uint(len(data))] ^= flipped
		record, ok := decodeCompiled(data, header)
		if ok && (!record.Known || record.Held.IsSuperadmin() || record.Held.Check(rebac.Use.On(rebac.Tool, "Read")).Allowed()) {
			t.Errorf("read %+v", record)
		}
	})
}

// Where the file system ignores case, the copies of dev and Dev have one name.
func TestAnotherAgentsCopyIsNotUsed(t *testing.T) {
	s, path := warmStore(t)
	must(t, os.Rename(path, filepath.Join(filepath.Dir(path), "Dev.bin")))
	if record, err := s.CompiledRecord("Dev"); err != nil || record.Known {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestFailedUpdateChangesNothing(t *testing.T) {
	s, _ := warmStore(t)
	failure := errors.New("no room in the log")
	err := s.Update(func(tx *Tx) error {
		_, err := tx.RemoveRelations(Filter{})
		return errors.Join(err, failure)
	})
	if allowed, _ := mayUseBash(s); !errors.Is(err, failure) || !allowed {
		t.Errorf("error %v, still allowed %v", err, allowed)
	}
}

func TestManyConnectionsCreateAndWriteAtOnce(t *testing.T) {
	const writers, each = 8, 5
	home := filepath.Join(t.TempDir(), "state")
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			s := Open(home)
			defer s.Close()
			for i := range each {
				permission := rebac.Use.On(rebac.Tool, fmt.Sprint(writer, "-", i))
				err := add(s, Relation{Subject: Agent("dev"), Permission: permission, Source: Manual})
				if record, readErr := s.CompiledRecord("dev"); err != nil || readErr != nil || !record.Held.Check(permission).Allowed() {
					t.Errorf("%s is not held: %v, %v", permission, err, readErr)
				}
			}
		})
	}
	group.Wait()
	s := Open(home)
	defer s.Close()
	must(t, s.View(func(tx *Tx) error {
		relations, err := tx.Relations(Filter{})
		if len(relations) != writers*each {
			t.Errorf("%d relations survive", len(relations))
		}
		return err
	}))
	for path, want := range map[string]os.FileMode{home: 0o700, s.path: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is not private: %v, %v", path, info.Mode(), err)
		}
	}
}

func TestTeamsInALoopEnd(t *testing.T) {
	s, _ := warmStore(t)
	a, b := rebac.Entity{Type: rebac.Team, ID: "a"}, rebac.Entity{Type: rebac.Team, ID: "b"}
	useRead := rebac.Use.On(rebac.Tool, "Read")
	for _, relation := range []Relation{
		{Subject: Agent("dev"), Permission: rebac.Member.On(rebac.Team, "a"), Source: Manual},
		{Subject: a, Permission: rebac.Member.On(rebac.Team, "b"), Source: Manual},
		{Subject: b, Permission: rebac.Member.On(rebac.Team, "a"), Source: Manual},
		{Subject: b, Permission: useRead, Source: Manual},
	} {
		must(t, add(s, relation))
	}
	if record, err := s.CompiledRecord("dev"); err != nil || !record.Held.Check(useRead).Allowed() {
		t.Errorf("%+v, %v", record, err)
	}
}
