package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/rogpeppe/go-internal/testscript"

	"example.com/remit/internal/cli"
	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/server/daemon"
	"example.com/remit/internal/state/audit"
)

func TestMain(m *testing.M) {
	if code, isHelper := sandbox.RunHelper(os.Args); isHelper {
		os.Exit(code)
	}
	testscript.Main(m, map[string]func(){"remit": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs each file of testdata in a project, HOME and REMIT_HOME of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			outside, err := filepath.EvalSymlinks(t.TempDir())
			env.Setenv("HOME", outside)
			env.Setenv("REMIT_HOME", filepath.Join(outside, "state"))
			// A script that fails must not leave its daemon behind.
			env.Defer(func() { _, _ = daemon.Stop(filepath.Join(outside, "state")) })
			// The race detector otherwise sleeps a second at each exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"call": call, "exits": exits, "sqlite": sqlite},
	})
}

// exits is the script command `exits CODE PROGRAM ARGS...`, an exec that checks the exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	switch err := ts.Exec(args[1], args[2:]...).(type) { //nolint:errorlint // Exec does not wrap.
	case nil:
	case interface{ ExitCode() int }:
		got = err.ExitCode()
	default:
		ts.Fatalf("%v", err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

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

// sqlite is the script command `sqlite DB FILE`, which runs a file of SQL.
func sqlite(ts *testscript.TestScript, _ bool, args []string) {
	conn, err := sqlite3.Open(ts.MkAbs(args[0]))
	ts.Check(err)
	defer conn.Close()
	ts.Check(conn.Exec(ts.ReadFile(args[1])))
}
