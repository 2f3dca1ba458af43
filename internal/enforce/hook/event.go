package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"unicode"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
)

const maxInput = 32 << 20

// event is what a client sent, and what it comes to in the spec's terms.
type event struct {
	fields    object
	arguments object

	tool, dir, session, subagent string

	calls []analysis.Call
	// needs are those that the spec's tools have no way to say.
	needs []policy.Need
	// notice tells the model of a rewrite that it could notice.
	notice string
	// err is the first thing found wrong, so that a translation need not check each step.
	err error
}

func readEvent(stdin io.Reader, c client) *event {
	e := new(event)
	input, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	switch {
	case err != nil:
		e.fail(fmt.Errorf("reading the hook's input: %w", err))
		return e
	case len(input) > maxInput:
		e.fail(fmt.Errorf("the call is over the limit of %d MiB", maxInput>>20))
		return e
	}
	e.fields.event = e
	if err := json.Unmarshal(input, &e.fields.members); err != nil {
		e.fail(fmt.Errorf("the hook's input is not a JSON object: %w", err))
		return e
	}

	e.session, e.subagent = e.fields.optional("session_id"), e.fields.optional("agent_type")
	if name := e.fields.optional("hook_event_name"); name != "" && name != c.event {
		e.fail(fmt.Errorf("the hook was run for the event %q, and for this client it answers %s", name, c.event))
	}
	e.tool, e.dir = e.fields.required("tool_name"), e.fields.required("cwd")
	if !filepath.IsAbs(e.dir) {
		e.fail(errors.New("cwd is not an absolute path"))
	}
	e.arguments = e.fields.object("tool_input")
	if e.err == nil {
		c.translate(e)
	}
	return e
}

func (e *event) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// call records that the event amounts to a use of one of the spec's tools.
func (e *event) call(tool string, input analysis.Input) {
	e.calls = append(e.calls, analysis.Call{Tool: tool, Input: input, Dir: e.dir})
}

// callAsNamed records a use of a tool that keeps its name. One of an MCP server also keeps its arguments.
func (e *event) callAsNamed(tool string) {
	if served, isMCP := mcptools.Parse(tool); isMCP {
		e.callServer(served)
		return
	}
	e.call(tool, analysis.Input{})
}

// callServer records a call to an MCP server with the event's arguments.
func (e *event) callServer(served mcptools.Call) {
	served.Arguments = e.arguments.members
	url, path := served.Subject()
	e.calls = append(e.calls, analysis.Call{Tool: served.Name(), Input: analysis.Input{URL: url, Path: path}, Dir: e.dir, MCP: &served})
}

// readResource records a call of the client's own tool for a server's resources.
func (e *event) readResource() {
	e.callServer(mcptools.Call{Server: e.arguments.required("server"), Tool: mcptools.ReadResource, Retrieval: true})
}

// absolute resolves a path as the clients do, which drop "x/.." before the system can follow a link at x.
func (e *event) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.dir, path)
}

// searches records that the event reads the files of a tree that none of the spec's tools describes.
func (e *event) searches(root string, tree policy.Tree) {
	record := effects.Record{Dir: e.dir}
	record.Touch(e.dir, effects.Literal(root), effects.Read.Below(tree))
	e.needs = append(e.needs, record.Needs()...)
}

// isJavaScriptSpace is white space to the clients that are written in JavaScript.
func isJavaScriptSpace(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) }
