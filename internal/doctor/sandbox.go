package doctor

import (
	"os"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/sandbox"
	"example.com/remit/internal/sandbox/plan"
)

// examineSandbox starts a real sandbox, and names what the kernel cannot enforce of this policy.
func (r *Report) examineSandbox(p *policy.Policy, home string) {
	const subject = "sandbox"
	obstacle := sandbox.Probe(home)
	switch {
	case !p.Sandbox && obstacle != nil:
		r.add(Warn, subject, "off, so a program that the agent runs can do all that you can; "+obstacle.Error(), "")
		return
	case !p.Sandbox || p.Mode == policy.Observe:
		r.add(Warn, subject, "off, so a program that the agent runs can do all that you can", "set sandbox: true, in ask or enforce mode (see docs/sandbox.md)")
		return
	case obstacle != nil:
		r.add(Fail, subject, "every shell command will be refused: "+obstacle.Error(), "")
		return
	}
	userHome, _ := os.UserHomeDir()
	files, err := plan.Compile(p, plan.Options{Dir: r.Project, UserHome: userHome})
	if err != nil {
		r.add(Fail, subject, "every shell command will be refused: "+err.Error(), "")
		return
	}
	r.add(OK, subject, "a test program ran confined, as shell commands will", "")
	for _, gap := range slices.Concat(files.Gaps, sandbox.KernelGaps()) {
		r.add(Warn, subject, gap, "")
	}
}
