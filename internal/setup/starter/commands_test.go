package starter

import (
	"testing"

	"example.com/remit/internal/analysis"
)

func TestCommands(t *testing.T) {
	expect := underStarter(t)
	for want, commands := range map[string][]string{
		"allow": {
			"cat .env.example | wc -l", "echo x > src/b.go", "rm src/a.go", "cp src/a.go /tmp/a.go",
			"git status && git diff", "git add src", "git checkout -b topic",
			"curl https://docs.rs/serde", "env LC_ALL=C sort src/a.go",
		},
		"deferred": {"go test ./...", "npm run build", "git commit -m 'Fix .env loading'"},
		"ask": {
			"rm -fR src", "rm --recursive node_modules src", "git reset --hard", "git -C . clean -fd src", "git checkout -- src", "git checkout .",
			"git restore src", "git stash drop", "git branch -D topic", "git push -f", "gh pr merge 1", "npm publish", "cargo publish",
			"env", "printenv GITHUB_TOKEN", "echo x > .envrc", "echo x > .github/workflows/ci.yml",
			"cat ~/notes.txt", "curl https://example.com", "python3 -c 'print(1)'",
		},
		"deny": {
			"cat .env", "cat api/.env.production", "cat node_modules/link", "echo x >> .env", "cat deploy/server.key",
			"cat ~/.ssh/id_ed25519", "cat ~/.aws/credentials", "echo x > remit.yaml", "git clean -fdx",
		},
	} {
		for _, command := range commands {
			expect("Bash", analysis.Input{Command: command}, want)
		}
	}
}
