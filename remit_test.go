package remit_test

import (
	"errors"
	"testing"

	"example.com/remit"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

const hostPolicy = `
agents:
  main:
  sales:
    mode: observe
    groups: [contacts, daemon_status]
    contactScope: tagged:leads
    allowedSessions: [sales-*]
  support: {contactScope: own}
  crm: {contactScope: all, groups: [contacts]}
  dev:
    tools: [Read, Grep, WebFetch]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./.env]}, allowed: [read]}
      - {id: docs, hosts: {allow: [docs.example.com]}, endpoints: {allow: ["mcp:*"]}, allowed: [read]}
`

func open(t *testing.T) (*remit.Governor, *governortest.World) {
	t.Helper()
	world := governortest.New(t, hostPolicy)
	g, err := remit.Open("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g, world
}

// expectations returns a check that a question is allowed, and one that it is denied for want of something.
func expectations(t *testing.T) (allowed func(remit.Decision, error), denied func(want string) func(remit.Decision, error)) {
	allowed = func(decision remit.Decision, err error) {
		t.Helper()
		if err != nil || !decision.Allowed {
			t.Errorf("got %+v, %v; want it allowed", decision, err)
		}
	}
	denied = func(want string) func(remit.Decision, error) {
		return func(decision remit.Decision, err error) {
			t.Helper()
			if err != nil || decision.Allowed || len(decision.Denials) != 1 || decision.Denials[0].Denied != want {
				t.Errorf("got %+v, %v; want %s denied", decision, err, want)
			}
		}
	}
	return allowed, denied
}

func TestScopeRules(t *testing.T) {
	g, _ := open(t)
	allowed, denied := expectations(t)
	sales, support, crm := remit.Agent("sales").InSession("desk", "key-1"), remit.Agent("support"), remit.Agent("crm")

	allowed(g.AccessSession(sales, "desk"))
	allowed(g.ModifySession(sales, "key-1"))
	allowed(g.AccessSession(sales, "sales-7"))
	denied("session:sales-7")(g.ModifySession(sales, "sales-7"))
	denied("session:")(g.AccessSession(support, ""))

	lead, supported := rebac.ContactInfo{ID: "1", Tags: []string{"vip", "leads"}}, rebac.ContactInfo{ID: "2", Agents: []string{"support"}}
	allowed(g.ReadContact(sales, lead))
	denied("contact:2")(g.ReadContact(sales, supported))
	allowed(g.ReadContact(support, supported))
	denied("contact:1")(g.ReadContact(support, lead))
	allowed(g.ReadContact(crm, lead))
	allowed(g.WriteContacts(crm))
	denied("system:*")(g.WriteContacts(sales))

	allowed(g.ViewAgent(sales, "sales"))
	denied("agent:crm")(g.ViewAgent(sales, "crm"))

	job := rebac.Entity{Type: rebac.Cron, ID: "nightly"}
	allowed(g.TouchOwned(sales, job, "sales"))
	denied("system:*")(g.TouchOwned(sales, job, "crm"))
	denied("system:*")(g.TouchOwned(sales, job, ""))
	allowed(g.TouchOwned(remit.Agent("main"), job, ""))

	allowed(g.RunCommand(sales, rebac.Command{Group: "daemon", Subcommand: "status"}))
	denied("group:daemon")(g.RunCommand(sales, rebac.Command{Group: "daemon", Subcommand: "restart"}))
	allowed(g.RunCommand(sales, rebac.Command{Group: "contacts", Subcommand: "list"}))
	denied("system:*")(g.RunCommand(sales, rebac.Command{Group: "contacts", Subcommand: "block"}))
	allowed(g.RunCommand(crm, rebac.Command{Group: "contacts", Subcommand: "block"}))
	allowed(g.RunCommand(remit.Agent("new"), rebac.Command{Group: "media", Subcommand: "send"}))
}

func TestResources(t *testing.T) {
	g, world := open(t)
	allowed, denied := expectations(t)
	dev, secret := remit.Agent("dev"), world.Write(".env", "KEY=1")

	allowed(g.UseTool(dev, remit.ToolCall{Tool: "Read", Dir: world.Project, Path: "remit.yaml"}))
	denied("path:" + secret)(g.UseTool(dev, remit.ToolCall{Tool: "Grep", Dir: world.Project}))
	allowed(g.UseTool(dev, remit.ToolCall{Tool: "Grep", Dir: world.Project, Glob: "*.go"}))
	denied("path:" + secret)(g.UsePath(dev, secret, rawx.Read))
	allowed(g.UseURL(dev, "https://docs.example.com/a", rawx.Read))
	denied("host:docs.example.com")(g.UseURL(dev, "https://docs.example.com/a", rawx.Action))
	allowed(g.UseEndpoint(dev, "mcp:github", rawx.Read))
	denied("tool:Bash")(g.Can(dev, rebac.Use.On(rebac.Tool, "Bash")))
}

func TestNothingThatIsAskedGoesUnjudged(t *testing.T) {
	g, world := open(t)
	world.SetPolicy(`agents: {dev: {tools: ["*"], never: {paths: [./.env]},
		grants: [{id: all, paths: {allow: [/**]}, endpoints: {allow: ["*"]}, allowed: [read, action]}]}}`)
	allowed, denied := expectations(t)
	dev, secret := remit.Agent("dev"), world.Path(".env")

	denied("unreadable")(g.UseTool(dev, remit.ToolCall{Tool: "Read", Path: ".env"}))
	denied("unreadable")(g.UsePath(dev, secret, rawx.All+1))
	allowed(g.UseTool(dev, remit.ToolCall{Tool: "mcp__files__cat", Dir: world.Project}))
	denied("path:" + secret)(g.UseTool(dev, remit.ToolCall{Tool: "Read", Path: secret + " \n"}))
	denied("path:" + secret)(g.UseTool(dev, remit.ToolCall{Tool: "EnterWorktree", Dir: world.Project, Path: secret}))
	for _, call := range []remit.ToolCall{
		{Tool: "mcp__files__cat", Path: secret},
		{Tool: "Bash", Command: "true", Path: secret},
		{Tool: "Task", Path: secret},
		{Tool: "Read", Path: world.Project, Glob: ".env"},
		{Tool: "Read", Path: world.Project, Command: "cat .env"},
		{Tool: "WebSearch", URL: "file://" + secret},
	} {
		call.Dir = world.Project
		if decision, err := g.UseTool(dev, call); err == nil || decision.Allowed {
			t.Errorf("%+v has an argument that is not judged, and gives %+v, %v", call, decision, err)
		}
	}
}

func TestOnlyTheExplicitOperatorPassesEverything(t *testing.T) {
	g, _ := open(t)
	if decision, err := g.Can(remit.Operator(), rebac.Superadmin()); err != nil || !decision.Allowed {
		t.Errorf("operator: %+v, %v", decision, err)
	}
	for _, caller := range []remit.Caller{{}, remit.Agent("")} {
		if decision, err := g.ViewAgent(caller, ""); !errors.Is(err, remit.ErrNoAgent) || decision.Allowed {
			t.Errorf("empty id: %+v, %v", decision, err)
		}
	}
}

func TestDenialsAreLogged(t *testing.T) {
	g, world := open(t)
	decision, err := g.RunCommand(remit.Agent("dev"), rebac.Command{Group: "daemon", Subcommand: "restart"})
	if err != nil {
		t.Fatal(err)
	}
	line, err := world.Log().Find(decision.ID)
	if err != nil || line.Point != audit.Library || line.Verdict != "deny" || line.Input.Command != "daemon restart" {
		t.Errorf("logged %+v, %v", line.Entry, err)
	}
}

func TestMemoryImportsAreChecked(t *testing.T) {
	g, world := open(t)
	allowed, denied := expectations(t)
	world.SetPolicy(`agents: {dev: {tools: [Read, Write], grants: [{id: project, paths: {allow: [./**]}, allowed: [read, write]}], never: {paths: [./.env]}}}`)
	world.Write(".env", "")
	world.Write("src/a", "")
	dev, secret := remit.Agent("dev"), "path:"+world.Path(".env")
	read := remit.ToolCall{Tool: "Read", Dir: world.Project, Path: "src/a"}

	world.Write("CLAUDE.md", "@src/a")
	allowed(g.UseTool(dev, read))
	allowed(g.LoadMemory(dev, world.Project))
	allowed(g.UseTool(dev, remit.ToolCall{Tool: "Write", Dir: world.Project, Path: "src/CLAUDE.md", Content: "@a"}))
	denied(secret)(g.UseTool(dev, remit.ToolCall{Tool: "Write", Dir: world.Project, Path: "src/CLAUDE.md", Content: "@../.env"}))

	world.Write("CLAUDE.md", "@.env")
	denied(secret)(g.UseTool(dev, read))
	denied(secret)(g.LoadMemory(dev, world.Project))
}
