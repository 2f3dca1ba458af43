package git_test

import (
	"os"
	"testing"

	"example.com/remit/internal/git"
)

func TestNoFolderIsNotTheWorkingOne(t *testing.T) {
	top := t.TempDir()
	t.Chdir(top)
	if err := os.MkdirAll(".git/objects", 0o700); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]bool{top: true, "": false} {
		if _, found := git.Find(dir); found != want {
			t.Errorf("%q: found is %v", dir, found)
		}
	}
}
