package gemini

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/policy"
)

func translate(e *protocol.Event) {
	if e.RefuseUnlessFrom("Gemini CLI") {
		return
	}
	translateTool(e)
	known, _ := knownArguments(e.Tool)
	e.KeepUnknown(known)
	switch e.Tool {
	case "read_file", "list_directory":
		e.LoadsMemory(&memoryFormat, nil)
	case "read_many_files":
		e.LoadsMemoryBelow(&memoryFormat)
	case "write_file":
		e.LoadsMemory(&memoryFormat, e.Written())
	case "replace":
		e.LoadsMemory(&memoryFormat, e.Replaced())
	}
}

func translateTool(e *protocol.Event) {
	arguments := e.Arguments
	// A server's tool has a name that is ambiguous and may be cut short.
	if server := e.Fields.Object("mcp_context"); server.Members != nil {
		e.CallServer(mcptools.Call{Server: server.Required("server_name"), Tool: server.Required("tool_name")})
		return
	}
	switch e.Tool {
	case "run_shell_command":
		e.Dir = e.Absolute(arguments.Optional("dir_path"))
		e.Call("Bash", analysis.Input{Command: arguments.Required("command")})
	case "read_file":
		callOnFile(e, "Read")
	case "write_file":
		callOnFile(e, "Write")
	case "replace":
		callOnFile(e, "Edit")
	case "list_directory":
		e.Call("Glob", analysis.Input{Pattern: "*", Path: e.Absolute(arguments.Required("dir_path"))})
	case "glob":
		for _, dir := range possiblePaths(e, arguments.Optional("dir_path")) {
			e.Call("Glob", analysis.Input{Pattern: arguments.Required("pattern"), Path: dir})
		}
	case "grep_search", "search_file_content":
		translateSearch(e)
	case "read_many_files":
		translateReadMany(e)
	case "web_fetch":
		translateFetch(e)
	case "google_web_search":
		e.Call("WebSearch", analysis.Input{Query: arguments.Required("query")})
	default:
		e.Call(toolName(e.Tool), analysis.Input{})
	}
}

// toolName gives the spec's name for a tool that touches no resource.
func toolName(tool string) string {
	switch tool {
	case "invoke_agent":
		return "Task"
	case "read_background_output", "list_background_processes":
		return "TaskOutput"
	case "activate_skill":
		return "Skill"
	case "get_internal_docs", "list_mcp_resources":
		return "ToolSearch"
	case "ask_user":
		return "AskUserQuestion"
	case "enter_plan_mode":
		return "EnterPlanMode"
	case "exit_plan_mode":
		return "ExitPlanMode"
	case "write_todos", "update_topic", "complete_task", "tracker_create_task", "tracker_update_task",
		"tracker_get_task", "tracker_list_tasks", "tracker_add_dependency", "tracker_visualize":
		return "TodoWrite"
	default:
		return tool
	}
}

func callOnFile(e *protocol.Event, tool string) {
	path := e.Arguments.Required("file_path")
	files := possiblePaths(e, path)
	// Given a relative path that leads nowhere, replace edits any file in the project whose path ends that way.
	if tool == "Edit" && !filepath.IsAbs(path) && e.Arguments.Optional("old_string") != "" && !exists(files[len(files)-1]) {
		e.Fail(fmt.Errorf("there is no file %q in %s: give its full path", path, e.Dir))
	}
	for _, file := range files {
		e.Call(tool, analysis.Input{FilePath: file})
	}
}

// possiblePaths returns the files that Gemini CLI may take a path for. After the
// hook has run it can drop a leading @, and it decodes percent signs once or more.
func possiblePaths(e *protocol.Event, path string) []string {
	const maxReadings = 16
	written := []string{path}
	if rest, ok := strings.CutPrefix(path, "@"); ok && !exists(e.Absolute(path)) {
		written = append(written, strings.TrimLeft(rest, `/\`))
	}
	var files []string
	for _, path := range written {
		for file := e.Absolute(path); ; {
			files = append(files, file)
			decoded, err := url.PathUnescape(file)
			if err != nil || decoded == file {
				break
			}
			if len(files) > maxReadings {
				e.Fail(errors.New("the path is percent-encoded too many times"))
				break
			}
			file = filepath.Clean(decoded)
		}
	}
	return files
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// translateSearch allows for the search being run by ripgrep, git grep or
// grep, which agree on a filter's meaning only as far as the file's extension.
func translateSearch(e *protocol.Event) {
	input := analysis.Input{Pattern: e.Arguments.Required("pattern")}
	if filter := cmp.Or(e.Arguments.Optional("include_pattern"), e.Arguments.Optional("include")); filter != "" {
		input.Glob = "*"
		if dot := strings.LastIndex(filter, "."); dot >= 0 && strings.Contains(filter, "*") &&
			!strings.ContainsAny(filter, `!:\[`) && !strings.Contains(filter[:dot], "{") && isExtension(filter[dot+1:]) {
			input.Glob += filter[dot:]
		}
	}
	for _, input.Path = range possiblePaths(e, e.Arguments.Optional("dir_path")) {
		e.Call("Grep", input)
		if e.Arguments.Flag("no_ignore") {
			e.Searches(input.Path, policy.Tree{Globs: strings.Fields(input.Glob), SkipHidden: true})
		}
	}
}

// isExtension accepts "go" and "{ts,tsx}".
func isExtension(text string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if len(text) > 2 && text[0] == '{' && text[len(text)-1] == '}' {
		return strings.Trim(text[1:len(text)-1], plain+",") == ""
	}
	return text != "" && strings.Trim(text, plain) == ""
}

// translateReadMany takes a glob to reach everything below its fixed start.
func translateReadMany(e *protocol.Event) {
	patterns := e.Arguments.List("include")
	if len(patterns) == 0 {
		e.Fail(errors.New("tool_input.include is missing or empty"))
	}
	for _, pattern := range patterns {
		start := strings.ReplaceAll(pattern, `\`, "/")
		if strings.ContainsAny(start, "*?[{(") {
			var rest string
			start, rest = doublestar.SplitPattern(strings.ReplaceAll(start, "(", "*"))
			if _, braces, _ := strings.Cut(rest, "{"); strings.Contains(rest, "..") || strings.Contains(braces, "/") {
				e.Fail(fmt.Errorf("the glob %q may leave the folder that it starts in: write each folder out", pattern))
			}
		}
		e.Call("Read", analysis.Input{FilePath: e.Absolute(start)})
		e.Searches(e.Absolute(start), policy.Tree{OpenLinks: true})
	}
}

// translateFetch finds the URLs in a prompt as Gemini CLI does.
func translateFetch(e *protocol.Event) {
	if address := e.Arguments.Optional("url"); address != "" {
		e.Call("WebFetch", analysis.Input{URL: address})
	}
	for word := range strings.FieldsFuncSeq(e.Arguments.Optional("prompt"), analysis.IsJavaScriptSpace) {
		if strings.Contains(word, "://") {
			e.Call("WebFetch", analysis.Input{URL: word})
		}
	}
	if len(e.Calls) == 0 {
		e.Fail(errors.New("web_fetch was given no URL"))
	}
}
