package hook

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/enforce/unconfined/shim"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// confine returns the input that runs a shell call in the session's sandbox.
// It carries what a prompt asks about: unless the person agrees, it never runs.
// It carries what a one-time approval waived in the same way.
func (o options) confine(e *protocol.Event, home string, ruling governor.Ruling) (*analysis.Input, error) {
	remit, policyFile, err := o.absolutePaths()
	if err != nil {
		return nil, err
	}
	words := []string{remit, "run", "--agent", o.agent, "--session", "client:" + e.Session, "--logged-as", ruling.ID}
	if policyFile != "" {
		words = append(words, "--policy", policyFile)
	}
	if e.Subagent != "" {
		words = append(words, "--subagent", e.Subagent)
	}
	if ruling.Verdict == policy.Prompt || ruling.Approval != "" {
		for _, need := range policy.Only[policy.AccessNeed](ruling.Approved()) {
			resource := need.Resource.String()
			if need.Tree != nil && need.IsOnPath() {
				resource += "/"
			}
			if need.IsOnPath() || need.Resource.Kind == rawx.Host {
				words = append(words, "--approved", need.Capabilities.String()+"="+resource)
			}
		}
	}
	if o.protocol.KeepsDir {
		words = append(words, "--dir-to", "3")
	}
	words = append(words, "--shell", "--", shellCommand(e, ruling))
	run := "REMIT_HOME=" + text.ShellWord(home) + " " + text.ShellLine(words)
	if ruling.HeldBack != "" && !o.protocol.TakesNotices {
		run = text.ShellLine([]string{"echo", heldBackNotice(ruling)}) + "; " + run
	}
	if !o.protocol.KeepsDir {
		return &analysis.Input{Command: run}, nil
	}
	// The directory comes back as data on descriptor 3, while the command's own output goes by on 4.
	run = `{ remit_dir=$(` + run + ` 3>&1 >&4 4>&-); remit_code=$?; } 4>&1; cd -- "${remit_dir:-.}" 2>/dev/null; (exit $remit_code)`
	return &analysis.Input{Command: run}, nil
}

// throughShims returns the input that starts each program of an unconfined call through package unconfined.
// The command itself stays as it is, after a prefix that sets PATH.
func (o options) throughShims(e *protocol.Event, home string, ruling governor.Ruling) (*analysis.Input, error) {
	remit, policyFile, err := o.absolutePaths()
	if err != nil {
		return nil, err
	}
	var programs []string
	for _, need := range policy.Only[policy.CommandNeed](ruling.Needs) {
		programs = append(programs, need.Program)
	}
	s := shim.Shim{Home: home, Agent: o.agent, Subagent: e.Subagent, PolicyFile: policyFile}
	if err := s.Make(remit, programs...); err != nil {
		return nil, fmt.Errorf("preparing an unconfined call: %w", err)
	}
	return &analysis.Input{Command: "PATH=" + text.ShellWord(s.Folder) + `:"$PATH"; ` + shellCommand(e, ruling)}, nil
}

func shellCommand(e *protocol.Event, ruling governor.Ruling) string {
	return cmp.Or(ruling.Rewritten, &e.Calls[0].Input).Command
}

// absolutePaths returns those of the remit program and of the policy file, if one was given.
func (o options) absolutePaths() (remit, policyFile string, err error) {
	if remit, err = os.Executable(); err != nil {
		return "", "", fmt.Errorf("finding the remit program: %w", err)
	}
	if filepath.Base(remit) == "remit-hook" {
		remit = filepath.Join(filepath.Dir(remit), "remit")
	}
	if o.policyFile != "" {
		policyFile, err = filepath.Abs(o.policyFile)
	}
	return remit, policyFile, err
}

func heldBackNotice(ruling governor.Ruling) string {
	return text.Printable(fmt.Sprintf("Remit keeps `%s` in the sandbox, without the user's keys, because the call %s. "+
		"If it needs them, run it by name in a call of its own, with no pipe.", ruling.HeldBack, ruling.Obstacle))
}
