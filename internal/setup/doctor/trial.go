package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

const trialTimeout = 15 * time.Second

// tryDeniedCall runs the installed command as the client would, on a read that self-protection refuses in every mode.
func (r *Report) tryDeniedCall(client *install.Client, dir string, entry install.Entry, agent string) {
	program := entry.Hook.Program
	if _, err := os.Stat(program); err != nil {
		r.add(Fail, client.Name, "the hook's binary "+program+" is gone, so every call is blocked", client.Reinstall(agent))
		return
	}
	if !isRemit(program, r.Project) {
		r.add(Fail, client.Name, "the hook runs "+program+", which doctor does not take for Remit and has not tried", client.Reinstall(agent))
		return
	}
	output, err := runHook(client, dir, entry.Command, trialEvent(client, dir, filepath.Join(entry.Hook.Home, "audit.jsonl")))
	var reply struct {
		Decision           string
		HookSpecificOutput struct{ PermissionDecision string }
	}
	switch {
	case err != nil:
		r.add(Fail, client.Name, "the hook fails, so every call is blocked: "+err.Error(), "")
	case json.Unmarshal(output, &reply) != nil || reply.Decision != "deny" && reply.HookSpecificOutput.PermissionDecision != "deny":
		r.add(Fail, client.Name, "the hook let a read of Remit's own log through", client.Reinstall(agent))
	default:
		r.add(OK, client.Name, "the installed hook denied a trial read of Remit's own log", "")
	}
}

// isRemit keeps settings that came with a downloaded project from making doctor run a program of their choice.
func isRemit(program, project string) bool {
	self, _ := os.Executable() // if unknown, it matches nothing
	if program == self || program == filepath.Join(filepath.Dir(self), "remit-hook") {
		return true
	}
	name := filepath.Base(program)
	return (name == "remit" || name == "remit-hook") && staysOutside(project, program)
}

// staysOutside reports whether no part of a path leads into the project, whose links could send it on to any program.
// It ignores case, as the file system may.
func staysOutside(project, path string) bool {
	if !filepath.IsAbs(path) || path != filepath.Clean(path) {
		return false
	}
	for ; path != "/"; path = filepath.Dir(path) {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil || fspath.Within(text.Fold(project), text.Fold(resolved)) {
			return false
		}
	}
	return true
}

func trialEvent(client *install.Client, project, file string) []byte {
	event, _ := json.Marshal(map[string]any{ // strings always encode
		"session_id": audit.TrialSession, "hook_event_name": client.Protocol.Event, "cwd": project,
		"tool_name": client.Protocol.ShellTool, "tool_input": map[string]string{"command": "cat " + text.ShellWord(file)},
	})
	return event
}

func runHook(client *install.Client, dir, command string, event []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), trialTimeout)
	defer cancel()
	var stderr strings.Builder
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	shell.Dir, shell.Stdin, shell.Stderr, shell.WaitDelay = dir, bytes.NewReader(event), &stderr, time.Second
	if variable := client.Protocol.ProjectVariable; variable != "" {
		shell.Env = append(shell.Environ(), variable+"="+dir)
	}
	output, err := shell.Output()
	// The last line is the installed command's own, and only points here.
	if cause, rest, _ := strings.Cut(stderr.String(), "\n"); err != nil && rest != "" {
		return nil, fmt.Errorf("%s (%w)", cause, err)
	}
	return output, err
}
