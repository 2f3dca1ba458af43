package learn_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/tune/learn"
	"example.com/remit/internal/tune/replay"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLearner(w *governortest.World) *learn.Learner {
	return learn.New(must(w.Policy("dev")), w.Project, os.Getenv("HOME"))
}

// adopt syncs the learner's proposal, and returns it.
func adopt(w *governortest.World, l *learn.Learner) string {
	written := must(new(l.Proposal()).Tidy(w.Governor, must(config.Load(w.Path("remit.yaml")))))
	w.SetPolicy(written)
	return written
}

// checkPromise learns from needs, and checks that just those said to be permitted are.
func checkPromise(t *testing.T, w *governortest.World, needs []policy.Need) string {
	t.Helper()
	l := newLearner(w)
	promised := make([]bool, len(needs))
	for i, need := range needs {
		promised[i] = l.Add(&audit.Entry{Point: audit.Hook, Tool: "Bash", Input: analysis.Input{Command: audit.EncodeNeeds(need)[0].Word}, Needs: audit.EncodeNeeds(need)})
	}
	written := adopt(w, l)
	p := must(w.Policy("dev"))
	for i, need := range needs {
		if ruling := governor.Decide(p, governor.Request{Needs: []policy.Need{need}}); (ruling.Verdict == policy.Allow) != promised[i] {
			t.Fatalf("%+v: promised %v, got %s from\n%s", need, promised[i], ruling.Verdict, written)
		}
	}
	return written
}

func TestProposalKeepsItsPromise(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {mode: observe}}")
	names := []string{"a", "b", "c", "src", "docs", "x.go", "[id]", "a b", ".env", "k.pem", "secrets", "..", "#", "é"}
	for seed := range uint64(40) {
		w.SetPolicy("agents: {dev: {mode: observe}}")
		dice := rand.New(rand.NewPCG(seed, 1))
		needs := make([]policy.Need, 1+dice.IntN(10*int(seed)+1))
		for i := range needs {
			name := w.Project
			for range dice.IntN(9) {
				name = path.Join(name, names[dice.IntN(len(names))])
			}
			needs[i] = policy.Access(rawx.Capabilities(1+dice.IntN(15))|rawx.Read, rawx.Resource{Kind: rawx.Path, Name: name})
		}
		if written := checkPromise(t, w, needs); strings.Count(written, "\n") >= 100 {
			t.Errorf("seed %d: too long to read:\n%s", seed, written)
		}
	}
}

func TestFewFilesGiveTheirFolders(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {mode: observe}}")
	l := newLearner(w)
	for i := range 300 {
		file := rawx.Resource{Kind: rawx.Path, Name: w.Path(fmt.Sprintf("src/api/v%d/f%d.go", i%7, i))}
		l.Add(&audit.Entry{Needs: audit.EncodeNeeds(policy.Access(rawx.Write, file), governor.NeedOnPath(rawx.Write, w.Project, "docs/a.md"))})
	}
	want := []learn.Rule{{Name: "./docs/**", Calls: 300}, {Name: "./src/api/**", Calls: 300}}
	if got := l.Proposal().Grants[0].Allow[rawx.Path]; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProposalKeepsWhatItDoesNotLearn(t *testing.T) {
	w := governortest.New(t, `
programs: {deploy: {needs: [action]}}
agents:
  ops: &base
    sandbox: true
    never: {paths: [./**/.env], commands: [git push --force]}
    grants: [{id: read, when: sandboxed, paths: {allow: [/opt/**]}, allowed: [read]}]
  dev: {<<: *base, mode: ask, confirm: {commands: [rm -r]}}
tests: [{agent: dev, command: cat .env, verdict: deny}]
`)
	before, l := must(config.Load(w.Path("remit.yaml"))), newLearner(w)
	l.Add(&audit.Entry{Needs: audit.EncodeNeeds(governor.NeedOnPath(rawx.Read, w.Project, "src/a.go"))})
	written := adopt(w, l)
	after := must(config.Load(w.Path("remit.yaml")))
	dev, ops := after.Agents[0], after.Agents[1]
	if len(dev.Rules.Grants) != 2 || slices.Contains(dev.Rules.Grants[1].Paths.Deny, "./**/.env") {
		t.Fatalf("want the sandbox's grant, and one that does not repeat `never`:\n%s", written)
	}
	if dev.Rules.Grants = dev.Rules.Grants[:1]; !reflect.DeepEqual([]config.Agent{ops, dev}, before.Agents) || len(after.Tests) != 1 {
		t.Errorf("something was lost:\n%s", written)
	}
}

func TestProposalBreaksNoRuleAcrossLines(t *testing.T) {
	const rule = "git worktree remove --force"
	w := governortest.New(t, "agents: {dev: {confirm: {commands: ["+strings.Repeat(rule+", ", 10)+"]}}}")
	if written := adopt(w, newLearner(w)); strings.Count(written, rule) != 10 {
		t.Errorf("got:\n%s", written)
	}
}

