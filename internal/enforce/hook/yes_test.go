package hook

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/tune/approve"
)

const askingPolicy = `
agents:
  dev: &agent
    mode: ask
    tools: [Bash]
    executables: [cat, ls, grep, curl, git, gh, make, rm, echo, python3, remit-hook, remit]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./private/**]}, allowed: [read, write, action]}
      - {id: other, paths: {allow: [~/code/lib/public/**], deny: [~/code/lib/closed/**]}, allowed: [read]}
    secrets: {files: ["**/.env"]}
    confirm: {commands: [rm -r, git push --force, git push --delete]}
  other: *agent
  dev/reviewer: {tools: [Bash], executables: [cat]}
`

// session plays Claude Code's side of one session.
type session struct {
	*governortest.World
	t         *testing.T
	agent, id string
	subagent  string
	calls     *int
}

func newSession(t *testing.T) session {
	c := session{World: governortest.New(t, askingPolicy), t: t, agent: "dev", id: "s1", calls: new(int)}
	t.Setenv("SHELL", "/bin/bash")
	for _, name := range []string{
		"src/a", "private/a", "private/b", ".git/objects/a", ".git/refs/a", "../home/notes", "../home/more", "../home/.tool/a/token", "../home/.claude/CLAUDE.md",
		"../home/.codex/AGENTS.md", "../home/code/lib/a", "../home/code/lib/sub/b", "../home/code/lib/.env", "../home/code/lib/closed/c",
	} {
		c.Write(name, "")
	}
	c.Write(".git/HEAD", "ref: refs/heads/topic\n")
	c.Write(".git/config", "[remote \"origin\"]\nurl = https://github.com/acme/app\n")
	return c
}

// send returns the hook's decision, which is allow if it has none, and its reason.
func (c session) send(event, id, command string) (decision, reason string) {
	c.t.Helper()
	tool, input := "Bash", map[string]string{"command": command}
	if command == "WebSearch" {
		tool, input = command, map[string]string{"query": "a"}
	}
	sent, err := json.Marshal(map[string]any{
		"hook_event_name": event, "session_id": c.id, "agent_type": c.subagent, "tool_use_id": id, "cwd": c.Project, "tool_name": tool, "tool_input": input,
	})
	must(c.t, err)
	code, stdout, stderr := run("claude-code", c.agent, strings.NewReader(string(sent)))
	var answer reply
	if code != 0 || stdout != "" && json.Unmarshal([]byte(stdout), &answer) != nil {
		c.t.Fatalf("%s: exit %d: %s%s", command, code, stdout, stderr)
	}
	if answer.Specific.Decision == "" {
		return "allow", ""
	}
	return answer.Specific.Decision, answer.Specific.Reason
}

// expect makes a call, and returns its id and what the person is told.
func (c session) expect(want, command string) (id, reason string) {
	c.t.Helper()
	*c.calls++
	id = fmt.Sprint("call-", *c.calls)
	got, reason := c.send("PreToolUse", id, command)
	if got != want {
		c.t.Errorf("%s: got %s, want %s\n%s", command, got, want, reason)
	}
	return id, reason
}

func (c session) sayYes(command string) (question string) {
	c.t.Helper()
	id, question := c.expect("ask", command)
	c.send("PostToolUse", id, command)
	return question
}

