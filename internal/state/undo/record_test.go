package undo

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestRecordKeepsAFileBeforeItIsRemoved(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	name := project + "/a"
	if err := os.WriteFile(name, []byte("work"), 0o600); err != nil {
		t.Fatal(err)
	}
	var folders cursor
	defer folders.close()
	e, err := folders.entry(name)
	if err != nil {
		t.Fatal(err)
	}
	j := NewSession(home, []string{project}).Begin(Call{ID: "1abcd"})
	if err := errors.Join(j.Record(Change{Kind: Remove, Entry: e}, func() error { return os.Remove(name) }), j.Settle()); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(filepath.Join(j.folder, "1")); string(data) != "work" {
		t.Errorf("kept %q", data)
	}
}