// FuzzNames checks that what an agent calls a thing stays the name of that one thing.
func FuzzNames(f *testing.F) {
	for _, name := range []string{"*", "g*", "x\n    - '*'", "a, b", "a] #", "true", "~", "{a,b}", "**", "\x1b[2J", "a\u2028b", "executable:x", " ", "a "} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || len(name) > 100 || strings.ContainsAny(name, "/\x00") || name == "." || name == ".." {
			return
		}
		w := governortest.New(t, "agents: {dev: {mode: observe}}")
		needs := []policy.Need{
			policy.Relation(rebac.Execute.On(rebac.Executable, name)), policy.Relation(rebac.Use.On(rebac.Tool, name)),
			policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: w.Path(name)}),
			policy.Access(rawx.Action, rawx.Resource{Kind: rawx.Endpoint, Name: name}),
			policy.AccessNeed{Capabilities: rawx.Execute, Resource: rawx.Resource{Kind: rawx.Path, Name: "/" + name}, Word: name},
		}
		written := checkPromise(t, w, needs)
		other := name + "\u00fe"
		ruling := governor.Decide(must(w.Policy("dev")), governor.Request{Needs: []policy.Need{
			policy.Relation(rebac.Execute.On(rebac.Executable, other)), policy.Relation(rebac.Use.On(rebac.Tool, other)),
			policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: w.Path(other)}),
			policy.Access(rawx.Action, rawx.Resource{Kind: rawx.Endpoint, Name: other}),
		}})
		if len(ruling.Objections) != 4 {
			t.Errorf("%q gave more than itself:\n%s", name, written)
		}
	})
}

func FuzzTranscripts(f *testing.F) {
	f.Add(`{"cwd":"@","message":{"content":[{"type":"tool_use","id":"1","name":"Read","input":{"file_path":"a"}}]}}`)
	f.Add("\ufeff" + `{"cwd":"@","message":{"content":[{"type":"tool_use","name":"Bash","input":7}]}}` + "\r\n{")
	f.Fuzz(func(t *testing.T, transcript string) {
		w := governortest.New(t, "agents: {dev: {mode: observe}}")
		w.Write("past/session.jsonl", strings.ReplaceAll(transcript, "@", w.Project))
		l := newLearner(w)
		add := func(entry *audit.Entry) error {
			l.Add(entry)
			return nil
		}
		if reading := must(replay.Transcripts{Folder: w.Path("past")}.Read(must(w.Policy("dev")), l.Projects(), add)); reading.Files != 1 {
			t.Errorf("got %+v", reading)
		}
		adopt(w, l)
	})
}

