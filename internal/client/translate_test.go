package client

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/state/audit"
)

func eventJSON(dir, tool, arguments string) string {
	cwd, _ := json.Marshal(dir) // a string always encodes
	return fmt.Sprintf(`{"cwd":%s,"tool_name":%q,"tool_input":%s}`, cwd, tool, arguments)
}

// describe gives an event's calls as `TOOL {input}`, or its error, with P for the working directory.
func describe(e *protocol.Event, dir string) string {
	if e.Err != nil {
		return "error: " + strings.ReplaceAll(e.Err.Error(), dir, "P")
	}
	var parts []string
	for _, call := range e.Calls {
		input, _ := json.Marshal(call.Input) // strings always encode
		part := call.Tool + " " + strings.ReplaceAll(string(input), `"`, "")
		if call.Dir != dir {
			part += " in " + call.Dir
		}
		parts = append(parts, part)
	}
	for _, need := range audit.EncodeNeeds(e.Needs...) {
		parts = append(parts, "all of "+need.Resource.Name)
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), dir, "P")
}

func TestTranslate(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(filepath.Join(dir, "@types"), 0o700))
	const claude = "claude-code"
	cases := []struct{ client, tool, arguments, want string }{
		{claude, "Bash", `{"command":"a","Command":"b","COMMAND":1}`, "Bash {command:a,unknown:COMMAND Command}"},
		{claude, "Bash", `{"Command":"b"}`, "error: tool_input.command is missing or empty"},
		{claude, "Bash", `{"command":["ls"]}`, "error: tool_input.command is not a string"},
		{claude, "Bash", `"ls"`, "error: tool_input is not an object"},
		{claude, "Read", `null`, "error: tool_input.file_path is missing or empty"},
		{claude, "Write", `{"file_path":"/a","content":"private"}`, "Write {file_path:/a}"},
		{claude, "NotebookEdit", `{"notebook_path":"/a.ipynb"}`, "NotebookEdit {notebook_path:/a.ipynb}"},
		{claude, "LSP", `{"filePath":"a.go"}`, "LSP {file_path:a.go}"},
		{claude, "Read", `{"file_path":" .env "}`, "Read {file_path:.env}"},
		{claude, "Grep", `{"pattern":"x","path":"\ufeff.env ","glob":"*.go","type":"go"}`, "Grep {path:.env,pattern:x,glob:*.go,type:go}"},
		{claude, "Grep", `{"pattern":"x","path":7}`, "error: tool_input.path is not a string"},
		{claude, "Glob", `{"pattern":"*","path":null}`, "Glob {pattern:*}"},
		{claude, "WebFetch", `{"url":"https://example.com"}`, "WebFetch {url:https://example.com}"},
		{claude, "Monitor", `{"command":"tail -f log"}`, "Bash {command:tail -f log}"},
		{claude, "Monitor", `{"ws":{"url":"wss://example.com"}}`, "WebFetch {url:https://example.com}"},
		{claude, "Monitor", `{}`, "error: tool_input.command is missing or empty"},
		{claude, "Agent", `{"prompt":"x"}`, "Task {}"},
		{claude, "Agent", `{"isolation":"remote"}`, "RemoteAgent {}; Task {}"},
		{claude, "Artifact", `{"file_path":"a","file_paths":["b"],"out_dir":"c"}`, "Artifact {}; Read {file_path:b}; Read {file_path:a}; Write {file_path:c}"},
		{claude, "Projects", `{"path":"doc","local_path":"a"}`, "Projects {}; Read {file_path:a}"},
		{claude, "StructuredOutput", `{"path":"/a"}`, "TodoWrite {}"},
		{claude, "TaskUpdate", `{}`, "TodoWrite {}"},
		{claude, "mcp__github__search", `{"path":5,"command":"x"}`, "mcp__github__search {}"},

		{"codex", "apply_patch", `{"command":"*** Begin Patch\r\n*** Update File: a\r\n*** Move to:  b \n+*** Add File: text\n  *** Delete File: ~/c\n*** Add File: /x/../d: e"}`,
			"Edit {file_path:P/a}; Write {file_path:P/ b}; Write {file_path:P/~/c}; Write {file_path:/d: e}"},
		{"codex", "apply_patch", `{"command":"*** Begin Patch\n*** End Patch"}`, "error: the patch names no file"},
		{"codex", "view_image", `{"path":"a.png"}`, "Read {file_path:P/a.png}"},
		{"codex", "read_mcp_resource", `{"server":"docs","uri":"x"}`, "mcp__docs__read_resource {url:x}"},
		{"codex", "update_plan", `{}`, "TodoWrite {}"},
		{"codex", "Bash", `{"command":"ls"},"tool_target_is_remote":true`, "error: the call is for another machine, whose files Remit cannot see"},

		{"gemini", "run_shell_command", `{"command":"ls","dir_path":"src"}`, "Bash {command:ls} in P/src"},
		{"gemini", "read_file", `{"file_path":"@types"}`, "Read {file_path:P/@types}"},
		{"gemini", "read_file", `{"file_path":"@/a"}`, "Read {file_path:P/@/a}; Read {file_path:P/a}"},
		{"gemini", "write_file", `{"file_path":"%2561"}`, "Write {file_path:P/%2561}; Write {file_path:P/%61}; Write {file_path:P/a}"},
		{"gemini", "replace", `{"file_path":"new","old_string":""}`, "Edit {file_path:P/new}"},
		{"gemini", "replace", `{"file_path":"key","old_string":"a"}`, `error: there is no file "key" in P: give its full path`},
		{"gemini", "list_directory", `{"dir_path":"."}`, "Glob {path:P,pattern:*}"},
		{"gemini", "grep_search", `{"pattern":"x","include_pattern":"src/**/*.{ts,tsx}"}`, "Grep {path:P,pattern:x,glob:*.{ts,tsx}}"},
		{"gemini", "grep_search", `{"pattern":"x","include_pattern":"!*.go"}`, "Grep {path:P,pattern:x,glob:*}"},
		{"gemini", "grep_search", `{"pattern":"x","include_pattern":"my keys"}`, "Grep {path:P,pattern:x,glob:*}"},
		{"gemini", "grep_search", `{"pattern":"x","no_ignore":true}`, "Grep {path:P,pattern:x}; all of P"},
		{"gemini", "read_many_files", `{"include":["@types/**/*.ts"]}`, "Read {file_path:P/@types}; all of P/@types"},
		{"gemini", "read_many_files", `{"include":["src/*/../../*"]}`, `error: the glob "src/*/../../*" may leave the folder that it starts in: write each folder out`},
		{"gemini", "web_fetch", `{"prompt":"diff http://a.example\ufeffhttp://b.example"}`, "WebFetch {url:http://a.example}; WebFetch {url:http://b.example}"},
		{"gemini", "web_fetch", `{"prompt":"nothing"}`, "error: web_fetch was given no URL"},
		{"gemini", "mcp_a_b_c", `{},"mcp_context":{"server_name":"a_b","tool_name":"c"}`, "mcp__a_b__c {}"},
		{"gemini", "Read", `{},"hook_event_name":"PreToolUse"`, `error: the hook was run for the event "PreToolUse", and for this client it answers BeforeTool`},
	}
	for _, c := range cases {
		client, err := Find(c.client)
		must(t, err)
		e := client.Protocol.Read(strings.NewReader(eventJSON(dir, c.tool, c.arguments)))
		if got := describe(e, dir); got != c.want {
			t.Errorf("%s %s %s:\n got %s\nwant %s", c.client, c.tool, c.arguments, got, c.want)
		}
	}
}

// An event with no call and no error would be allowed without being judged.
func FuzzEveryEventIsACallOrAnError(f *testing.F) {
	f.Add(eventJSON("/p", "apply_patch", `{"command":"*** Add File: a"}`))
	f.Add(eventJSON("/p", "grep_search", `{"pattern":"x","include_pattern":"*.{a,b}","dir_path":"@%41"}`))
	f.Add(eventJSON("/p", "read_many_files", `{"include":["a/+(b|c)"]}`))
	f.Add(eventJSON("/p", "Monitor", `{"ws":{"url":"ws://a"}}`))
	f.Fuzz(func(t *testing.T, input string) {
		for _, client := range All() {
			if e := client.Protocol.Read(strings.NewReader(input)); e.Err == nil && len(e.Calls)+len(e.Needs) == 0 {
				t.Errorf("%s: no call and no error", client.Name)
			}
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
