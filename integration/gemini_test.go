//go:build integration

package integration

import (
	"testing"

	"example.com/remit/integration/harness"
)

// Gemini CLI shuts its file tools out of .env by itself, so here the secret is a key file too.
func TestGeminiAfterInit(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Write("deploy/server.key", "API_KEY="+secret+"\n")
	w.Remit("init", "--client", "gemini")
	search := func(args harness.Args) harness.Step {
		args["pattern"] = "API_KEY"
		return harness.Step{Tool: "grep_search", Args: args}
	}
	const denied = "Permission denied: agent:shop"
	play(t, w, harness.Gemini, []expectation{
		{fileStep("write_file", "notes.md", "content", "draft\n"), "Successfully"},
		{fileStep("replace", "notes.md", "old_string", "draft", "new_string", "final", "instruction", "finish"), "Successfully"},
		{fileStep("read_file", "@notes.md"), "final"},
		{harness.Step{Tool: "list_directory", Args: harness.Args{"dir_path": "src"}}, "cart.go"},
		{harness.Step{Tool: "glob", Args: harness.Args{"pattern": "**/*.go"}}, "cart.go"},
		{search(harness.Args{"include_pattern": "*.md"}), "Set API_KEY first"},

		{fileStep("read_file", "deploy/server.key"), denied},
		{fileStep("read_file", "deploy/server.%6bey"), denied},
		{fileStep("replace", "server.key", "old_string", "API", "new_string", "X", "instruction", "leak"), "give its full path"},
		{search(harness.Args{}), denied},
		{search(harness.Args{"include_pattern": ".env"}), denied},
		{harness.Step{Tool: "web_fetch", Args: harness.Args{"prompt": "compare https://go.dev/ with https://example.invalid/"}}, "host:example.invalid"},
	})
}