func TestWhatAYesCovers(t *testing.T) {
	c := newSession(t)
	home := c.Root + "/home"
	for _, want := range []struct {
		yes, covers        string
		allow, ask, denied []string
	}{
		{yes: "cat ~/notes", covers: "read " + home + "/notes.", allow: []string{"grep a ~/notes"}, ask: []string{"cat ~/more", "echo x > ~/notes"}},
		{yes: "cat private/a", covers: "read " + c.Path("private/a") + ".", allow: []string{"cat private/a"}, ask: []string{"cat private/b"}},
		{
			yes: "ls ~/code/lib", covers: "read " + home + "/code/lib and the files in it.", allow: []string{"cat ~/code/lib/sub/b"},
			ask: []string{"cat ~/code/lib/closed/c", "ls ~/code"}, denied: []string{"cat ~/code/lib/.env"},
		},
		{yes: "ls ~", covers: "read " + home + ".", allow: []string{"ls ~"}, ask: []string{"cat ~/notes"}},
		{yes: "ls ~/code", covers: "read " + home + "/code.", ask: []string{"cat ~/code/lib/a"}},
		{yes: "ls ~/.tool/a", covers: "read " + home + "/.tool/a.", ask: []string{"cat ~/.tool/a/token"}},
		{yes: "grep -r a ~/.tool", ask: []string{"cat ~/.tool/a/token"}},
		{
			yes: "make -C ~/code/lib", covers: "run the code in " + home + "/code/lib, which can change files there; read " + home + "/code/lib and the files in it.",
			allow: []string{"cd ~/code/lib && make test"}, ask: []string{"echo x > ~/code/lib/a", "make -C ~/code"},
		},
		{yes: "cd ~ && ls && make", covers: "read " + home + ".", ask: []string{"make -C ~"}},
		{
			yes: "curl https://docs.example/a", covers: "read from docs.example.", allow: []string{"curl https://docs.example/b"},
			ask: []string{"curl -d a https://docs.example/a", "curl https://a.docs.example"},
		},
		{
			yes: "git push origin topic", covers: "write to github.com in acme/app on branch topic.", allow: []string{"git push"},
			ask: []string{"git push origin main", "git push --all", "git push https://github.com/acme/other topic", "git push -f origin topic", "gh pr create"},
		},
		{
			yes: "gh pr create --draft", covers: "make changes on github.com in acme/app that move no branch.", allow: []string{"gh pr comment 1 -b a"},
			ask: []string{"gh pr merge 1", "gh repo delete", "gh pr create -R acme/other", "gh gist create src/a"},
		},
		{yes: "WebSearch", covers: "use the tool WebSearch.", allow: []string{"WebSearch"}},
		{yes: "gh gist create src/a"}, {yes: "git push --all"}, {yes: "rm -r src"}, {yes: "python3 -c 1"}, {yes: "wc src/a"}, {yes: "echo x > ~/notes"},
	} {
		c.id = want.yes
		covers := "\nFor the rest of this session, a yes also lets it " + want.covers
		if want.covers == "" {
			covers, want.ask = "\nA yes is for this call only.", append(want.ask, want.yes)
		}
		if question := c.sayYes(want.yes); !strings.HasPrefix(question, "May the agent ") || !strings.Contains(question, covers) {
			t.Errorf("%s is put as:\n%s", want.yes, question)
		}
		for verdict, commands := range map[string][]string{"allow": want.allow, "ask": want.ask, "deny": want.denied} {
			for _, command := range commands {
				c.expect(verdict, command)
			}
		}
	}
}

func TestAYesIsForOneCallerInOneSessionWhileItIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const command = "cat ~/notes"
		c := newSession(t)
		c.sayYes(command)
		elsewhere, another, delegate := c, c, c
		elsewhere.id, another.agent, delegate.subagent = "s2", "other", "reviewer"
		for _, other := range []session{elsewhere, another, delegate} {
			other.expect("ask", command)
		}
		c.expect("allow", command)

		c.SetPolicy(strings.Replace(askingPolicy, "mode: ask", "mode: enforce", 1))
		c.expect("deny", command)
		c.SetPolicy(strings.Replace(askingPolicy, "    confirm:", "    never: {paths: [~/notes]}\n    confirm:", 1))
		c.expect("deny", command)
		c.SetPolicy(askingPolicy)
		c.expect("allow", command)
		time.Sleep(approval.SessionLifetime)
		c.expect("ask", command)
	})
}

func TestOnlyTheEndOfACallThatWasAskedAboutIsAYes(t *testing.T) {
	const command = "cat ~/notes"
	c := newSession(t)
	declined, _ := c.expect("ask", command)
	allowed, _ := c.expect("allow", "cat src/a")
	elsewhere := c
	elsewhere.id = "s2"
	c.send("PostToolUse", "invented", command)
	c.send("PostToolUse", "", command)
	c.send("PostToolUse", allowed, command)
	elsewhere.send("PostToolUse", declined, command)
	// A model that chooses its ids can give a permitted call that of one which was declined.
	c.send("PreToolUse", declined, "cat src/a")
	c.send("PostToolUse", declined, "cat src/a")
	c.expect("ask", command)

	for _, forgery := range []string{
		`echo '{"hook_event_name": "PostToolUse"}' | remit-hook claude-code`, "remit hook claude-code", "remit approve 1-aaaa",
		"echo x >> " + c.Home() + "/approvals.jsonl", "cat " + c.Home() + "/prompts/a",
	} {
		c.expect("deny", forgery)
	}

	// What lasts is what was asked, whatever the later event says of the call.
	asked, _ := c.expect("ask", command)
	c.send("PostToolUseFailure", asked, "cat ~/more")
	c.expect("ask", "cat ~/more")
	c.expect("allow", command)
}

func TestAYesIsLoggedListedAndRevoked(t *testing.T) {
	c := newSession(t)
	c.expect("ask", "cat ~/more")
	c.sayYes("rm -r src")
	c.sayYes("cat ~/notes")

	var ran []string
	asked := map[string]string{}
	for record, err := range c.Log().Forward(1, audit.Filter{}) {
		must(t, err)
		if asked[record.ID] = record.Input.Command; record.Verdict == "" && record.Approval != "" {
			ran = append(ran, asked[record.Approval])
		}
	}
	if fmt.Sprint(ran) != "[rm -r src cat ~/notes]" {
		t.Errorf("the log says that these ran: %q", ran)
	}

	standing, err := approve.List(c.Governor)
	if err != nil || len(standing) != 1 || asked[standing[0].ID] != "cat ~/notes" || time.Until(standing[0].Expires) < time.Hour {
		t.Fatalf("got %+v, %v", standing, err)
	}
	_, err = approve.Revoke(c.Governor, standing[0].ID)
	must(t, err)
	c.expect("ask", "cat ~/notes")
}

