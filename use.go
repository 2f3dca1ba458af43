package remit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/claudecode"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// ToolCall is one use of a tool by an agent. Only an SDK tool takes a Command, Path, Glob or URL. Any
// other is judged by its name, so ask about what it touches with [Governor.UsePath] and [Governor.UseURL].
type ToolCall struct {
	// Tool is one of [rebac.Tools], such as "Bash" or "Read", or another, such as "mcp__SERVER__TOOL".
	Tool string
	// Dir is the absolute working directory. Without it, a command or a relative path is denied.
	Dir string
	// Command is the argument of Bash.
	Command string
	// Path is the file that a tool reads or writes, or the folder that Glob or Grep starts from.
	Path string
	// Glob is the pattern of Glob, or the filter of Grep.
	Glob string
	// URL is the argument of WebFetch.
	URL string
	// Content is all that the file is to hold after Write or Edit. It may be left out, but what a new CLAUDE.md imports is checked only with it.
	Content string
}

// UseTool decides a tool call as a client's hook would, in the agent's mode.
// One with the verdict [Ask] is not allowed until [Governor.ApproveOnce]. The
// call is taken to run outside the sandbox, so grants with `when: sandboxed` do not apply.
func (g *Governor) UseTool(caller Caller, call ToolCall) (Decision, error) {
	if hasArguments := (call != ToolCall{Tool: call.Tool, Dir: call.Dir}); hasArguments && !slices.Contains(rebac.Tools(), call.Tool) {
		return Decision{}, fmt.Errorf("remit: %q is not an SDK tool, so its arguments would go unjudged: ask about them with UsePath or UseURL", call.Tool)
	}
	input, rest := call.input()
	if (rest != ToolCall{Tool: call.Tool, Dir: call.Dir}) {
		return Decision{}, fmt.Errorf("remit: %s does not take all of these arguments, so some would go unjudged: %+v", call.Tool, rest)
	}
	e := protocol.Event{Tool: call.Tool, Dir: call.Dir}
	e.Call(call.Tool, input)
	claudecode.LoadsMemory(&e, func(before string) string { return cmp.Or(call.Content, before) })
	return g.decide(caller, governor.Request{Calls: e.Calls, CanPrompt: true, StopsAtPrompt: true})
}

// LoadMemory decides whether a session may start in an absolute folder. The SDK then sends the model each CLAUDE.md from there
// upwards, and all that those import or link to. That needs no grant, but must not be under `never`, carved out, or Remit's own.
func (g *Governor) LoadMemory(caller Caller, dir string) (Decision, error) {
	if !filepath.IsAbs(dir) {
		return Decision{}, fmt.Errorf("remit: the folder %q is not absolute", dir)
	}
	return g.ask(caller, analysis.Input{Path: dir}, protocol.StartNeeds(claudecode.Client.Protocol.Memory, os.Getenv("HOME"), dir)...)
}

// input returns the arguments that the call's tool takes, and the call without them. A path is trimmed, as the SDK trims it.
func (c ToolCall) input() (input analysis.Input, rest ToolCall) {
	path := strings.TrimFunc(c.Path, analysis.IsJavaScriptSpace)
	switch c.Tool {
	case "Bash":
		input.Command, c.Command = c.Command, ""
	case "WebFetch":
		input.URL, c.URL = c.URL, ""
	case "Glob":
		input.Path, input.Pattern, c.Path, c.Glob = path, c.Glob, "", ""
	case "Grep":
		input.Path, input.Glob, c.Path, c.Glob = path, c.Glob, "", ""
	case "EnterWorktree":
		input.Path, c.Path = path, ""
	case "Edit", "Write":
		input.FilePath, c.Path, c.Content = path, "", ""
	case "Read", "NotebookEdit", "LSP":
		input.FilePath, c.Path = path, ""
	}
	return input, c
}

// UsePath decides whether the caller has capabilities on the file that an absolute path leads to.
func (g *Governor) UsePath(caller Caller, path string, required rawx.Capabilities) (Decision, error) {
	if !filepath.IsAbs(path) {
		return Decision{}, fmt.Errorf("remit: the path %q is not absolute", path)
	}
	return g.ask(caller, analysis.Input{Path: path}, governor.NeedOnPath(required, "/", path))
}

// UseURL decides whether the caller has capabilities on the host or file at a URL.
func (g *Governor) UseURL(caller Caller, url string, required rawx.Capabilities) (Decision, error) {
	return g.ask(caller, analysis.Input{URL: url}, governor.NeedOnURL(required, url))
}

// UseEndpoint decides whether the caller has capabilities on an endpoint, such as "mcp:github".
func (g *Governor) UseEndpoint(caller Caller, name string, required rawx.Capabilities) (Decision, error) {
	return g.ask(caller, analysis.Input{}, policy.Access(required, rawx.Resource{Kind: rawx.Endpoint, Name: name}))
}
