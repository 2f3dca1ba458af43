package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Entry is the directory's entry for one tool.
type Entry struct {
	Tool string `json:"tool"`
	// Capabilities are what the tool needs besides its relation. For Bash they depend on the command.
	Capabilities rawx.Capabilities `json:"capabilities"`
	// On says what they are needed on.
	On string `json:"on,omitempty"`

	analyse func(t toolCall)
}

var entries = []Entry{
	{"Read", rawx.Read, "the file", func(t toolCall) { t.touch("file_path", t.Input.FilePath, effects.Read) }},
	{"Glob", rawx.Read, "the folder that it starts from", toolCall.glob},
	{"Grep", rawx.Read, "each file that the search reaches", toolCall.grep},
	{"WebFetch", rawx.Read, "the URL's host", toolCall.fetch},
	{Tool: "WebSearch"},
	{"LSP", rawx.Read, "the file, or else the working directory", func(t toolCall) {
		t.touch("file_path", cmp.Or(t.Input.FilePath, t.Input.Path, "."), effects.Read)
	}},
	{Tool: "ToolSearch"},
	{"Edit", rawx.Read | rawx.Write, "the file", func(t toolCall) { t.touch("file_path", t.Input.FilePath, effects.Edit) }},
	{"Write", rawx.Write, "the file", func(t toolCall) { t.touch("file_path", t.Input.FilePath, effects.Write) }},
	{"NotebookEdit", rawx.Read | rawx.Write, "the notebook", func(t toolCall) {
		t.touch("notebook_path", cmp.Or(t.Input.NotebookPath, t.Input.FilePath), effects.Edit)
	}},
	{"Bash", 0, "whatever the command touches", toolCall.bash},
	{Tool: "Task"},
	{Tool: "TaskOutput"},
	{Tool: "TaskStop"},
	{Tool: "EnterPlanMode"},
	{Tool: "ExitPlanMode"},
	{Tool: "AskUserQuestion"},
	{Tool: "TodoWrite"},
	{Tool: "TeamCreate"},
	{Tool: "TeamDelete"},
	{Tool: "SendMessage"},
	{"EnterWorktree", rawx.Write, "the working directory", func(t toolCall) {
		t.touch("path", cmp.Or(t.Input.Path, "."), effects.Change)
	}},
	{Tool: "Skill"},
}

// Entries returns the entries of the 23 SDK tools.
func Entries() []Entry { return slices.Clone(entries) }

// Needs returns what a call requires. It never fails: what cannot be parsed or
// resolved, or is past a limit, is a need that nothing meets.
func Needs(call Call, env Environment) []policy.Need {
	if served, isMCP := mcptools.Parse(call.Tool); isMCP {
		if call.MCP != nil {
			served = *call.MCP
		}
		served.Dir, served.Classes = call.Dir, env.ToolClasses
		return served.Needs()
	}
	if env.Getenv == nil {
		env.Getenv = func(string) string { return "" }
	}
	t := toolCall{call, env, &effects.Record{Dir: call.Dir, LetsOut: env.LetsOut}}
	t.record.Add(policy.Relation(rebac.Use.On(rebac.Tool, call.Tool)), call.Tool)
	i := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Tool == call.Tool })
	switch {
	case call.Tool == "":
		t.record.Refuse(errors.New("the call names no tool"), "")
	case i < 0:
		endpoint := rawx.Resource{Kind: rawx.Endpoint, Name: "tool:" + call.Tool}
		t.record.Add(policy.AccessNeed{Capabilities: rawx.Action, Resource: endpoint, Cause: policy.UnknownProgram}, call.Tool)
	case entries[i].analyse != nil:
		entries[i].analyse(t)
	}
	t.unknownArguments(i >= 0)
	needs := t.record.Needs()
	if call.Loads != nil {
		needs = append(needs, call.Loads(needs, env)...)
	}
	return needs
}

// toolCall is a call under analysis.
type toolCall struct {
	Call
	env    Environment
	record *effects.Record
}

func (t toolCall) touch(argument, name string, access effects.Access) {
	word := effects.Literal(name)
	if name == "" || !word.Known() {
		t.record.Refuse(fmt.Errorf("%s has no usable %s", t.Tool, argument), name)
		return
	}
	if name == "~" || strings.HasPrefix(name, "~/") {
		word.Text = t.env.Getenv("HOME") + name[1:]
	}
	t.record.Touch(t.Dir, word, access)
	// A client may drop ".." by the text alone, where the kernel would first follow a link.
	if strings.Contains(name, "..") {
		t.record.Touch(t.Dir, word.With(path.Clean(word.Text)), access)
	}
}

func (t toolCall) glob() {
	root := cmp.Or(t.Input.Path, ".")
	t.touch("path", root, effects.Read)
	// The pattern may start somewhere else: "/etc/*", "../*".
	pattern := t.Input.Pattern
	if wildcard := strings.IndexAny(pattern, "*?[{"); wildcard >= 0 {
		pattern = pattern[:wildcard]
	}
	switch start, _ := path.Split(pattern); {
	case path.IsAbs(start) || strings.HasPrefix(start, "~/"):
		t.touch("pattern", start, effects.Read)
	case start != "":
		t.touch("pattern", root+"/"+start, effects.Read)
	}
}

func (t toolCall) fetch() {
	resource, err := rawx.ParseURL(t.Input.URL)
	switch {
	case err != nil:
		t.record.Refuse(err, t.Input.URL)
	case resource.Kind == rawx.Path:
		t.touch("url", resource.Name, effects.Read)
	case resource.Kind == rawx.Host:
		t.record.Add(web.At(rawx.Read, resource, t.Input.URL), t.Input.URL)
	}
}
