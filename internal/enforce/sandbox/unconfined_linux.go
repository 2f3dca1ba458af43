package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/compose"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// withStubs returns a call's environment with git's signers, and with a stub on PATH for each unconfined program that it may run.
func (c *runningCall) withStubs(env []string) ([]string, error) {
	if err := c.session.stubs(); err != nil {
		return nil, err
	}
	// Git itself says what is wrong with the user's config.
	if s, err := findSigner(c.policy, c.call.Dir, c.call.Env); err == nil {
		env = withVariables(env, gitSettings(env, s.settings())...)
	}
	var folders []string
	for _, name := range c.stubNames() {
		if err := c.session.makeStub(name); err != nil {
			return nil, err
		}
		folders = append(folders, path.Dir(stub.Path(name))+":")
	}
	if folders == nil {
		return env, nil
	}
	prefix := strings.Join(folders, "")
	return withVariables(env, "PATH="+prefix+cmp.Or(lookUp(env, "PATH"), jail.UsualPath), record.StubsVariable+"="+prefix), nil
}

func (c *runningCall) stubNames() (names []string) {
	if c.lendsToGit() {
		return []string{"git"}
	}
	for _, command := range c.unconfined {
		names = append(names, command.Program)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// lendsToGit reports whether the call is gh, whose gits must not share its login, since they run hooks.
func (c *runningCall) lendsToGit() bool { return c.call.loan != nil && c.call.loan.Program == "gh" }

// runUnconfined serves the stub of an unconfined program.
func runUnconfined(r *stubRun) (int, error) {
	c, name := r.call, r.name()
	if c == nil || !slices.Contains(c.stubNames(), name) {
		return 0, become(name)
	}
	if c.lendsToGit() {
		return c.runGitFor(r, c.env)
	}
	run := c.newProgramRun(r)
	command, isUnconfined := run.command()
	switch {
	case !isUnconfined, name == "git" && run.loanFor(run.needsOf(run.args())) == nil:
		return 0, become(name)
	case !slices.ContainsFunc(c.unconfined, command.Fits) || !r.isStartedByText(command):
		c.Tell(fmt.Sprintf("`%s` runs without the user's keys here: only a command in the call's own text gets them", text.Printable(command.String())))
		return 0, become(name)
	}
	if err := run.takeVariables(); err != nil {
		return 0, err
	}
	if err := run.find(); err != nil {
		c.Tell(err.Error() + ", so it runs without the user's keys")
		return 0, become(name)
	} else if run.program == "" {
		return 0, become(name)
	}
	needs, err := run.judge(command)
	if err == nil {
		err = r.takeSubstitutions()
	}
	switch {
	case err != nil:
		return 0, err
	case command.RunsOutside():
		return run.outside(needs)
	default:
		return run.inside(run.loanFor(needs))
	}
}

// runGitFor serves a git that an unconfined program has started, which had the given environment.
func (c *runningCall) runGitFor(r *stubRun, startersEnv []string) (int, error) {
	run := c.newProgramRun(r)
	for _, variable := range changedVariables(startersEnv, r.Env) {
		run.env = withVariables(run.env, variable)
	}
	if err := run.find(); err != nil {
		return 0, err
	} else if run.program == "" {
		return stub.NotFound, nil
	}
	return run.inside(run.loanFor(run.needsOf(run.args())))
}

// programRun is a run of the real program, for a stub.
type programRun struct {
	*stubRun
	parent *runningCall
	// env starts as the session's own, with its credentials.
	env     []string
	program string
	// safePath is PATH without the folders that the agent can write.
	safePath string
}

func (c *runningCall) newProgramRun(r *stubRun) *programRun {
	return &programRun{stubRun: r, parent: c, env: withVariables(c.call.Env, "PWD="+r.dir), safePath: reachOf(c.policy).safePath(c.call.getenv("PATH"))}
}

func (run *programRun) args() []string { return append([]string{run.name()}, run.Args[1:]...) }

func (run *programRun) find() (err error) {
	if run.name() == "remit" {
		run.program, err = os.Executable()
		return err
	}
	run.program, err = reachOf(run.parent.policy).find(run.name(), run.parent.call.getenv("PATH"))
	return err
}

// request returns the question whether a command line may run in the stub's folder.
func (run *programRun) request(args []string) governor.Request {
	request := run.parent.request
	request.Getenv = Call{Env: withVariables(run.env, "PATH="+run.safePath)}.getenv
	request.Calls = []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: text.ShellLine(args)}, Dir: run.dir}}
	request.Offer.Unbrokered = !HasBroker()
	return request
}

