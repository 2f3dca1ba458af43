package claudecode

import (
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/protocol"
)

func translate(e *protocol.Event) {
	arguments := e.Arguments
	switch e.Tool {
	case "Bash":
		e.Call("Bash", analysis.Input{Command: arguments.Required("command")})
	case "Monitor":
		translateMonitor(e)
	case "Read", "Edit", "Write":
		e.Call(e.Tool, analysis.Input{FilePath: trimPath(arguments.Required("file_path"))})
	case "MultiEdit":
		e.Call("Edit", analysis.Input{FilePath: trimPath(arguments.Required("file_path"))})
	case "NotebookEdit":
		e.Call(e.Tool, analysis.Input{NotebookPath: trimPath(arguments.Required("notebook_path"))})
	case "LSP":
		e.Call(e.Tool, analysis.Input{FilePath: trimPath(arguments.Optional("filePath"))})
	case "Glob":
		e.Call(e.Tool, analysis.Input{Pattern: arguments.Required("pattern"), Path: trimPath(arguments.Optional("path"))})
	case "Grep":
		e.TakesGlobs = true
		e.Call(e.Tool, analysis.Input{
			Pattern: arguments.Required("pattern"), Path: trimPath(arguments.Optional("path")),
			Glob: arguments.Optional("glob"), Type: arguments.Optional("type"),
		})
	case "WebFetch":
		e.Call(e.Tool, analysis.Input{URL: arguments.Required("url")})
	case "WebSearch":
		e.Call(e.Tool, analysis.Input{Query: arguments.Required("query")})
	case "ReadMcpResourceTool", "ReadMcpResourceDirTool":
		e.ReadResource()
	case "Agent":
		e.Call("Task", analysis.Input{})
	case "TaskCreate", "TaskGet", "TaskUpdate", "TaskList":
		e.Call("TodoWrite", analysis.Input{})
	case "BashOutput":
		e.Call("TaskOutput", analysis.Input{})
	case "KillShell":
		e.Call("TaskStop", analysis.Input{})
	case "ExitWorktree":
		e.Call("EnterWorktree", analysis.Input{})
	default:
		e.CallAsNamed(e.Tool)
	}
}

// translateMonitor handles the tool that watches either a shell command or a WebSocket.
func translateMonitor(e *protocol.Event) {
	socket := e.Arguments.Object("ws")
	if socket.Members == nil || e.Arguments.Optional("command") != "" {
		e.Call("Bash", analysis.Input{Command: e.Arguments.Required("command")})
	}
	if socket.Members != nil {
		url := socket.Required("url")
		if rest, ok := strings.CutPrefix(url, "ws"); ok { // a WebSocket opens with an HTTP GET
			url = "http" + rest
		}
		e.Call("WebFetch", analysis.Input{URL: url})
	}
}

// trimPath trims a path as Claude Code does, for some tools only after the hook has run.
func trimPath(path string) string { return strings.TrimFunc(path, protocol.IsJavaScriptSpace) }
