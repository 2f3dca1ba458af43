package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/enforce/sandbox/broker"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/internal/state/provenance"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
)

// runningCall is a call that has a process.
type runningCall struct {
	jail.Process
	session *session
	request governor.Request
	call    Call
	policy  *policy.Policy
	needs   []policy.Need
	files   policy.FileAccess
	// parent is the call whose stub asked for this one, which shares its notes, and under the broker its journal.
	parent *runningCall
	// unconfined are the commands of its text that get the user's keys, and env is what it was started with.
	unconfined []policy.Command
	env        []string
	// pid is that of its first process, which a stub may ask about before the launch has returned.
	pid int
	// runsCode is set if it may do more than its text says.
	runsCode bool
	known    *masking.Known
	// loggedAs is the id of its line in the log.
	loggedAs string
	journal  *undo.Journal
	broker   *broker.Broker
	// ctx ends, by stopProxy, with the call. So do the proxy and the bridges that its approvals have opened.
	ctx       context.Context
	stopProxy context.CancelFunc
	exit      *exit
	// approvedPorts are the machine's that a person has opened for it. Only its broker uses them.
	approvedPorts []uint16

	mutex sync.Mutex
	// stderr is nil once its first process has ended.
	stderr *os.File
	// told holds the notes that it has had already.
	told []string
}

// start launches a call. Its streams must stay open until wait returns.
func (s *session) start(call Call, streams []*os.File) (*runningCall, error) {
	return s.startUnder(nil, call, streams)
}

// startUnder is start for a program that a stub of another call has asked for, unless parent is nil.
func (s *session) startUnder(parent *runningCall, call Call, streams []*os.File) (*runningCall, error) {
	s.touch()
	c := &runningCall{session: s, parent: parent, stderr: streams[2], loggedAs: call.LoggedAs, request: governor.Request{
		Point: audit.Sandbox, Agent: s.agent, Subagent: call.Subagent, Session: s.name, Getenv: call.getenv, Confined: true, AsIfEnforcing: true,
		Tool: "run", Input: analysis.Input{Command: call.Command}, Opened: call.approvedPaths(),
	}}
	stamp, _ := s.governor.Stamp()
	p, err := s.governor.PolicyFor(c.request)
	if err != nil {
		return nil, s.governor.LogFailure(c.request, err)
	}
	prepared, err := prepare(p, call, s.governor.Toolchains(p, call.getenv), s.projectState(p)+".home", HasBroker())
	if err != nil {
		return nil, s.governor.LogFailure(c.request, err)
	}
	if c.loggedAs == "" {
		ruling, err := s.governor.Enforce(c.request)
		if err != nil {
			return nil, err
		}
		c.loggedAs = ruling.ID
	}
	ctx, stopProxy := context.WithCancel(s.ctx)
	c.ctx, c.stopProxy, c.needs, c.files = ctx, stopProxy, prepared.needs, prepared.files
	s.listed.Update(func(listed *running.Session) { listed.Projects = p.Projects() })
	if err := c.launch(policyInUse{p, c.request, stamp}, call, prepared, streams); err != nil {
		stopProxy()
		return nil, s.governor.LogFailure(c.request, err)
	}
	return c, nil
}

func (c *runningCall) launch(used policyInUse, call Call, prepared preparation, streams []*os.File) error {
	s, p := c.session, used.policy
	c.call, c.policy, c.runsCode, c.known = call, p, prepared.view.Call.RunsCode, s.knownTo(used)
	if c.parent != nil {
		if c.journal = c.parent.journal; !HasBroker() {
			c.journal = c.journal.Sibling()
		}
	} else {
		s.keys.follow(p, call.Env)
		if s.client == nil {
			c.unconfined = p.UnconfinedAmong(prepared.needs)
		}
		c.journal = s.journals(p.WorkTrees()).Begin(undo.Call{
			ID: c.loggedAs, Agent: s.agent, Session: running.ID(s.name), Project: undo.ProjectOf(p.Projects(), call.Dir),
		})
	}
	prepared.view.Sent = s.keys.keep
	found, err := s.views.acquire(p, used.stamp, prepared.view, c.known)
	if err != nil {
		return err
	}
	c.exit = c.openExit()
	sessionsProxy, sessionsErr := s.exit.address()
	proxy, err := c.exit.address()
	err = cmp.Or(err, sessionsErr)
	if err == nil && !HasBroker() {
		s.mirrorHostPorts(anyPort)
		signalChange(s.bridges.changes)
		err = c.journal.KeepNamed(prepared.needs)
	}
	var in *view
	userHome := prepared.view.Call.UserHome
	if err == nil {
		c.tellUntold()
		c.Process, in, err = found.launch(call.Dir, streams, func(files *plan.Plan, shared *jail.View) (jail.Process, error) {
			launch := jail.Launch{Plan: files, Argv: call.Argv, Env: environment(call.Env, p, files, c.networkSettings(proxy)), Dir: call.Dir, Umask: call.Umask}
			if launch.Env = javaVariables(launch.Env, prepared.machine, proxy, sessionsProxy); shared == nil {
				launch.Plan = s.withKeyFiles(withJavaProxy(files, prepared.machine, sessionsProxy), prepared.machine, userHome)
			} else {
				launch.Plan = withNSSDatabase(files, userHome, nil)
			}
			var err error
			if launch.Env, err = c.withStubs(withVariables(launch.Env, call.inner...)); err != nil {
				return jail.Process{}, err
			}
			// The lock keeps a revoke, or the news that the jail is empty, from falling between the launch and its record.
			s.mutex.Lock()
			defer s.mutex.Unlock()
			process, err := s.launchWithStubs(launch, shared, streams)
			if err == nil {
				c.env, c.pid = launch.Env, process.Pid
				s.running = append(s.running, c)
				s.grants.add(used, prepared.relations, s.name != "")
			}
			return process, err
		})
	}
	if in == nil {
		s.views.release(found, nil)
		return err
	}
	c.broker = broker.New(broker.Options{
		Listener: c.Listener, Root: in.Root, Files: prepared.files, Journal: c.journal, Guarded: found.follower.Guarded,
		Plan:     withNSSDatabase(in.plan, userHome, nil),
		LockFile: s.projectState(p) + ".lock", Approved: call.approvedWrites(), Remotes: gitOperands(prepared.needs), WorkTrees: p.WorkTrees(),
		Needs: prepared.needs, Provenance: provenance.Open(s.home, p.Projects()), Getenv: call.getenv,
		Git:     sync.OnceValue(func() string { return credentials.GitProgram(p, call.getenv("PATH")) }),
		Sockets: &s.sockets, GovernsUnixSockets: jail.GovernsUnixSockets(), Session: c, Hider: found.follower,
	})
	stopFollowing := c.journal.Follow()
	s.brokers.Go(func() {
		if err := c.broker.Serve(); err != nil {
			s.endProcesses(err)
		}
		c.Listener.Close()
		stopFollowing()
		c.settle(c.journal)
		s.views.release(found, in)
	})
	return nil
}

