package claudecode

import (
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/policy"
)

func translate(e *protocol.Event) {
	if e.RefuseUnlessFrom("Claude Code") {
		return
	}
	translateTool(e)
	known, _ := knownArguments(e.Tool)
	e.KeepUnknown(known)
	if e.Tool == "Write" {
		LoadsMemory(e, e.Written())
	} else {
		LoadsMemory(e, e.Replaced())
	}
	switch e.Tool {
	case "Skill":
		loadsSkill(e)
	case "ScheduleWakeup", "CronCreate":
		attachesFromPrompt(e)
	}
}

func translateTool(e *protocol.Event) {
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
	case "ListMcpResourcesTool", "RefreshMcpTools":
		e.Call("ToolSearch", analysis.Input{})
	case "Agent", "Task":
		if arguments.Optional("isolation") == "remote" { // it takes the project where Remit cannot follow
			e.Call("RemoteAgent", analysis.Input{})
		}
		e.Call("Task", analysis.Input{})
	case "Artifact":
		callWithFiles(e, append(arguments.List("file_paths"), arguments.Optional("file_path"))...)
		if folder := trimPath(arguments.Optional("out_dir")); folder != "" {
			e.Call("Write", analysis.Input{FilePath: folder})
		}
	case "Projects":
		callWithFiles(e, arguments.Optional("local_path"))
	case "Workflow":
		callWithFiles(e, arguments.Optional("scriptPath"))
	case "PowerShell":
		translatePowerShell(e)
	case "EnterWorktree":
		e.Call(e.Tool, analysis.Input{Path: trimPath(arguments.Optional("path"))})
	case "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "StructuredOutput", "ReportFindings", "ScheduleWakeup", "CronList", "CronDelete":
		e.Call("TodoWrite", analysis.Input{})
	case "BashOutput", "ListAgents":
		e.Call("TaskOutput", analysis.Input{})
	case "KillShell":
		e.Call("TaskStop", analysis.Input{})
	case "ExitWorktree":
		e.Call("EnterWorktree", analysis.Input{})
	default:
		e.CallAsNamed(e.Tool)
	}
}

// callWithFiles handles a tool that keeps its name, and reads files of this machine.
func callWithFiles(e *protocol.Event, files ...string) {
	e.Call(e.Tool, analysis.Input{})
	for _, file := range files {
		if file = trimPath(file); file != "" {
			e.Call("Read", analysis.Input{FilePath: file})
		}
	}
}

// translatePowerShell treats a command, which Remit neither parses nor confines, as code that may do anything.
func translatePowerShell(e *protocol.Event) {
	command := e.Arguments.Required("command")
	e.Call(e.Tool, analysis.Input{Command: command})
	record := effects.Record{Dir: e.Dir}
	record.Execute(e.Dir, policy.InlineCode, command, "Remit does not parse PowerShell")
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'();,|<>{}", r) }) {
		record.Suspect(e.Dir, effects.Literal(word))
	}
	e.Needs = append(e.Needs, record.Needs()...)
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
func trimPath(path string) string { return strings.TrimFunc(path, analysis.IsJavaScriptSpace) }
