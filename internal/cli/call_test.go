package cli_test

import (
	"encoding/json"
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/remit/internal/audit"
)

// call is the script command `call AGENT COMMAND [SUBAGENT]`. It puts a shell
// command to the hook as Claude Code would, and sets $ID to that of the audit line.
func call(ts *testscript.TestScript, _ bool, args []string) {
	event, err := json.Marshal(map[string]any{
		"tool_name": "Bash", "cwd": ts.MkAbs("."), "tool_input": map[string]string{"command": args[1]}, "agent_type": append(args, "")[2],
	})
	ts.Check(err)
	file := ts.Getenv("HOME") + "/event.json"
	ts.Check(os.WriteFile(file, event, 0o600))
	ts.Check(ts.Exec("sh", "-c", `remit hook claude-code --agent "$0" <"$1"`, args[0], file))
	for record, err := range audit.Open(ts.Getenv("REMIT_HOME")).Backward(0, audit.Filter{}) {
		ts.Check(err)
		ts.Setenv("ID", record.ID)
		break
	}
}
