package hook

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
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
)

func translateGemini(e *event) {
	arguments := e.arguments
	// A server's tool has a name that is ambiguous and may be cut short.
	if server := e.fields.object("mcp_context"); server.members != nil {
		e.callServer(mcptools.Call{Server: server.required("server_name"), Tool: server.required("tool_name")})
		return
	}
	switch e.tool {
	case "run_shell_command":
		e.dir = e.absolute(arguments.optional("dir_path"))
		e.call("Bash", analysis.Input{Command: arguments.required("command")})
	case "read_file":
		callOnFile(e, "Read")
	case "write_file":
		callOnFile(e, "Write")
	case "replace":
		callOnFile(e, "Edit")
	case "list_directory":
		e.call("Glob", analysis.Input{Pattern: "*", Path: e.absolute(arguments.required("dir_path"))})
	case "glob":
		for _, dir := range geminiPaths(e, arguments.optional("dir_path")) {
			e.call("Glob", analysis.Input{Pattern: arguments.required("pattern"), Path: dir})
		}
	case "grep_search", "search_file_content":
		translateGeminiSearch(e)
	case "read_many_files":
		translateReadMany(e)
	case "web_fetch":
		translateGeminiFetch(e)
	case "google_web_search":
		e.call("WebSearch", analysis.Input{Query: arguments.required("query")})
	default:
		e.call(geminiToolName(e.tool), analysis.Input{})
	}
}

// geminiToolName gives the spec's name for a tool that touches no resource.
func geminiToolName(tool string) string {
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

func callOnFile(e *event, tool string) {
	path := e.arguments.required("file_path")
	files := geminiPaths(e, path)
	// Given a relative path that leads nowhere, replace edits any file in the project whose path ends that way.
	if tool == "Edit" && !filepath.IsAbs(path) && e.arguments.optional("old_string") != "" && !exists(files[len(files)-1]) {
		e.fail(fmt.Errorf("there is no file %q in %s: give its full path", path, e.dir))
	}
	for _, file := range files {
		e.call(tool, analysis.Input{FilePath: file})
	}
}

// geminiPaths returns the files that Gemini CLI may take a path for. After the
// hook has run it can drop a leading @, and it decodes percent signs once or more.
func geminiPaths(e *event, path string) []string {
	const maxReadings = 16
	written := []string{path}
	if rest, ok := strings.CutPrefix(path, "@"); ok && !exists(e.absolute(path)) {
		written = append(written, strings.TrimLeft(rest, `/\`))
	}
	var files []string
	for _, path := range written {
		for file := e.absolute(path); ; {
			files = append(files, file)
			decoded, err := url.PathUnescape(file)
			if err != nil || decoded == file {
				break
			}
			if len(files) > maxReadings {
				e.fail(errors.New("the path is percent-encoded too many times"))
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

// translateGeminiSearch allows for the search being run by ripgrep, git grep or
// grep, which agree on a filter's meaning only as far as the file's extension.
func translateGeminiSearch(e *event) {
	input := analysis.Input{Pattern: e.arguments.required("pattern")}
	if filter := cmp.Or(e.arguments.optional("include_pattern"), e.arguments.optional("include")); filter != "" {
		input.Glob = "*"
		if dot := strings.LastIndex(filter, "."); dot >= 0 && strings.Contains(filter, "*") &&
			!strings.ContainsAny(filter, `!:\[`) && !strings.Contains(filter[:dot], "{") && isExtension(filter[dot+1:]) {
			input.Glob += filter[dot:]
		}
	}
	for _, input.Path = range geminiPaths(e, e.arguments.optional("dir_path")) {
		e.call("Grep", input)
		if e.arguments.flag("no_ignore") {
			e.searches(input.Path, policy.Tree{Globs: strings.Fields(input.Glob), SkipHidden: true})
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
func translateReadMany(e *event) {
	patterns := e.arguments.list("include")
	if len(patterns) == 0 {
		e.fail(errors.New("tool_input.include is missing or empty"))
	}
	for _, pattern := range patterns {
		start := strings.ReplaceAll(pattern, `\`, "/")
		if strings.ContainsAny(start, "*?[{(") {
			var rest string
			start, rest = doublestar.SplitPattern(strings.ReplaceAll(start, "(", "*"))
			if _, braces, _ := strings.Cut(rest, "{"); strings.Contains(rest, "..") || strings.Contains(braces, "/") {
				e.fail(fmt.Errorf("the glob %q may leave the folder that it starts in: write each folder out", pattern))
			}
		}
		e.call("Read", analysis.Input{FilePath: e.absolute(start)})
		e.searches(e.absolute(start), policy.Tree{OpenLinks: true})
	}
}

// translateGeminiFetch finds the URLs in a prompt as Gemini CLI does.
func translateGeminiFetch(e *event) {
	if address := e.arguments.optional("url"); address != "" {
		e.call("WebFetch", analysis.Input{URL: address})
	}
	for word := range strings.FieldsFuncSeq(e.arguments.optional("prompt"), isJavaScriptSpace) {
		if strings.Contains(word, "://") {
			e.call("WebFetch", analysis.Input{URL: word})
		}
	}
	if len(e.calls) == 0 {
		e.fail(errors.New("web_fetch was given no URL"))
	}
}

// replyToGemini never lifts Gemini CLI's own approvals, as it has no way to.
func replyToGemini(e *event, ruling governor.Ruling) *reply {
	switch {
	case ruling.Narrower != nil && !e.isShellCall():
		// Its search takes one glob, which cannot also leave files out.
		ruling.Narrower = nil
		return &reply{Decision: "deny", Reason: ruling.Explain() + "\nNarrow the search with dir_path, or with an include_pattern such as *.go."}
	case !ruling.Verdict.Passes():
		return &reply{Decision: "deny", Reason: ruling.Explain()}
	case ruling.Rewritten != nil:
		return &reply{Specific: specificOutput{Event: "BeforeTool", ToolInput: e.rewrite(ruling.Rewritten)}}
	default:
		return &reply{}
	}
}
