package gateway

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestToolsFollowThePolicy(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"), "sdk")
	changed := make(chan struct{}, 1)
	c := r.connect(&mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }})
	equal(t, c.tools(), "get_note explain")
	c.expect("get_note", `{"n":1}`, `{"n":1}`)
	// The server calls it read-only, which counts for nothing.
	c.expect("delete_note", `{}`, "error: Permission denied: agent:dev requires action on endpoint:mcp:notes")

	r.SetPolicy(notesPolicy("enforce", "action"))
	c.expect("delete_note", `{}`, "{}")
	c.expect("get_note", `{}`, "error: Permission denied")
	<-changed
	equal(t, c.tools(), "after_wait consult delete_note grow wait explain")

	r.SetPolicy("agents: {dev: {tools: [Read]}}")
	c.expect("delete_note", `{}`, "requires use on tool:mcp__notes__delete_note")
	r.SetPolicy(notesPolicy("observe", ""))
	c.expect("delete_note", `{}`, "{}")
	r.SetPolicy("agents: {}")
	c.expect("get_note", `{}`, `error: Remit blocked this call because it could not judge it: unknown agent "dev"`)

	equal(t, strings.ReplaceAll(strings.Join(r.logged(), ", "), "mcp__notes__", ""),
		"get_note allow, delete_note deny, delete_note allow, get_note deny, delete_note deny, delete_note would-deny, get_note deny")
}

func TestANameThatThePersonGaveOutranksTheServers(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"), "mirror", "notes")
	r.gateway.Server = "other"
	r.wire().expect(callLine("get_note", `{}`), "tool:mcp__other__get_note")
}

func TestResourcesAndPrompts(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"), "sdk")
	c, ctx := r.connect(nil), t.Context()
	state := func() string {
		resources, err := c.ListResources(ctx, nil)
		must(t, err)
		prompts, err := c.ListPrompts(ctx, nil)
		must(t, err)
		_, noteErr := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "note://1"})
		_, promptErr := c.GetPrompt(ctx, &mcp.GetPromptParams{Name: "review"})
		return fmt.Sprint(len(resources.Resources), len(prompts.Prompts), noteErr == nil, promptErr == nil)
	}
	equal(t, state(), "1 1 true true")
	_, err := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "file:///elsewhere/secret"})
	contains(t, fmt.Sprint(err), "requires read on path:/elsewhere/secret")
	contains(t, fmt.Sprint(c.Subscribe(ctx, &mcp.SubscribeParams{URI: "file:///elsewhere/secret"})), "Permission denied")

	r.SetPolicy(notesPolicy("enforce", "action"))
	equal(t, state(), "0 0 false false")
	_, err = c.Complete(ctx, &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "review"}})
	contains(t, fmt.Sprint(err), "requires read on endpoint:mcp:notes")
}

func TestAskMode(t *testing.T) {
	r := newRig(t, notesPolicy("ask", "read"), "sdk")
	answers := make(chan func() string, 1)
	c := r.connect(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		contains(t, request.Params.Message, "May the agent act through mcp:notes?")
		return &mcp.ElicitResult{Action: (<-answers)()}, nil
	}})
	contains(t, c.tools(), "delete_note")
	c.expect("get_note", `{}`, "{}")
	answers <- func() string { return "accept" }
	c.expect("delete_note", `{"n":1}`, `{"n":1}`)
	answers <- func() string { return "decline" }
	c.expect("delete_note", `{}`, "did not allow it")
	answers <- func() string {
		r.SetPolicy("agents: {dev: {mode: ask, tools: [Read]}}")
		return "accept"
	}
	c.expect("delete_note", `{}`, "changed while the person in charge was being asked")
	equal(t, strings.ReplaceAll(strings.Join(r.logged(), ", "), "mcp__notes__", ""),
		"get_note allow, delete_note ask, approve, delete_note ask, delete_note deny, delete_note ask, approve, delete_note deny")

	r.SetPolicy(notesPolicy("ask", "read"))
	cannotAsk := r.connect(nil)
	equal(t, cannotAsk.tools(), "get_note explain")
	cannotAsk.expect("delete_note", `{}`, "error: Permission denied")
}

func TestExplain(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"), "sdk")
	c := r.connect(nil)
	c.expect("explain", `{}`, "get_*: read on the endpoint")
	c.expect("explain", `{}`, "notes: read on the endpoints mcp:notes")
	c.tools()
	c.expect("explain", `{}`, "delete_note: action on the endpoint (not available to you)")
	c.expect("explain", `{"tool":"mcp__notes__get_note"}`, "ALLOWED")
	c.expect("explain", `{"tool":"delete_note","arguments":{}}`, "DENIED")
	equal(t, r.logged(), nil)
}

func TestPathsAndRoots(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"), "mirror", "secure-filesystem-server")
	r.Link("src/notes.txt", r.Write(".env", "KEY=1"))
	must(t, os.Mkdir(r.Path("src/inner"), 0o755))
	w := r.wire()
	w.expect(callLine("read_file", `{"path":"inner/../a.txt"}`), `"arguments":{"path":"`+r.Path("src/a.txt")+`"}`)
	w.expect(callLine("read_file", `{"path":"notes.txt"}`), "requires read on path:"+r.Path(".env"))

	r.SetPolicy(strings.Replace(notesPolicy("enforce", "action"), "mcp:notes", "mcp:*", 1))
	w.expect(callLine("roots", `{}`), "roots/list")
	w.next()
	root := func(path string) string { return `{"uri":"file://` + path + `"}` }
	inner := root(r.Path("src/inner"))
	w.expect(`{"jsonrpc":"2.0","id":"r","result":{"roots":[`+strings.Join([]string{root("/"), root(r.Project), root(r.Path("src/notes.txt")), inner}, ",")+`]}}`,
		`"params":{"roots":[`+inner+`]}`)
}
