package hook

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/directory"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

func (e *event) isShellCall() bool { return len(e.calls) > 0 && e.calls[0].Tool == "Bash" }

// confine returns the input that runs a shell call in the session's sandbox.
// It carries what a prompt asks about: unless the person agrees, it never runs.
// It carries what a one-time approval waived in the same way.
func (o options) confine(e *event, home string, ruling governor.Ruling) (*directory.Input, error) {
	command := cmp.Or(ruling.Rewritten, &e.calls[0].Input).Command
	if ruling.HeldBack != "" {
		e.notice = heldBackNotice(ruling.HeldBack)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding the remit program: %w", err)
	}
	if filepath.Base(self) == "remit-hook" {
		self = filepath.Join(filepath.Dir(self), "remit")
	}
	words := []string{self, "run", "--agent", o.agent, "--session", "client:" + e.session}
	if o.policyFile != "" {
		file, err := filepath.Abs(o.policyFile)
		if err != nil {
			return nil, err
		}
		words = append(words, "--policy", file)
	}
	if e.subagent != "" {
		words = append(words, "--subagent", e.subagent)
	}
	if ruling.Verdict == policy.Prompt || ruling.Pass != "" {
		for _, need := range ruling.Approvals() {
			resource := need.Resource.String()
			if need.Tree != nil && need.Resource.Kind == rawx.Path {
				resource += "/"
			}
			words = append(words, "--approved", need.Capabilities.String()+"="+resource)
		}
	}
	if o.client.keepsDir {
		words = append(words, "--dir-to", "3")
	}
	words = append(words, "--shell", "--", command)
	run := "REMIT_HOME=" + text.ShellWord(home) + " " + text.ShellLine(words)
	if !o.client.keepsDir {
		return &directory.Input{Command: run}, nil
	}
	// The directory comes back as data on descriptor 3, while the command's own output goes by on 4.
	run = `{ remit_dir=$(` + run + ` 3>&1 >&4 4>&-); remit_code=$?; } 4>&1; cd -- "${remit_dir:-.}" 2>/dev/null; (exit $remit_code)`
	return &directory.Input{Command: run}, nil
}

func heldBackNotice(command string) string {
	return "`" + text.Printable(command) + "` ran in Remit's sandbox, without the user's keys, because the call ran other commands too, " +
		"or used a repository other than the project's. If it needs them, run it in the project, in a call of its own, with no pipe."
}
