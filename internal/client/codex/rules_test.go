package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOwnRules(t *testing.T) {
	project := t.TempDir()
	file := filepath.Join(project, ".codex/rules/a.rules")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		`prefix_rule(pattern=["git", "push"], decision="forbidden")`:                              "deny git push",
		`prefix_rule(pattern=['git', 'push',], decision='prompt',)`:                               "ask git push",
		`prefix_rule(["rm"], "forbidden"); prefix_rule(["ls"])`:                                   "deny rm; allow ls",
		`prefix_rule(pattern=["npm", ["ci", "install"]], decision="prompt")`:                      "ask npm ci; ask npm install",
		`prefix_rule(justification="no decision='allow' (#1)", pattern=["a"], decision="prompt")`: "ask a",
		"prefix_rule(\n  pattern = [\"a\", # why\n  \"b\"],\n  # decision = \"forbidden\",\n)":    "allow a b",
		"\ufeffprefix_rule(pattern=[\"a\"], decision=\"prompt\")":                                 "ask a",
		"# mine\rprefix_rule(pattern=[\"a\"], decision=\"prompt\")\r":                             "ask a",
		"\"\"\"\nprefix_rule(pattern=[\"a\"], decision=\"forbidden\")\n\"\"\"":                    "",
		`prefix_rule(pattern=["a"] + more, decision="forbidden")`:                                 "deny ",
		`prefix_rule(pattern=["a", name], decision="forbidden")`:                                  "deny ",
		`prefix_rule(pattern=["a b"], decision="forbidden")`:                                      "deny ",
		`prefix_rule(pattern=["a"], decision=chosen)`:                                             " a",
		`prefix_rule(pattern=["a"], decision="forbidden"`:                                         "a call of prefix_rule is not closed",
	} {
		if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		rules, err := ownRules(project)
		var got []string
		for _, rule := range rules {
			got = append(got, string(rule.Effect)+" "+rule.Command)
		}
		if err != nil {
			got = []string{strings.TrimPrefix(err.Error(), file+": ")}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}
