package launcher

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/enforce/unconfined/shim"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Remit returns the path of the remit program, which lies beside remit-hook.
func Remit() (string, error) {
	remit, err := os.Executable()
	if err == nil && filepath.Base(remit) == "remit-hook" {
		remit = filepath.Join(filepath.Dir(remit), "remit")
		_, err = os.Stat(remit)
	}
	if err != nil {
		return "", fmt.Errorf("the remit program must lie beside remit-hook: put it back, or run `remit install` again (%w)", err)
	}
	return remit, nil
}

// RunCommand returns the start of the command line that runs a call in the sandbox of a client's session.
func RunCommand(remit, session string, call record.Record) []string {
	words := []string{remit, "run", "--agent", call.Agent, "--session", running.ClientPrefix + session}
	add := func(flag, value string) {
		if value != "" {
			words = append(words, flag, value)
		}
	}
	add("--logged-as", call.LoggedAs)
	add("--policy", call.PolicyFile)
	add("--subagent", cmp.Or(call.Subagents...))
	for _, need := range policy.Only[policy.AccessNeed](call.Approved.Decode()) {
		resource := need.Resource.String()
		if need.Tree != nil && need.IsOnPath() {
			resource += "/"
		}
		if need.IsOnPath() || need.Resource.Kind == rawx.Host {
			add("--approved", need.Capabilities.String()+"="+resource)
		}
	}
	if call.HasStubs && call.Approved != nil {
		needs, _ := json.Marshal(call.Approved) // Needs hold nothing that can fail.
		add("--approved-needs", string(needs))
	}
	return words
}

// ShimsOnPath returns the shell command that has each program of an unconfined call start through package unconfined.
func ShimsOnPath(home string, call record.Record) (string, error) {
	remit, err := Remit()
	if err != nil {
		return "", err
	}
	if call.Analysis == nil {
		return "", errors.New("the policy has changed since the call was judged: run it again")
	}
	var programs []string
	for _, need := range policy.Only[policy.CommandNeed](call.Analysis.Decode()) {
		programs = append(programs, need.Program)
	}
	s := shim.Shim{Home: home, Agent: call.Agent, Subagent: cmp.Or(call.Subagents...), PolicyFile: call.PolicyFile}
	if err := s.Make(remit, programs...); err != nil {
		return "", fmt.Errorf("preparing an unconfined call: %w", err)
	}
	return "PATH=" + text.ShellWord(s.Folder) + `:"$PATH"`, nil
}
