package governor_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
	"example.com/remit/rawx"
)

const devPolicy = `
agents:
  dev:
    mode: ask
    tools: ["*"]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./secrets/**]}, allowed: [read, write]}
      - {id: beside, paths: {allow: [../shared/**, ~/**]}, allowed: [read]}
    never:
      paths: [./**/.env, ~/.ssh/**]
  dev/reviewer:
    tools: [Read, Write]
    grants:
      - {id: all, paths: {allow: [/**]}, allowed: [read]}
`

func request(w *governortest.World, tool, path string) governor.Request {
	return governor.Request{
		Getenv: os.Getenv, Point: audit.Hook, Agent: "dev", CanPrompt: true,
		Calls: []analysis.Call{{Tool: tool, Input: analysis.Input{FilePath: path, Path: path}, Dir: w.Project}},
	}
}

func expect(t *testing.T, w *governortest.World, r governor.Request, want policy.Verdict) {
	t.Helper()
	if ruling, err := w.Enforce(r); err != nil || ruling.Verdict != want {
		t.Errorf("%s %s: got %s, %v; want %s\n%s", r.Calls[0].Tool, r.Calls[0].Input.Path, ruling.Verdict, err, want, ruling.Explain())
	}
}

func TestDeniesFollowLinksAndAllowsDoNot(t *testing.T) {
	w := governortest.New(t, devPolicy)
	w.Write("../home/dotfiles/ssh/id", "key")
	w.Link("../home/.ssh", "dotfiles/ssh")
	expect(t, w, request(w, "Read", "../home/dotfiles/ssh/id"), policy.Deny)
	expect(t, w, request(w, "Read", "../home/dotfiles/vimrc"), policy.Allow)

	w.Write("../elsewhere/file", "")
	w.Link("../shared", "elsewhere")
	expect(t, w, request(w, "Read", "../shared/file"), policy.Prompt)
}

func TestSyncResolvesAnAllowOutsideTheProject(t *testing.T) {
	w := governortest.New(t, "agents:")
	w.Write("../volume/skill.md", "")
	w.Link("../home/skills", "../volume")
	w.SetPolicy("agents: {dev: {tools: [Read], grants: [{id: skills, paths: {allow: [~/skills/**]}, allowed: [read]}]}}")
	expect(t, w, request(w, "Read", "../home/skills/skill.md"), policy.Allow)
}

func TestProjectFolderMayHoldGlobCharacters(t *testing.T) {
	w := governortest.New(t, "agents:")
	if _, err := sync.Files(w.Governor, w.Write("[my] {app}/remit.yaml", devPolicy)); err != nil {
		t.Fatal(err)
	}
	expect(t, w, request(w, "Write", "[my] {app}/main.go"), policy.Allow)
	expect(t, w, request(w, "Read", "[my] {app}/.env"), policy.Deny)
	expect(t, w, request(w, "Write", "[my] {app}/remit.yaml"), policy.Deny)
	expect(t, w, request(w, "Write", "m app/main.go"), policy.Prompt)
}

func TestWorktreesCountWhenTheyLinkBothWays(t *testing.T) {
	w := governortest.New(t, devPolicy)
	for _, name := range []string{"feature", "planted"} {
		w.Write(".git/worktrees/"+name+"/gitdir", w.Path("../"+name+"/.git")+"\n")
		w.Write(".git/worktrees/"+name+"/commondir", "../..\n")
	}
	w.Write("../feature/.git", "gitdir: "+w.Path(".git/worktrees/feature")+"\n")
	w.Write("../claimed/.git", "gitdir: "+w.Path(".git/worktrees/feature")+"\n")

	expect(t, w, request(w, "Write", "../feature/main.go"), policy.Allow)
	expect(t, w, request(w, "Read", "../feature/.env"), policy.Deny)
	expect(t, w, request(w, "Read", "../feature/secrets/key"), policy.Prompt)
	expect(t, w, request(w, "Write", "../planted/main.go"), policy.Prompt)
	expect(t, w, request(w, "Write", "../claimed/main.go"), policy.Prompt)
}

func TestSelfProtection(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {mode: observe, tools: ['*']}}")
	if _, err := sync.Files(w.Governor, w.Write("../other/policy.yaml", "agents: {other:}")); err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"remit.yaml", "../other/policy.yaml", "../state/remit.db", self, filepath.Dir(self) + "/remit-hook"} {
		expect(t, w, request(w, "Write", path), policy.Deny)
	}
	expect(t, w, request(w, "Read", "../state/audit.jsonl"), policy.Deny)
	expect(t, w, request(w, "Grep", ".."), policy.Deny)
	expect(t, w, request(w, "Read", "remit.yaml"), policy.WouldDeny)
}

func TestSubagentMustPassBothPolicies(t *testing.T) {
	w := governortest.New(t, devPolicy)
	as := func(subagent, tool, path string) governor.Request {
		r := request(w, tool, path)
		r.Subagent = subagent
		return r
	}
	expect(t, w, as("reviewer", "Read", "main.go"), policy.Allow)
	expect(t, w, as("reviewer", "Write", "main.go"), policy.Prompt)
	expect(t, w, as("reviewer", "Read", ".env"), policy.Deny)
	expect(t, w, as("explorer", "Write", "main.go"), policy.Allow)
}

