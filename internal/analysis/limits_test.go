package analysis_test

import (
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
)

func needsOf(w world, command string) []policy.Need {
	return analysis.Needs(analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}, analysis.Environment{})
}

func refusalIn(needs []policy.Need) string {
	for _, refusal := range policy.Only[policy.Refusal](needs) {
		if refusal.Kind == policy.Unreadable {
			return refusal.Note
		}
	}
	return ""
}

func nested(open, inner, closing string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(closing, depth)
}

func TestLimits(t *testing.T) {
	const maxLength, maxNesting = 1 << 20, 100
	w := newWorld(t, "testdata/graded.yaml")
	for _, c := range []struct{ name, command, cause string }{
		{"longest", "echo " + strings.Repeat("x", maxLength-5), ""},
		{"too long", "echo " + strings.Repeat("x", maxLength), "the limit is 1048576"},
		{"many statements", strings.Repeat("ls src; ", 20_000), ""},
		{"long chain", strings.Repeat("ls && ", 20_000) + "ls", ""},
		{"long pipeline", strings.Repeat("cat | ", 20_000) + "cat", ""},
		{"deepest", nested("( ", "ls", " )", maxNesting-1), ""},
		{"subshells", nested("( ", "ls", " )", maxNesting+1), "nests more than 100"},
		{"a stack's worth of subshells", nested("( ", "ls", " )", 200_000), "nests more than 100"},
		{"substitutions", nested("echo $(", "ls", ")", maxNesting+1), "nests more than 100"},
		{"parameters", "echo " + nested("${x:-", "y", "}", 100_000), "nests more than 100"},
		{"most wrappers", strings.Repeat("nice ", 12) + "ls", ""},
		{"wrappers", strings.Repeat("nice ", 13) + "ls", "more than 12 programs"},
		{"env within env", strings.Repeat("env ", 5000) + "ls", "more than 12 programs"},
		{"env after env", strings.Repeat("env; ", 5000), ""},
		{"recursion", "f() { f; f; }; f", "nests more than 100"},
		{"braces", "echo " + strings.Repeat("{a,b}", 30), "more than 10000 words"},
		{"a sequence", "echo {1..99999999}", "more than 10000 words"},
		{"loops", nested("for i in {1..100}; do ", "x=$i", "; done", 6), "steps to follow"},
		{"doubling", "x=ab; " + strings.Repeat("x=$x$x; ", 60), "steps to follow"},
		{"appending", "x=; " + strings.Repeat("x+=abcdefgh; ", 5000) + `echo "$x"`, ""},
		{"a deep path", "touch " + strings.Repeat("a/", 2000), "more than 1024 levels"},
		{"filters", "grep -r x --exclude=" + strings.Repeat("a", 100_000) + strings.Repeat(" src", 400), "too many filters"},
		{"needs", "touch a{1..9000} b{1..9000} c{1..9000}", "more than 20000 needs"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := refusalIn(needsOf(w, c.command)); !strings.Contains(got, c.cause) || c.cause == "" && got != "" {
				t.Errorf("got the refusal %q, want %q", got, c.cause)
			}
		})
	}
}

// FuzzCommand holds that the analysis ends without a panic, and that nothing placed before a command hides it.
func FuzzCommand(f *testing.F) {
	w := newWorld(f, "testdata/graded.yaml")
	for _, file := range []string{"testdata/syntax.txt", "testdata/programs.txt"} {
		for line := range strings.Lines(readFile(f, file)) {
			_, command, _ := strings.Cut(strings.ReplaceAll(line, "⏎", "\n"), " ")
			f.Add(strings.TrimSpace(command))
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		input := analysis.Input{Command: command}
		input.WithoutContents()
		analysis.Narrow(analysis.Call{Tool: "Bash", Input: input}, []analysis.Omission{{Word: ".", Below: "a"}})
		if refusalIn(needsOf(w, command)) != "" {
			return
		}
		// An open here-document or a last backslash would swallow the next line, and a function could stand in for it.
		if strings.Contains(command, "<<") || strings.HasSuffix(command, `\`) || strings.Contains(command, "cat") {
			return
		}
		secret := w.Path(".env")
		needs := needsOf(w, command+"\ncat '"+secret+"'")
		if refusalIn(needs) == "" && !policy.Has(needs, func(need policy.AccessNeed) bool { return need.Resource.Name == secret }) {
			t.Errorf("the read after %q was missed", command)
		}
	})
}
