package hook

import (
	"errors"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
)

func translateCodex(e *event) {
	if e.fields.flag("tool_target_is_remote") {
		e.fail(errors.New("the call is for another machine, whose files Remit cannot see"))
	}
	switch e.tool {
	case "Bash":
		e.call("Bash", analysis.Input{Command: e.arguments.required("command")})
	case "apply_patch":
		translatePatch(e, e.arguments.required("command"))
	case "view_image":
		e.call("Read", analysis.Input{FilePath: e.absolute(e.arguments.required("path"))})
	case "read_mcp_resource":
		e.readResource()
	default:
		e.callAsNamed(codexToolName(e.tool))
	}
}

// codexToolName gives the spec's name for a tool that touches no resource.
func codexToolName(tool string) string {
	switch tool {
	case "update_plan", "create_goal", "get_goal", "update_goal":
		return "TodoWrite"
	case "spawn_agent", "resume_agent", "followup_task":
		return "Task"
	case "wait_agent", "list_agents":
		return "TaskOutput"
	case "close_agent", "interrupt_agent":
		return "TaskStop"
	case "send_input", "send_message":
		return "SendMessage"
	case "request_user_input", "request_permissions":
		return "AskUserQuestion"
	case "tool_search", "list_mcp_resources", "list_mcp_resource_templates":
		return "ToolSearch"
	default:
		return tool
	}
}

// translatePatch makes a call of each file that a patch names. Codex accepts an
// indented header in most places, so here every line that looks like one counts.
func translatePatch(e *event, patch string) {
	for line := range strings.Lines(patch) {
		header, path, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch header {
		case "*** Update File":
			e.call("Edit", analysis.Input{FilePath: e.absolute(path)})
		case "*** Add File", "*** Delete File", "*** Move to":
			e.call("Write", analysis.Input{FilePath: e.absolute(path)})
		}
	}
	if len(e.calls) == 0 {
		e.fail(errors.New("the patch names no file"))
	}
}

// replyToCodex never lifts Codex's own approvals: it takes "allow" only as the mark of a rewrite.
func replyToCodex(e *event, ruling governor.Ruling) *reply {
	switch {
	case !ruling.Verdict.Passes():
		return permission("deny", ruling.Explain())
	case ruling.Rewritten != nil:
		answer := permission("allow", "")
		answer.Specific.UpdatedInput, answer.Specific.Context = e.rewrite(ruling.Rewritten), e.notice
		return answer
	default:
		return nil
	}
}
