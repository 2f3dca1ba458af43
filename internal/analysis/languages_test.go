package analysis_test

import (
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

func isRefusedOrExecutes(needs []policy.Need) bool {
	return policy.IsRefused(needs) || policy.Has(needs, func(need policy.AccessNeed) bool { return need.Capabilities.Contains(rawx.Execute) })
}

// FuzzScripts gives the small languages text that no mistake in shell syntax keeps from them,
// and holds that no script hides the file that comes after it.
func FuzzScripts(f *testing.F) {
	w := newWorld(f, "testdata/graded.yaml")
	for _, seed := range []string{
		`/[/"]/ { print $1 / 2 > "out"; getline x < "in" } # c`, `1e3system("x")`, "1,/a[/]/!{s/a\\/b/c/gw out\ny/ab/cd/;a\\\ntext\n}",
		`.a | "\(env.HOME)" # c`, `import "a" as b; .`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if strings.ContainsRune(script, 0) {
			return
		}
		for _, start := range []string{"awk -- ", "sed -e ", "jq -- "} {
			needs := needsOf(w, start+text.ShellWord(script)+" .env")
			readsIt := func(need policy.AccessNeed) bool { return need.Resource.Name == w.Path(".env") }
			if !policy.Has(needs, readsIt) && !isRefusedOrExecutes(needs) {
				t.Errorf("%s%q hides its file", start, script)
			}
		}
	})
}

// FuzzDescriptions holds that whatever description a policy file accepts can be used, and that its needs hold.
func FuzzDescriptions(f *testing.F) {
	w := newWorld(f, "testdata/graded.yaml")
	f.Add("-o,--output=write --color=? --arg=text+read --fix!write", "read write...=.", "--arg a b -oc --col d -- -e")
	f.Add("-n=", "text command", "-n 1 a cat b")
	f.Add("-C=dir -c=shell", "url script names... tree", "-C src -c ls http://a.example b c")
	f.Fuzz(func(t *testing.T, options, operands, arguments string) {
		description := "programs: {tool: {needs: [action], options: " + text.YAMLList(strings.Fields(options)) +
			", operands: " + text.YAMLList(strings.Fields(operands)) + "}}\nagents: {dev: {}}"
		file, err := config.Parse("/remit.yaml", []byte(description))
		if err != nil || strings.Contains(arguments, "--help") || strings.Contains(arguments, "--version") {
			return
		}
		command := "tool"
		for word := range strings.FieldsSeq(arguments) {
			command += " " + text.ShellWord(word)
		}
		call := analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}
		needs := analysis.Needs(call, analysis.Environment{Descriptions: policy.Descriptions{Programs: file.Agents[0].Rules.Programs}})
		acts := func(need policy.AccessNeed) bool { return need.Capabilities.Contains(rawx.Action) }
		if !policy.Has(needs, acts) && !isRefusedOrExecutes(needs) {
			t.Errorf("%s needs no action under:\n%s", command, description)
		}
	})
}
