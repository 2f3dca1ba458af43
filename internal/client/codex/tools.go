package codex

import (
	"errors"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/protocol"
)

func translate(e *protocol.Event) {
	if e.RefuseUnlessFrom("Codex") {
		return
	}
	translateTool(e)
	known, _ := knownArguments(e.Tool)
	e.KeepUnknown(known)
	if withoutNamespace(e.Tool) == "spawn_agent" {
		e.LoadsMemoryAtStart(&memoryFormat)
	}
}

func translateTool(e *protocol.Event) {
	if e.Fields.Flag("tool_target_is_remote") {
		e.Fail(errors.New("the call is for another machine, whose files Remit cannot see"))
	}
	switch e.Tool {
	case "Bash":
		e.Call("Bash", analysis.Input{Command: e.Arguments.Required("command")})
	case "apply_patch":
		translatePatch(e, e.Arguments.Required("command"))
	case "view_image":
		e.Call("Read", analysis.Input{FilePath: e.Absolute(e.Arguments.Required("path"))})
	case "read_mcp_resource":
		e.ReadResource()
	default:
		e.CallAsNamed(toolName(e.Tool))
	}
}

// withoutNamespace undoes Codex's joining of a namespace and a name, for the tools that some models get without one.
func withoutNamespace(tool string) string { return strings.TrimPrefix(tool, "collaboration") }

// toolName gives the spec's name for a tool that touches no resource.
func toolName(tool string) string {
	switch withoutNamespace(tool) {
	case "update_plan", "create_goal", "get_goal", "update_goal":
		return "TodoWrite"
	case "spawn_agent", "resume_agent", "followup_task":
		return "Task"
	case "wait_agent", "list_agents", "list_agent_models", "clocksleep", "clockcurr_time":
		return "TaskOutput"
	case "close_agent", "interrupt_agent":
		return "TaskStop"
	case "send_input", "send_message":
		return "SendMessage"
	case "request_user_input", "request_user_input_async", "send_message_to_user_async", "request_permissions":
		return "AskUserQuestion"
	case "tool_search", "list_mcp_resources", "list_mcp_resource_templates":
		return "ToolSearch"
	default:
		return tool
	}
}

// translatePatch makes a call of each file that a patch names. Codex accepts an
// indented header in most places, so here every line that looks like one counts.
func translatePatch(e *protocol.Event, patch string) {
	for line := range strings.Lines(patch) {
		header, path, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch header {
		case "*** Update File":
			e.Call("Edit", analysis.Input{FilePath: e.Absolute(path)})
		case "*** Add File", "*** Delete File", "*** Move to":
			e.Call("Write", analysis.Input{FilePath: e.Absolute(path)})
		}
	}
	if len(e.Calls) == 0 {
		e.Fail(errors.New("the patch names no file"))
	}
}