// projectState starts the names of a repository's scratch home and of its lock.
// Each has its own, so that a session which is suspended with the lock holds up no other project.
func (s *session) projectState(p *policy.Policy) string {
	first := ""
	if projects := p.Projects(); len(projects) > 0 {
		first = slices.Min(projects)
	}
	return filepath.Join(s.stateFolder, fmt.Sprintf("%.8x", sha256.Sum256([]byte(first))))
}

// wait returns a call's exit code.
func (s *session) wait(c *runningCall) (int, error) {
	exit, err := c.Wait()
	c.Close()
	c.stopProxy()
	if c.broker != nil {
		c.broker.EndCall()
	}
	c.settle(c.journal)
	c.tellOfStandIns(exit.StandIns, exit.Code)
	c.mutex.Lock()
	c.stderr = nil
	c.mutex.Unlock()
	if s.touch(); s.bridges.exist() {
		signalChange(s.bridges.changes)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.running = slices.DeleteFunc(s.running, func(other *runningCall) bool { return other == c })
	if exit.IsEmpty && len(s.running) == 0 {
		s.grants = grantsInUse{}
	}
	return exit.Code, err
}

func (c *runningCall) settle(journal *undo.Journal) {
	if err := journal.Settle(); err != nil {
		c.Tell("the record for `remit undo` is incomplete: " + err.Error())
	}
}

// print shows a note once, and reports whether the call's stderr is still there to show it.
func (c *runningCall) print(note string) bool {
	if c.parent != nil {
		return c.parent.print(note)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.stderr != nil && !slices.Contains(c.told, note) {
		c.told = append(c.told, note)
		fmt.Fprintf(c.stderr, "remit: %s\n", strings.TrimSpace(note))
	}
	return c.stderr != nil
}

func (c *runningCall) tellUntold() {
	c.session.mutex.Lock()
	untold := c.session.untold
	c.session.untold = nil
	c.session.mutex.Unlock()
	for _, note := range untold {
		c.print(note)
	}
}

// Tell implements [broker.Session].
func (c *runningCall) Tell(note string) {
	if !c.print(note) {
		c.session.tell("from a program that an earlier call left running: " + note)
	}
}

// writing returns the request under which a change to a file is logged.
func (c *runningCall) writing(name string) governor.Request {
	request := c.request
	request.Tool, request.Input = "write", analysis.Input{FilePath: name}
	return request
}

// Refuse implements [broker.Session].
func (c *runningCall) Refuse(needs ...policy.AccessNeed) (note string, isPermitted bool) {
	request := c.writing(needs[0].Resource.Name)
	for _, need := range needs {
		need.Note = cmp.Or(need.Note, "a program tried to change it") + ", in the call " + c.loggedAs
		request.Needs = append(request.Needs, need)
	}
	return c.enforce(request)
}

func (c *runningCall) enforce(request governor.Request) (note string, isPermitted bool) {
	switch ruling, err := c.session.governor.Enforce(request); {
	case err != nil:
		return err.Error(), false
	case ruling.Verdict == policy.Allow:
		return "", true
	default:
		return ruling.Explain(), false
	}
}

// Fail implements [broker.Session].
func (c *runningCall) Fail(name string, cause error) (note string) {
	cause = fmt.Errorf("refused %s: %w", text.Printable(name), cause)
	return text.Printable(c.session.governor.LogFailure(c.writing(name), cause).Error())
}
