package git

import (
	"strings"
	"testing"
)

func TestOnlyACommitOrATagIsSignable(t *testing.T) {
	id, who := strings.Repeat("a", 40)+"\n", " A Name <a@example.com> 1700000000 -0300\n"
	commit, tag := "tree "+id+"parent "+id+"author"+who+"committer"+who, "object "+id+"type commit\ntag v1\ntagger"+who
	for content, want := range map[string]bool{
		commit + "\ntext\n": true, commit + "\n": true, commit + "encoding latin1\n\ncaf\xe9": true, tag + "\ntext\n": true,
		commit + "mergetag object " + id + " type commit\n \n text\n\nMerge\n": true,
		strings.ReplaceAll(commit, id, strings.Repeat("b", 64)+"\n") + "\n":    true,

		"": false, "I owe you\n": false, commit: false, "\n" + commit + "\n": false, commit + "\na\x00b": false,
		"tree " + id + "\nI owe you\n": false, "certificate version 0.1\npusher" + who + "\n": false,
	} {
		if IsSignable([]byte(content)) != want {
			t.Errorf("%q: want %t", content, want)
		}
	}
}