func TestManyPromptableFilesDoNotHideAForbiddenOne(t *testing.T) {
	w := governortest.New(t, devPolicy)
	for i := range 200 {
		w.Write(fmt.Sprintf("secrets/%d", i), "")
	}
	w.Write("secrets/deep/er/.env", "")
	r := request(w, "Grep", "secrets")
	expect(t, w, r, policy.Deny)
}

// The search consults the policy for notable names only. It must find what asking about every file would.
func TestTreeSearchAgreesWithAskingAboutEveryFile(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	w := governortest.New(t, "agents:")
	for round := range 60 {
		pattern := func() string {
			return fmt.Sprintf("./%d/%s/%s", round, pick("a", "**", "*", "{a,b/c}", "**/b"), pick("**", "*.key", "x", "[xy]", "c/*"))
		}
		w.SetPolicy(fmt.Sprintf(`agents: {dev: {tools: [Grep], never: {paths: [%q], except: [%q]},
			grants: [{id: g, paths: {allow: [./**], deny: [%q]}, allowed: [read]}]}}`, pattern(), pattern(), pattern()))
		want := policy.Allow
		for range 2 {
			file := w.Write(fmt.Sprintf("%d/%s/%s", round, pick("a", "b/c", "p/q/b", "p/q/r", "a/c"), pick("x", "y", "z", "z.key")), "")
			for path := file; path != w.Project; path = filepath.Dir(path) {
				r := governor.Request{Getenv: os.Getenv, Agent: "dev", Needs: []policy.Need{governor.NeedOnPath(rawx.Read, "/", path)}}
				ruling, err := w.Check(r)
				if err != nil {
					t.Fatal(err)
				}
				if ruling.Verdict == policy.Deny && path == file {
					want = policy.Deny
				} else if ruling.Verdict == policy.Deny && want == policy.Allow {
					want = "" // Only a folder is refused, which a search may or may not count.
				}
			}
		}
		if want != "" {
			expect(t, w, request(w, "Grep", fmt.Sprint(round)), want)
		}
	}
}

// Past some thousands of entries, folders are read ahead of the walk.
func TestASearchOfALargeTreeFindsEachRefusedFile(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {tools: [Grep], never: {paths: [./**/*.key]}, grants: [{id: g, paths: {allow: [./**]}, allowed: [read]}]}}`)
	for i := range 8000 {
		w.Write(fmt.Sprintf("%d/%d/%d", i/800, i/80%10, i), "")
	}
	for i := range 10 {
		w.Write(fmt.Sprintf("%d/3/a.key", i), "")
		w.Write(fmt.Sprintf("%d/4/a.key", i), "")
		w.Write(fmt.Sprintf("%d/4/.ignore", i), "a.key")
	}
	ruling, err := w.Check(request(w, "Grep", "."))
	if err != nil || len(ruling.Objections) != 10 {
		t.Errorf("got %+v, %v", ruling.Objections, err)
	}
}

func TestChangeByAnotherProcessAppliesToTheNextCall(t *testing.T) {
	w := governortest.New(t, devPolicy)
	expect(t, w, request(w, "Read", "main.go"), policy.Allow)
	other := governor.Open(w.Home())
	defer other.Close()
	err := other.Update(func(tx *store.Tx) (string, error) {
		_, err := tx.RemoveRelations(store.Filter{})
		return "clear", err
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, w, request(w, "Read", "main.go"), policy.Prompt)

	// Regenerating uses the synced copy, not the file as a checkout left it.
	w.Write("remit.yaml", "agents: {dev: {templates: [full-access]}, main: }")
	if err := sync.Regenerate(other); err != nil {
		t.Fatal(err)
	}
	expect(t, w, request(w, "Read", "main.go"), policy.Allow)
	if _, err := w.Policy("main"); !errors.Is(err, governor.ErrUnknownAgent) {
		t.Errorf("the unsynced agent: %v", err)
	}
}

func TestWhatCannotBeLoggedDoesNotHappen(t *testing.T) {
	w := governortest.New(t, devPolicy)
	log := filepath.Join(w.Home(), "audit.jsonl")
	if err := errors.Join(w.Close(), os.Remove(log), os.Mkdir(log, 0o700)); err != nil {
		t.Fatal(err)
	}
	if ruling, err := w.Enforce(request(w, "Read", "main.go")); err == nil || ruling.Verdict.Passes() {
		t.Errorf("a call: %+v, %v", ruling, err)
	}
	if _, err := sync.Files(w.Governor, w.Write("remit.yaml", "agents: {main: }")); err == nil {
		t.Error("a sync succeeded")
	}
	if _, err := w.Policy("dev"); err != nil {
		t.Errorf("the failed sync took effect: %v", err)
	}
}

func TestUnknownAgentIsAnErrorAndIsLogged(t *testing.T) {
	w := governortest.New(t, devPolicy)
	r := request(w, "TodoWrite", "")
	r.Agent = "ghost"
	if _, err := w.Enforce(r); !errors.Is(err, governor.ErrUnknownAgent) {
		t.Errorf("got %v", err)
	}
	log, err := os.ReadFile(filepath.Join(w.Home(), "audit.jsonl"))
	if err != nil || !strings.Contains(string(log), `unknown agent \"ghost\"`) {
		t.Errorf("log: %s, %v", log, err)
	}
}
