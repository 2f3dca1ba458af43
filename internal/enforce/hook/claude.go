package hook

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func translateClaude(e *event) {
	arguments := e.arguments
	switch e.tool {
	case "Bash":
		e.call("Bash", analysis.Input{Command: arguments.required("command")})
	case "Monitor":
		translateMonitor(e)
	case "Read", "Edit", "Write":
		e.call(e.tool, analysis.Input{FilePath: claudePath(arguments.required("file_path"))})
	case "MultiEdit":
		e.call("Edit", analysis.Input{FilePath: claudePath(arguments.required("file_path"))})
	case "NotebookEdit":
		e.call(e.tool, analysis.Input{NotebookPath: claudePath(arguments.required("notebook_path"))})
	case "LSP":
		e.call(e.tool, analysis.Input{FilePath: claudePath(arguments.optional("filePath"))})
	case "Glob":
		e.call(e.tool, analysis.Input{Pattern: arguments.required("pattern"), Path: claudePath(arguments.optional("path"))})
	case "Grep":
		e.call(e.tool, analysis.Input{
			Pattern: arguments.required("pattern"), Path: claudePath(arguments.optional("path")),
			Glob: arguments.optional("glob"), Type: arguments.optional("type"),
		})
	case "WebFetch":
		e.call(e.tool, analysis.Input{URL: arguments.required("url")})
	case "WebSearch":
		e.call(e.tool, analysis.Input{Query: arguments.required("query")})
	case "ReadMcpResourceTool", "ReadMcpResourceDirTool":
		e.readResource()
	case "Agent":
		e.call("Task", analysis.Input{})
	case "TaskCreate", "TaskGet", "TaskUpdate", "TaskList":
		e.call("TodoWrite", analysis.Input{})
	case "BashOutput":
		e.call("TaskOutput", analysis.Input{})
	case "KillShell":
		e.call("TaskStop", analysis.Input{})
	case "ExitWorktree":
		e.call("EnterWorktree", analysis.Input{})
	default:
		e.callAsNamed(e.tool)
	}
}

// translateMonitor handles the tool that watches either a shell command or a WebSocket.
func translateMonitor(e *event) {
	socket := e.arguments.object("ws")
	if socket.members == nil || e.arguments.optional("command") != "" {
		e.call("Bash", analysis.Input{Command: e.arguments.required("command")})
	}
	if socket.members != nil {
		url := socket.required("url")
		if rest, ok := strings.CutPrefix(url, "ws"); ok { // a WebSocket opens with an HTTP GET
			url = "http" + rest
		}
		e.call("WebFetch", analysis.Input{URL: url})
	}
}

// claudePath trims a path as Claude Code does, for some tools only after the hook has run.
func claudePath(path string) string { return strings.TrimFunc(path, isJavaScriptSpace) }

func replyToClaude(e *event, ruling governor.Ruling) *reply {
	var answer *reply
	switch ruling.Verdict {
	case policy.WouldDeny:
		// The client's own rules decide, but another layer of the policy may still want the call confined.
	case policy.Prompt:
		answer = permission("ask", ruling.Explain())
	case policy.Allow:
		if !ruling.Deferred && !isForThePerson(e, ruling.Needs) {
			answer = permission("allow", "Permitted by Remit")
		}
	default:
		return permission("deny", ruling.Explain())
	}
	if ruling.Rewritten != nil {
		if answer == nil {
			answer = permission("", "")
		}
		answer.Specific.UpdatedInput, answer.Specific.Context = e.rewrite(ruling.Rewritten), e.notice
	}
	return answer
}

// isForThePerson reports whether an "allow" would answer a question that Claude Code means to put to its user.
func isForThePerson(e *event, needs []policy.Need) bool {
	switch e.tool {
	case "EnterPlanMode", "ExitPlanMode", "AskUserQuestion", "ExitWorktree", "ProposeGoal", "ProposeSkills":
		return true
	}
	if e.arguments.flag("dangerouslyDisableSandbox") {
		return true
	}
	return e.fields.optional("permission_mode") == "plan" && slices.ContainsFunc(needs, mayChangeSomething)
}

// mayChangeSomething counts a refusal, since a superadmin passes even what Remit cannot read.
func mayChangeSomething(need policy.Need) bool {
	return need.Capabilities&^rawx.Read != 0 || need.Refusal != ""
}
