package analysis_test

import (
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
)

func TestAConfirmRuleAsksOnlyOfRunsWithItsEffect(t *testing.T) {
	w := newWorld(t, "testdata/graded.yaml")
	w.Write(".gitignore", "/dist\n/data\n/tagged\nnode_modules\n")
	for _, name := range []string{"dist/a/b.js", "data/results.csv", "tagged/CACHEDIR.TAG", "web/node_modules/a/index.js", "web/dist/kept.js", "../scratch/old/a"} {
		w.Write(name, "text")
	}
	w.Link("dist/link", "../src")
	t.Setenv("TMPDIR", w.Root+"/scratch")
	underRules := func(rules string, verdicts map[policy.Verdict][]string) {
		w.SetPolicy(`agents: {dev: {tools: [Bash], executables: ["*"], secrets: {files: ["**/.env"]}, never: {paths: [./secrets]}, confirm: {commands: [` + rules + `]},
  grants: [{id: all, paths: {allow: [./**, ../scratch/**]}, allowed: [read, write, action, execute]}]}}`)
		for want, commands := range verdicts {
			for _, command := range commands {
				if ruling := w.check(t, "dev", "Bash", analysis.Input{Command: command}); ruling.Verdict != want {
					t.Errorf("%s under %s: got %s, want %s\n%s", command, rules, ruling.Verdict, want, ruling.Explain())
				}
			}
		}
	}
	underRules("rm -r, git checkout --, git restore, git clean, printenv", map[policy.Verdict][]string{
		policy.Allow: {
			"git restore --staged README.md", "git restore -S .", "git restore gone.md", "git checkout main -- gone.md",
			"git clean -n", "git clean -fdn", "printenv PATH HOME",
			`d=$(mktemp -d); cp README.md "$d"; rm -rf "$d"`, `d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; touch "$d/a"`,
			"rm -rf dist", "rm -rf dist/a", "rm -rf web/node_modules tagged absent", "ls -la .env .env.docker", "stat .env",
		},
		policy.Deny: {
			"git restore README.md", "git restore -SW README.md", "git restore --staged --no-staged README.md", "git clean -n --no-dry-run -f src",
			"git checkout main -- gone.md README.md", "git restore '*.md'", "git restore :/", "touch new; git restore new", "grep KEY .env",
			"git restore --staged --work README.md", "printenv", "printenv PATH GITHUB_TOKEN", `printenv "$NAME"`,
			"rm -rf src", "rm -rf dist src", "rm -rf data", "rm -rf web/dist", "rm -rf build", "rm -rf dist/link/", "rm -rf ../scratch/old", `rm -rf "$DIR"`,
			`d=$(mktemp -d); mv README.md "$d"; rm -rf "$d"`, "mv src dist/old; rm -rf dist", "rm -rf dist; cd web; rm -rf dist", "ln -s src new; rm -rf new/",
			"ls .env | xargs cat", "ls .env; cat .env", "ls -la secrets/key.pem",
		},
	})
	underRules("rm, git clean -n, printenv PATH", map[policy.Verdict][]string{policy.Deny: {"rm -rf dist", "git clean -n", "printenv PATH"}})
}
