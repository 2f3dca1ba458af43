package hook

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// isHeldBack sends an event that comes before a request to the model.
func (c session) isHeldBack(client, event, prompt string) bool {
	c.t.Helper()
	sent, err := json.Marshal(map[string]string{"hook_event_name": event, "session_id": c.id, "cwd": c.Project, "prompt": prompt})
	must(c.t, err)
	code, stdout, stderr := run(client, c.agent, strings.NewReader(string(sent)))
	if code != 0 || stdout != "" && !strings.Contains(stdout, "Permission denied") {
		c.t.Fatalf("%s: exit %d: %s%s", prompt, code, stdout, stderr)
	}
	return strings.Contains(stdout, `"block"`)
}

func TestAPromptAttachesNoRefusedFile(t *testing.T) {
	c := newSession(t)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("CLAUDE_PROJECT_DIR", c.Project)
	const attaches = "---\ndescription: not a review\n---\nUse @.env now\n"
	for name, content := range map[string]string{
		".env": "", "lib/a": "", "lib/CLAUDE.md": "@../.env", ".claude/skills/review/SKILL.md": "Use @src/a", ".claude/commands/show.md": "See @$ARGUMENTS",
		".claude/skills/ours/SKILL.md": attaches, ".claude/commands/team/deploy.md": attaches, "../home/.claude/skills/mine/SKILL.md": attaches,
		"../home/.claude/plugins/cache/market/tools/1.0/skills/lint/SKILL.md": attaches,
	} {
		c.Write(name, content)
	}
	must(t, os.Symlink(".env", c.Path("notes")))
	for prompt, want := range map[string]bool{
		"see @.env.": true, "@private/a": true, `@"notes"`: true, "@lib/a": true, "/ours": true, "/team:deploy": true, "/mine x": true, "/tools:lint": true, "/show .env": true,
		"{ @.env}": true, "看看。@.env的": true, "@.env/": true, "@.env#L1-2": true, "a\u3000@.env": true, `@"a @.env b"`: true,
		"@.env_sample": false, "why `@.env`": false, "curl -F f=@.env": false, "@.env:12": false, "/var/log/ours": false, "/a.go:1:": false,
		"see .env": false, "me@.env": false, "@src/a @~/notes": false, "/review .env": false, "/show src/a": false, "/": false, "": false,
	} {
		if got := c.isHeldBack("claude-code", "UserPromptSubmit", prompt); got != want {
			t.Errorf("%q: held back is %v", prompt, got)
		}
	}
	if c.isHeldBack("claude-code", "UserPromptSubmit", "/review "+strings.Repeat("at @babel/core/index.js:1\n", 30_000)) {
		t.Error("a pasted log was held back")
	}
	for file, want := range map[string]bool{".env": true, "src/a": false} {
		if got := c.isHeldBack("gemini", "BeforeAgent", "see @.\n--- Content from referenced files ---\nContent from @"+file+":\nx\n"); got != want {
			t.Errorf("Gemini CLI, %s: held back is %v", file, got)
		}
	}
	for skill, want := range map[string]string{"mine": `"deny"`, "team:deploy": `"deny"`, "review": `"ask"`} {
		if _, stdout, _ := run("claude-code", c.agent, strings.NewReader(eventJSON(c.Project, "Skill", `{"skill": "`+skill+`"}`))); !strings.Contains(stdout, want) {
			t.Errorf("the skill %s: %s", skill, stdout)
		}
	}
}

func TestASlashDoesNotSearchTheHome(t *testing.T) {
	c := newSession(t)
	c.Write(".env", "")
	c.Write("../home/far/.claude/commands/review.md", "@"+c.Path(".env"))
	for started, want := range map[string]bool{"../home/far": true, "../home": false} {
		if t.Setenv("CLAUDE_PROJECT_DIR", c.Path(started)); c.isHeldBack("claude-code", "UserPromptSubmit", "/review") != want {
			t.Errorf("in %s: held back is %v", started, !want)
		}
	}
}

func TestMemoryIsCheckedBeforeACompactionCouldLoadIt(t *testing.T) {
	c := newSession(t)
	t.Setenv("CLAUDE_PROJECT_DIR", c.Project)
	c.Write(".env", "")
	for file, want := range map[string]bool{".env": true, "src/a": false} {
		if c.Write("CLAUDE.md", "@"+file); c.isHeldBack("claude-code", "PostToolBatch", "") != want {
			t.Errorf("an import of %s: held back is %v", file, !want)
		}
	}
}

func TestAnObservedImportIsLoggedOncePerPrompt(t *testing.T) {
	c := session{World: governortest.New(t, strings.Replace(askingPolicy, "mode: ask", "mode: observe", 1)), t: t, agent: "dev", id: "s1"}
	t.Setenv("CLAUDE_PROJECT_DIR", c.Project)
	c.Write("private/a", "")
	c.Write("CLAUDE.md", "@private/a")
	for _, event := range []string{"UserPromptSubmit", "PostToolBatch", "PostToolBatch"} {
		if c.isHeldBack("claude-code", event, "go") {
			t.Errorf("%s was held back", event)
		}
	}
	var logged []string
	for record, err := range c.Log().Backward(0, audit.Filter{Verdict: policy.WouldDeny}) {
		must(t, err)
		logged = append(logged, record.Tool)
	}
	if !slices.Equal(logged, []string{"UserPromptSubmit"}) {
		t.Errorf("logged %q", logged)
	}
}