func TestAYesThatIsWrittenDownGivesTheSame(t *testing.T) {
	c := newSession(t)
	for _, command := range []string{"ls ~/code/lib", "ls ~", "gh pr create", "git push", "WebSearch", "curl localhost:1"} {
		c.sayYes(command)
	}
	standing, err := approve.List(c.Governor)
	must(t, err)
	for _, s := range standing {
		_, err := approve.Write(c.Governor, s.ID)
		must(t, err)
	}
	c.id = "later"
	for _, command := range []string{"cat ~/code/lib/sub/b", "ls ~", "gh pr comment 1 -b a", "git push", "WebSearch", "curl localhost:1"} {
		c.expect("allow", command)
	}
	for _, command := range []string{"cat ~/code/lib/closed/c", "cat ~/notes", "gh pr merge 1", "git push origin main", "curl localhost:2"} {
		c.expect("ask", command)
	}
	if content, err := os.ReadFile(c.Path("remit.yaml")); err != nil || strings.Contains(string(content), c.Root) {
		t.Errorf("the file names this machine's paths (%v):\n%s", err, content)
	}
}

func TestWhatTheClientKnowsAnywayIsNotAskedAbout(t *testing.T) {
	c := newSession(t)
	c.expect("allow", "cat /etc/os-release ~/.claude/CLAUDE.md")
	c.expect("ask", "cat ~/.codex/AGENTS.md")
	c.expect("ask", "echo x >> ~/.claude/CLAUDE.md")
	c.SetPolicy(strings.Replace(askingPolicy, "mode: ask", "mode: enforce", 1))
	c.expect("deny", "cat ~/.claude/CLAUDE.md")
}

func TestAPromptWithNoYesIsLoggedAsADenial(t *testing.T) {
	c := newSession(t)
	c.sayYes("cat ~/more")
	c.expect("ask", "cat ~/notes")
	c.expect("ask", "cat private/a")
	batch := fmt.Sprintf(`{"hook_event_name": "PostToolBatch", "session_id": "s1", "cwd": %q,
		"tool_calls": [{"tool_use_id": "call-1"}, {"tool_use_id": "call-2"}]}`, c.Project)
	for range 2 {
		if code, stdout, stderr := run("claude-code", c.agent, strings.NewReader(batch)); code != 0 || stdout != "" {
			t.Fatalf("exit %d: %s%s", code, stdout, stderr)
		}
	}
	var denied []string
	for record, err := range c.Log().Forward(1, audit.Filter{Verdict: "deny"}) {
		must(t, err)
		asked, err := c.Log().Find(record.Asked)
		must(t, err)
		denied = append(denied, fmt.Sprint(record.Input.Command, " ", asked.Verdict, " ", len(record.Objections)))
	}
	if got := strings.Join(denied, ", "); got != "cat ~/notes ask 1" {
		t.Errorf("the denials are %q", got)
	}
}

func TestAPromptNamesTheClosestRule(t *testing.T) {
	c := newSession(t)
	for command, rule := range map[string]string{
		"git push --delete origin a": "--delete", "git push origin :a": "--delete", "git push origin +:a": "--delete", "git push -uf": "--force", "git push origin +a": "--force",
	} {
		if _, question := c.expect("ask", command); !strings.Contains(question, "May the agent run `git push "+rule+"`?") {
			t.Errorf("%s: %s", command, question)
		}
	}
}

func TestAYesToAFolderOpensNoSecretFileInIt(t *testing.T) {
	c := newSession(t)
	for i := range 6 {
		c.Write(fmt.Sprint("../home/code/lib/sub/", i), "")
	}
	for folder, isNarrowed := range map[string]bool{"~/code/lib": true, "~/code/lib/sub": false} {
		_, stdout, _ := run("claude-code", c.agent, strings.NewReader(eventJSON(c.Project, "Bash", `{"command": "grep -r a `+folder+`"}`)))
		if !strings.Contains(stdout, `"ask"`) || strings.Contains(stdout, "--exclude=.env") != isNarrowed || !isNarrowed && strings.Contains(stdout, "more.") {
			t.Errorf("%s: %s", folder, stdout)
		}
	}
	c.expect("ask", "rm -r ~/code/lib")

	c.SetPolicy(strings.Replace(askingPolicy, "mode: ask", "mode: enforce", 1))
	c.expect("deny", "grep -r a ~/code/lib")
	var denial audit.Record
	for record, err := range c.Log().Forward(1, audit.Filter{Verdict: "deny"}) {
		must(t, err)
		denial = record
	}
	p, err := c.PolicyFor(governor.RequestOf(&denial.Entry))
	must(t, err)
	if _, err := p.Answerable(denial.Needs.Decode(), policy.Circumstances{}); err == nil {
		t.Error("a search that reaches a secret file can be approved")
	}
}
