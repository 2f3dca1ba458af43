package bench

import (
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
)

// shape is a command that can be made any length, by repeating each part that is between « and ».
type shape struct{ name, text string }

var longCommands = []shape{
	{"statements", "«ls src; »"},
	{"chain", "«ls && »ls"},
	{"pipeline", "«cat | »cat"},
	{"branches", "«if test -f a; then x=1; else x=2; fi; »"},
	{"case", "case $x in «a) ls;; »esac"},
	{"loop", "for f in «a »; do :; done"},
	{"substitutions", "echo «$(pwd) »"},
	{"function-calls", "f() { :; }; «f a; »"},
	{"shift", "set -- «a »; «shift; »"},
	{"cd", "«cd a && »ls"},
	{"append", "x=; «x+=abcdefgh; »"},
	{"declare-append", "x=; «declare x+=abcdefgh; »"},
	{"slices", "x=«a»; «: ${x:0:1}; »"},
	{"arithmetic", "x=«1»; «((x)); »"},
	{"sum", "echo $((«1+»1))"},
	{"quotes", `echo «"a"'b'\c»`},
	{"here-document", "cat <<EOF\n«a line in $HOME\n»EOF"},
	{"redirections", "ls «2>&1 »"},
	{"declare-flags", "declare «-x »a"},
	{"read-flags", "read «-r »a"},
	{"operands", "cat «a »"},
	{"options", "grep «-e a -i »a"},
	{"env", "env «A=b »ls"},
	{"xargs", "echo «a »| xargs cat"},
	{"sed", "sed '«:a;s/a/b/;»' a"},
	{"sed-pieces", "sed «-e p »a"},
	{"awk", "awk '{ «x = (1)/2; »}' a"},
	{"tar", "tar cf a.tar «--exclude=b »a"},
	{"rsync", "rsync «--exclude=b »a c"},
	{"git", "git «-c user.name=a »log «a »"},
	{"remit", "remit sessions send «-x a »"},
}

// ofSize returns the command at about so many bytes.
func (s shape) ofSize(size int) string {
	pieces := strings.Split(s.text, "«")
	var command strings.Builder
	command.WriteString(pieces[0])
	for _, piece := range pieces[1:] {
		part, rest, _ := strings.Cut(piece, "»")
		command.WriteString(strings.Repeat(part, size/(len(pieces)-1)/len(part)) + rest)
	}
	return command.String()
}

// BenchmarkLongCommands reports how much longer the analysis takes over a command of four times the size.
// A ratio near 4 is linear, and one near 16 quadratic.
func BenchmarkLongCommands(b *testing.B) {
	const size = 64 << 10
	dir := b.TempDir()
	for _, s := range longCommands {
		b.Run(s.name, func(b *testing.B) {
			analysis := func(command string) func() {
				call := analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: dir}
				return func() {
					// An analysis that stops at a limit would look faster than it is.
					if needs := analysis.Needs(call, analysis.Environment{}); policy.IsRefused(needs) {
						b.Fatal(needs[len(needs)-1])
					}
				}
			}
			long, short := medians(b, analysis(s.ofSize(4*size)), analysis(s.ofSize(size)))
			b.ReportMetric(long.Seconds()*1000, "256KiB-ms")
			b.ReportMetric(float64(long)/float64(short), "ratio")
		})
	}
}