func TestProposalKeepsThePresentCarveOuts(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {mode: observe, grants: [{id: all, allowed: [read],
  paths: {allow: [./**], deny: [./private/**, ./payroll/**]}, hosts: {allow: ["*.crm.test"], deny: [admin.crm.test]}}]}}`)
	w.Write("private/plan.txt", "")
	file := func(name string) policy.AccessNeed {
		return policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: w.Path(name)})
	}
	host := func(name string) policy.AccessNeed {
		return policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Host, Name: name})
	}
	everything, frame := file(""), host("admin.crm.test")
	everything.Tree, frame.Incidental = &policy.Tree{}, true

	written := checkPromise(t, w, []policy.Need{everything, file("a"), file("private/plan.txt"), host("app.crm.test"), host("admin.crm.test")})
	for _, need := range []policy.Need{file("private/plan.txt"), file("payroll/x"), frame} {
		if governor.Decide(must(w.Policy("dev")), governor.Request{Needs: []policy.Need{need}}).Verdict != policy.Deny {
			t.Errorf("%s is opened by\n%s", need, written)
		}
	}
	if !strings.Contains(written, "# - {id: carved-out-1, paths: {allow: [./private/plan.txt]}") {
		t.Errorf("the person is not asked in\n%s", written)
	}
}

func TestAGrantOfTheProjectsTopKeepsItsSecrets(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {mode: observe}}")
	written := checkPromise(t, w, []policy.Need{governor.NeedOnPath(rawx.Read, w.Project, ".")})
	if !must(w.Policy("dev")).Objects(governor.NeedOnPath(rawx.Read, w.Project, ".env"), policy.Circumstances{}) {
		t.Errorf(".env can be read under:\n%s", written)
	}
}

func TestLearnsNoMoreThanItSaw(t *testing.T) {
	const ownRepo = "{id: own, hosts: {allow: [github.com]}, repos: [acme/app], branches: [agent/*], allowed: [read, write]}"
	const lending = "{id: lends, hosts: {allow: [npm.example]}, login: true, allowed: [read]}"
	for _, c := range []struct {
		grants                 string
		saw, allowed, refusing []string
	}{
		{saw: []string{"git add -A"}, refusing: []string{"touch Makefile", "touch src/a", "cat src/a"}},
		{saw: []string{"cd src/api && git add -A"}, refusing: []string{"touch src/a", "touch src/api/a"}},
		{saw: []string{"touch a b c d e f g src/a"}, allowed: []string{"touch src/b"}, refusing: []string{"touch h", "touch docs/a"}},
		{
			saw:      []string{"git push origin topic"},
			refusing: []string{"git push origin main", "git push --all", "git push https://github.com/acme/other topic"},
		},
		{
			saw:      []string{"git push origin topic", "git push https://github.com/acme/other main"},
			refusing: []string{"git push origin main", "git push https://github.com/acme/other topic"},
		},
		{saw: []string{"gh pr comment 1 -b a"}, refusing: []string{"gh pr merge 1", "gh pr comment 1 -b a -R acme/other"}},
		{saw: []string{"curl http://localhost:3000/"}, refusing: []string{"curl http://localhost:5432/"}},
		{
			saw: []string{"curl https://docs.example/guide/a", "curl -d a https://api.example/v1/search"}, allowed: []string{"curl https://docs.example/guide/b"},
			refusing: []string{"curl https://docs.example/admin", "curl -d a https://api.example/v1/delete", "curl https://docs.example:8443/guide/a"},
		},
		{grants: ownRepo, saw: []string{"git push origin agent/a"}, allowed: []string{"git push origin agent/b"}, refusing: []string{"git push origin main"}},
		{grants: lending, saw: []string{"curl https://npm.example/a"}},
	} {
		w := governortest.New(t, "agents: {dev: {mode: observe, grants: ["+c.grants+"]}}")
		for name, content := range map[string]string{
			"src/api/a": "", "src/a": "", ".git/objects/a": "", ".git/refs/a": "", ".git/HEAD": "ref: refs/heads/topic\n",
			".git/config": "[remote \"origin\"]\nurl = https://github.com/acme/app\n",
		} {
			w.Write(name, content)
		}
		decide := func(command string) governor.Ruling {
			return must(w.Enforce(governor.Request{
				Point: audit.Hook, Agent: "dev", Getenv: os.Getenv, Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}},
			}))
		}
		l := newLearner(w)
		for _, command := range c.saw {
			l.Add(new(must(w.Log().Find(decide(command).ID)).Entry))
		}
		written := adopt(w, l)
		for _, command := range slices.Concat(c.saw, c.allowed) {
			if ruling := decide(command); ruling.Verdict != policy.Allow {
				t.Errorf("%s: %s\n%s", command, ruling.Explain(), written)
			}
		}
		for _, command := range c.refusing {
			if !slices.ContainsFunc(decide(command).Objections, func(o policy.Objection) bool { return o.Ground == policy.MissingGrant }) {
				t.Errorf("%q earned %s:\n%s", c.saw, command, written)
			}
		}
		if c.grants != "" && strings.Count(written, "hosts:") != 1 {
			t.Errorf("what a kept grant meets was learnt again:\n%s", written)
		}
	}
}

func TestOneWideWriteDoesNotEarnTheProject(t *testing.T) {
	for _, command := range []string{"gofmt -w .", "find . -name '*.pyc' -delete"} {
		w := governortest.New(t, "agents: {dev: {mode: observe}}")
		decide := func(command string) governor.Ruling {
			return must(w.Enforce(governor.Request{
				Point: audit.Hook, Agent: "dev", Getenv: os.Getenv, Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}},
			}))
		}
		l := newLearner(w)
		l.Add(new(must(w.Log().Find(decide(command).ID)).Entry))
		written := adopt(w, l)
		isForWrite := func(o policy.Objection) bool { return o.Ground == policy.MissingGrant }
		if !slices.ContainsFunc(decide("touch Makefile").Objections, isForWrite) || !strings.Contains(written, "could reach any file") {
			t.Errorf("%s earned:\n%s", command, written)
		}
	}
}

func TestWhatNeedsNoGrantOrIsUnplacedIsNotGranted(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {mode: observe}}")
	forge, pushed := rawx.Resource{Kind: rawx.Host, Name: "github.com"}, policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: w.Path("src/a")})
	pushed.Pushed = true
	written := checkPromise(t, w, []policy.Need{
		pushed, policy.Access(rawx.Write, forge), policy.AccessNeed{Capabilities: rawx.Read, Resource: forge, Login: true},
		policy.AccessNeed{Capabilities: rawx.Write, Resource: forge, Request: policy.Request{Repo: "acme/app", Branch: policy.AnyBranch}},
		policy.AccessNeed{Capabilities: rawx.Write, Resource: forge, Request: policy.Request{Repo: "acme/*", Branch: "a"}},
	})
	if len(must(w.Policy("dev")).Definition().Grants) != 0 || strings.Count(written, "# - {id: unplaced-") != 2 || !strings.Contains(written, "login: true") {
		t.Errorf("got:\n%s", written)
	}
}
