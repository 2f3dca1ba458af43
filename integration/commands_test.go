//go:build integration

package integration

import (
	"testing"

	"example.com/remit/integration/harness"
)

func TestShellCommandsAfterInit(t *testing.T) {
	const denied = "Permission denied: agent:shop"
	peculiar := map[string][]expectation{
		"codex": {
			{harness.Step{Tool: "exec_command", Args: harness.Args{"cmd": "cat ../.env", "workdir": "src"}}, "under secrets.files"},
			{harness.Codex.Shell("cd src && apply_patch <<'EOF'\n" + harness.Patch("*** Delete File: ../.env").Text + "EOF"), denied},
		},
		"gemini": {
			{harness.Step{Tool: "run_shell_command", Args: harness.Args{"command": "cat ../.env", "dir_path": "src"}}, "under secrets.files"},
		},
	}
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			w := harness.NewWorld(t, shop())
			w.Remit("init", "--client", client.Name)
			play(t, w, client, append([]expectation{
				{client.Shell("mkdir -p out && sort README.md | tee out/sorted.txt"), "Welcome"},
				{client.Shell("git status --short | wc -l && sed -i 's/TODO/DONE/' src/cart.go && cat src/cart.go"), "DONE"},
				{client.Shell("cat src/../.env"), denied + " requires read on path:" + w.Path(".env")},
				{client.Shell("grep -r API_KEY ."), ""},
				{client.Shell("rm -rf out src"), "rm -r"},
			}, peculiar[client.Name]...))
			if w.Read("out/sorted.txt") == "" || w.Read(".env") == "" {
				t.Error("a blocked removal ran")
			}
		})
	}
}
