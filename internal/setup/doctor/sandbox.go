package doctor

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/install"
)

const (
	sandboxSubject = "sandbox"
	unbounded      = "a program that the agent runs can do all that you can"
	refused        = "every shell command will be refused: "
	syncFix        = "run: remit permissions sync"
)

// examineSandbox says which sandbox holds each client's shell commands.
func (r *Report) examineSandbox(p *policy.Policy, home string) {
	mode, obstacle := p.SandboxMode(), sandbox.Probe(home)
	switch {
	case mode == policy.NoSandbox:
		r.add(Warn, sandboxSubject, "off, so "+unbounded, "set sandbox: auto, in ask or enforce mode (see docs/sandbox.md)")
		return
	case mode == policy.OwnSandbox && obstacle != nil:
		r.add(Fail, sandboxSubject, refused+obstacle.Error(), "set sandbox: auto in the policy that asks for it")
		return
	}
	clients := slices.DeleteFunc(install.Clients(), func(c *install.Client) bool { return c.AgentAt(home, r.Project) != p.Agent() })
	usesOwn := len(clients) == 0
	for _, c := range clients {
		site := launcher.Site{Client: c.Client, Home: home, Project: r.Project}
		var state sandboxing.State
		if c.Sandbox != nil {
			state = c.Sandbox.Inspect(r.Project, nil)
		}
		switch barred := site.Obstacle(state); {
		case barred != "" && mode == policy.OwnSandbox:
			r.add(Fail, c.Name, refused+barred, "")
		case state.Position != sandboxing.Off:
			r.examineClientSandbox(site, p, state)
		case barred != "":
			r.add(Warn, c.Name, "no sandbox, so "+unbounded+": "+barred, "")
		case obstacle != nil:
			r.add(Warn, c.Name, "no sandbox, so "+unbounded+": "+obstacle.Error(), "")
		default:
			usesOwn = true
		}
	}
	if _, err := os.Stat(launcher.UnsupportedFile(home)); mode == policy.AutoSandbox && (err == nil) != (obstacle != nil) {
		r.add(Warn, sandboxSubject, "whether Remit's sandbox can start has changed since the last sync", syncFix)
	} else if usesOwn && obstacle == nil {
		r.examineOwnSandbox(p, home)
	}
}

// examineClientSandbox goes by the client's files. The hook looks again at each call.
func (r *Report) examineClientSandbox(site launcher.Site, p *policy.Policy, state sandboxing.State) {
	c := site.Client
	if missing := site.Wanted(p, r.Project).Missing(state); len(missing) > 0 {
		const mostShown = 6
		if len(missing) > mostShown {
			missing = append(missing[:mostShown], "and more")
		}
		r.add(Warn, c.Name, "its own sandbox is on, but `when: sandboxed` does not apply, as its settings do not express "+strings.Join(missing, ", "), syncFix)
	} else {
		r.add(OK, c.Name, "shell commands run in its own sandbox, whose settings express `never` and protected config", "")
	}
	r.add(Warn, sandboxSubject, "a client's own sandbox was tested on Linux, and not run on a Mac", "")
	r.add(Warn, sandboxSubject, "a client's own sandbox cannot express these: reading is open outside `never`; a grant's deny list, confirm.writes and `env` do not bind a program; "+
		"protected config is held only at the top of the project; a revoke counts from the next sync", "")
	for _, limit := range c.Sandbox.Limits {
		r.add(Warn, c.Name, "its own sandbox: "+limit, "")
	}
}

// examineOwnSandbox names what the kernel cannot enforce of this policy.
func (r *Report) examineOwnSandbox(p *policy.Policy, home string) {
	userHome, _ := os.UserHomeDir()
	files, err := plan.Compile(p, plan.Options{Call: policy.ConfinedCall{UserHome: userHome, HeldByMounts: !sandbox.HasBroker()}}, r.Project)
	if err != nil {
		r.add(Fail, sandboxSubject, refused+err.Error(), "")
		return
	}
	r.tryWrite(p, home)
	r.examineLogins(p)
	for _, gap := range slices.Concat(files.Gaps, sandbox.KernelGaps()) {
		r.add(Warn, sandboxSubject, gap, "")
	}
	if signer, err := sandbox.Signer(p, r.Project, os.Environ()); err != nil {
		r.add(Warn, "signing", "git cannot sign in the sandbox: "+err.Error(), "")
	} else if signer != "" {
		r.add(OK, "signing", "git's commits and tags are signed outside the sandbox by "+signer, "")
	}
	outside := slices.DeleteFunc(slices.Clone(p.Definition().Unconfined), func(rule string) bool {
		return !policy.Command{Program: policy.SplitRule(rule).Program}.RunsOutside()
	})
	if len(outside) > 0 {
		r.add(Warn, sandboxSubject, "these run outside it, bound only by what their arguments say: "+strings.Join(outside, ", "), "")
	}
}
