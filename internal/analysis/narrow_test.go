package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
)

func TestADenialOffersTheNarrowerCommand(t *testing.T) {
	w := newWorld(t, "testdata/graded.yaml")
	for i := range 50 {
		w.Write(fmt.Sprintf("secrets/more/%d", i), "")
	}
	w.Write("my app/.env", "")
	for command, want := range map[string]string{
		"grep -rn KEY . | head":             "grep -rn KEY . --exclude=.env --exclude-dir=secrets | head",
		"timeout 5 grep -r -- KEY 'my app'": "timeout 5 grep -r --exclude=.env -- KEY 'my app'",
		"grep -R KEY docs":                  "grep -R KEY docs --exclude=link-env",
		"rg KEY 2>&1":                       "rg KEY -g '!secrets' 2>&1",
		"git grep --no-index KEY 'my app'":  "git grep --no-index KEY 'my app' ':!*.env'",
		"tar czf build/a.tgz 'my app'":      "tar czf build/a.tgz --exclude=.env 'my app'",
		"grep -r KEY secrets":               "",
		"cp -r . build/all":                 "",
	} {
		got := ""
		if narrower := w.check(t, "write", "Bash", analysis.Input{Command: command}).Narrower; narrower != nil {
			got = narrower.Command
		}
		if !sameWords(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	if got := w.check(t, "read", "Grep", analysis.Input{Pattern: "x", Path: "my app", Glob: "*"}).Narrower; got == nil || got.Glob != "* !.env" {
		t.Errorf("Grep: got %+v", got)
	}
}

// sameWords ignores order, which follows that of the folder's entries.
func sameWords(a, b string) bool {
	return slices.Equal(slices.Sorted(strings.FieldsSeq(a)), slices.Sorted(strings.FieldsSeq(b)))
}

func TestSavedHereDocumentsAreLeftOut(t *testing.T) {
	for command, want := range map[string]string{
		"cat > a <<'EOF'\none\ntwo\nEOF\nls":    "cat > a <<'EOF'\n[8 bytes]\nEOF\nls",
		"cat <<EOF | sudo tee a\n$HOME x\nEOF":  "cat <<EOF | sudo tee a\n[8 bytes]\nEOF",
		"cat >> a <<-EOF\n\t$(date)\n\tEOF":     "cat >> a <<-EOF\n[9 bytes]\n\tEOF",
		"cat > a <<EOF\nEOF":                    "cat > a <<EOF\nEOF",
		"python3 - > out <<EOF\nprint(1)\nEOF":  "python3 - > out <<EOF\nprint(1)\nEOF",
		"git commit -F - <<EOF\nA message\nEOF": "git commit -F - <<EOF\nA message\nEOF",
	} {
		if got := (analysis.Input{Command: command}).WithoutContents().Command; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