func (run *programRun) needsOf(args []string) []policy.Need {
	p := run.parent.policy
	return run.request(args).CallNeeds(&p.Outline, p.Projects())
}

// command returns what the stub was run as, or for an alias what that stands for, if it is unconfined.
func (run *programRun) command() (command policy.Command, isUnconfined bool) {
	for _, found := range slices.Backward(run.parent.policy.UnconfinedAmong(run.needsOf(run.args()))) {
		if found.Program == run.name() {
			return found, true
		}
	}
	return command, false
}

// isStartedByText reports whether each of the stub's ancestors is the call's shell, a fork of it, or a program whose
// own command line names the command, as that of timeout or xargs does. A script has an ancestor that is none of these.
func (r *stubRun) isStartedByText(command policy.Command) bool {
	if r.lineage[len(r.lineage)-1].innerID != r.call.pid || !slices.Equal(r.lineage[0].arguments(), r.Args) {
		return false
	}
	run := r.call.newProgramRun(r)
	return !slices.ContainsFunc(r.lineage[1:], func(ancestor process) bool {
		args := ancestor.arguments()
		return !slices.Equal(args, r.call.call.Argv) &&
			!policy.Has(run.needsOf(args), func(need policy.CommandNeed) bool { return command.Fits(need.Command) })
	})
}

// judge puts the actual arguments to the policy, and returns their needs. A run outside has a line of its own in the log.
func (run *programRun) judge(command policy.Command) ([]policy.Need, error) {
	c, request := run.parent, run.request(run.args())
	request.Approved = slices.Clone(c.call.ApprovedNeeds.Decode())
	// A yes to a command with an unknown word was a yes to whatever that turned out to be.
	if policy.Has(request.Approved, func(need policy.CommandNeed) bool { return command.Fits(need.Command) }) {
		request.Approved = append(request.Approved, policy.Run(command))
	}
	request.Confined, request.Unconfined = !command.RunsOutside(), command.RunsOutside()
	request.Needs = compose.Needs(compose.Run{Args: run.args(), Dir: run.dir, Getenv: request.Getenv, Projects: c.policy.WorkTrees()})
	if request.Confined {
		if ruling, err := c.session.governor.Check(request); err == nil && ruling.Verdict == policy.Allow {
			return ruling.Needs, nil
		}
	}
	ruling, err := c.session.governor.Enforce(request)
	if err == nil && ruling.Verdict != policy.Allow {
		err = errors.New(ruling.Explain())
	}
	return ruling.Needs, err
}

// inside runs the program as a call of its own, which no other process can look into.
func (run *programRun) inside(l *loan) (int, error) {
	if err := run.catchSignals(); err != nil {
		return 0, err
	}
	parent := run.parent
	c, err := parent.session.startUnder(parent, Call{
		Argv: append([]string{run.program}, run.Args[1:]...), Env: run.env, Dir: run.dir, Command: text.ShellLine(run.args()), Umask: run.Umask,
		Subagent: parent.call.Subagent, Approved: parent.call.Approved, ApprovedNeeds: parent.call.ApprovedNeeds, LoggedAs: parent.loggedAs,
		loan: l, logins: parent.call.logins,
	}, run.streams)
	if err != nil {
		return 0, err
	}
	go receiveSignals(run.conn, c.Signal)
	return parent.session.wait(c)
}
