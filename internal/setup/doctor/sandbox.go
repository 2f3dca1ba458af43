package doctor

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/policy"
)

// examineSandbox starts a real sandbox, and names what the kernel cannot enforce of this policy.
func (r *Report) examineSandbox(p *policy.Policy, home string) {
	const (
		subject = "sandbox"
		off     = "off, so a program that the agent runs can do all that you can"
		refused = "every shell command will be refused: "
	)
	switch isOn, obstacle := p.WantsSandbox(), sandbox.Probe(home); {
	case !isOn && obstacle != nil:
		r.add(Warn, subject, off+"; "+obstacle.Error(), "")
		return
	case !isOn:
		r.add(Warn, subject, off, "set sandbox: true, in ask or enforce mode (see docs/sandbox.md)")
		return
	case obstacle != nil:
		r.add(Fail, subject, refused+obstacle.Error(), "to do without it, set sandbox: false in the policy that asks for it")
		return
	}
	userHome, _ := os.UserHomeDir()
	files, err := plan.Compile(p, plan.Options{Dir: r.Project, UserHome: userHome})
	if err != nil {
		r.add(Fail, subject, refused+err.Error(), "")
		return
	}
	r.add(OK, subject, "a test program ran confined, as shell commands will", "")
	for _, gap := range slices.Concat(files.Gaps, sandbox.KernelGaps()) {
		r.add(Warn, subject, gap, "")
	}
	r.add(Warn, subject, "git's and the clients' files are protected two levels into the project, and no deeper; a program can make a new repository, with hooks", "")
	if unconfined := p.Definition().Unconfined; len(unconfined) > 0 {
		r.add(Warn, subject, "only the hook judges these, and a program left running can swap a file that they use for a link: "+
			strings.Join(unconfined, ", "), "")
	}
}
