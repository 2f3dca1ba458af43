package protocol

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
)

const maxInput = 32 << 20

// Event is what a client sent, and what it comes to in the spec's terms.
type Event struct {
	// Fields is the whole event, and Arguments the tool's input.
	Fields, Arguments Object

	// Name is that of the hook event. Only [Protocol.Event] has a tool.
	Name string
	// Subagent is the type of the delegate that the event is of, if any, and SubagentID tells it from others of that type.
	Tool, Dir, Session, Subagent, SubagentID string

	Calls []analysis.Call
	// Needs are those that the spec's tools have no way to say.
	Needs []policy.Need
	// TakesGlobs is set for a search whose glob can also leave files out.
	TakesGlobs bool
	// Err is the first thing found wrong, so that a translation need not check each step.
	Err error
}

// Read reads and translates one event. It has calls, a refusal or an error.
func (p *Protocol) Read(stdin io.Reader) *Event {
	e := p.Parse(stdin)
	if e.Err == nil {
		p.Translate(e)
	}
	return e
}

// Parse reads one event and leaves it untranslated.
func (p *Protocol) Parse(stdin io.Reader) *Event {
	e := new(Event)
	input, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	switch {
	case err != nil:
		e.Fail(fmt.Errorf("reading the hook's input: %w", err))
		return e
	case len(input) > maxInput:
		e.Fail(fmt.Errorf("the call is over the limit of %d MiB", maxInput>>20))
		return e
	}
	e.Fields.event = e
	if err := json.Unmarshal(input, &e.Fields.Members); err != nil {
		e.Fail(fmt.Errorf("the hook's input is not a JSON object: %w", err))
		return e
	}

	e.Session, e.Subagent = e.Fields.Optional("session_id"), e.Fields.Optional("agent_type")
	e.Name, e.SubagentID = cmp.Or(e.Fields.Optional("hook_event_name"), p.Event), e.Fields.Optional("agent_id")
	switch e.Name {
	case p.Event:
		e.Tool = e.Fields.Required("tool_name")
	case p.SessionStart, p.SubagentStop, p.Prompt, p.AfterBatch:
	default:
		if !slices.Contains(p.After, e.Name) {
			e.Fail(fmt.Errorf("the hook was run for the event %q, and for this client it answers %s", e.Name, p.Event))
		}
	}
	e.Dir = e.Fields.Required("cwd")
	if !filepath.IsAbs(e.Dir) {
		e.Fail(errors.New("cwd is not an absolute path"))
	}
	e.Arguments = e.Fields.Object("tool_input")
	return e
}

// ReadRecorded is Read for a call that the client made in the past.
func (p *Protocol) ReadRecorded(tool string, input json.RawMessage, dir string) *Event {
	sent, err := json.Marshal(map[string]any{"tool_name": tool, "tool_input": input, "cwd": dir})
	if err != nil {
		return &Event{Err: err}
	}
	return p.Read(bytes.NewReader(sent))
}

// BatchIDs returns the ids of the calls that a [Protocol.AfterBatch] event lists.
func (e *Event) BatchIDs() (ids []string) {
	type call struct {
		ID string `json:"tool_use_id"`
	}
	for _, c := range member[[]call](e.Fields, "tool_calls", "a list of calls") {
		ids = append(ids, c.ID)
	}
	return ids
}

// IsShellCall reports whether the event runs a shell command.
func (e *Event) IsShellCall() bool { return len(e.Calls) > 0 && e.Calls[0].Tool == "Bash" }

// CanRewrite reports whether a narrower search can run in place of the event's.
func (e *Event) CanRewrite() bool { return e.IsShellCall() || e.TakesGlobs }

// Fail records why the event cannot be judged, unless it has a reason already.
func (e *Event) Fail(err error) {
	if e.Err == nil {
		e.Err = err
	}
}

// Call records that the event amounts to a use of one of the spec's tools.
func (e *Event) Call(tool string, input analysis.Input) {
	e.Calls = append(e.Calls, analysis.Call{Tool: tool, Input: input, Dir: e.Dir})
}

// CallAsNamed records a use of a tool that keeps its name. One of an MCP server also keeps its arguments.
func (e *Event) CallAsNamed(tool string) {
	if served, isMCP := mcptools.Parse(tool); isMCP {
		e.CallServer(served)
		return
	}
	e.Call(tool, analysis.Input{})
}

// CallServer records a call to an MCP server with the event's arguments.
func (e *Event) CallServer(served mcptools.Call) {
	served.Arguments = e.Arguments.Members
	url, path := served.Subject()
	e.Calls = append(e.Calls, analysis.Call{Tool: served.Name(), Input: analysis.Input{URL: url, Path: path}, Dir: e.Dir, MCP: &served})
}

// ReadResource records a call of the client's own tool for a server's resources.
func (e *Event) ReadResource() {
	e.CallServer(mcptools.Call{Server: e.Arguments.Required("server"), Tool: mcptools.ReadResource, Retrieval: true})
}

// Absolute resolves a path as the clients do, which drop "x/.." before the system can follow a link at x.
func (e *Event) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Dir, path)
}

// Searches records that the event reads the files of a tree that none of the spec's tools describes.
func (e *Event) Searches(root string, tree policy.Tree) {
	record := effects.Record{Dir: e.Dir}
	record.Touch(e.Dir, effects.Literal(root), effects.Read.Below(tree))
	e.Needs = append(e.Needs, record.Needs()...)
}
