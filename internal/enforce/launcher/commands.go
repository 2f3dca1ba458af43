package launcher

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/running"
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
		if need.IsOnPath() {
			add("--approved", need.Capabilities.String()+"="+resource)
		}
	}
	if call.Approved != nil {
		needs, _ := json.Marshal(call.Approved) // Needs hold nothing that can fail.
		add("--approved-needs", string(needs))
	}
	return words
}
