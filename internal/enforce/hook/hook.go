// Package hook is the coding clients' pre-tool hook. It puts a client's call
// in the spec's terms, asks the governor, and puts the ruling in the client's.
// It decides nothing itself.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

// exitBlock, with plain text on stderr, is the one failure that every client takes as a denial.
const exitBlock = 2

// Main answers one hook call and returns the exit code. The arguments are
// NAME [--agent ID [--policy FILE]]. With no agent, it is that of the session's project, and
// outside every governed project the hook says nothing. Whatever goes wrong blocks the call.
// After a missed deadline work is still under way, so the process should exit.
func Main(arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return MainWithFiles(nil, arguments, stdin, stdout, stderr)
}

// MainWithFiles is [Main] for a binary that can read policy files. Main leaves --policy to remit, which can.
func MainWithFiles(useFile func(g *governor.Governor, path, session string), arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	chosen, err := parseArguments(arguments)
	if chosen.useFile = useFile; err == nil && chosen.policyFile != "" && useFile == nil {
		err = becomeRemit(arguments)
	}
	if err != nil {
		fmt.Fprintf(stderr, "remit: %v\nusage: remit-hook %s [--agent ID [--policy FILE]]\n", err, strings.Join(client.Names(), "|"))
		return exitBlock
	}
	go func() {
		growStack(0)
		audit.Warm()
	}()
	answer, err := chosen.answerInTime(stdin)
	if err == nil && answer != nil {
		err = json.NewEncoder(stdout).Encode(answer)
	}
	if err != nil {
		return Block(stderr, err)
	}
	return 0
}

// Block says why a call could not be judged, and returns the exit code that keeps it from running.
func Block(stderr io.Writer, cause error) int {
	fmt.Fprintf(stderr, "Remit blocked this call because it could not judge it: %s\n", text.Printable(cause.Error()))
	return exitBlock
}

type options struct {
	client   *adapter.Client
	protocol *protocol.Protocol
	// agent is empty until it has been found by the session's project, unless the hook was given one.
	agent, project string
	// policyFile is absolute once the event has been read.
	policyFile string
	useFile    func(g *governor.Governor, path, session string)
}

// becomeRemit replaces this process with `remit hook`, and so returns only if that fails.
func becomeRemit(arguments []string) error {
	remit, err := launcher.Remit()
	if err != nil {
		return err
	}
	return syscall.Exec(remit, append([]string{remit, "hook"}, arguments...), os.Environ())
}

func parseArguments(arguments []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("hook", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.agent, "agent", "", "")
	flags.StringVar(&o.policyFile, "policy", "", "")

	var names []string
	for {
		if err := flags.Parse(arguments); err != nil {
			return o, err
		}
		if flags.NArg() == 0 {
			break
		}
		names, arguments = append(names, flags.Arg(0)), flags.Args()[1:]
	}
	if len(names) != 1 {
		return o, errors.New("name one client")
	}
	isAgentGiven := o.policyFile != ""
	flags.Visit(func(given *flag.Flag) { isAgentGiven = isAgentGiven || given.Name == "agent" })
	if o.agent = strings.TrimPrefix(o.agent, "agent:"); o.agent == "" && isAgentGiven {
		return o, errors.New("--agent is required, and must not be empty")
	}
	var err error
	if o.client, err = client.Find(names[0]); err != nil {
		return o, err
	}
	o.protocol = o.client.Protocol
	return o, nil
}

// fixPolicyFile makes a relative path count from where the session began. A client
// runs the hook wherever the agent has gone since, and the agent can write a policy there.
func (o *options) fixPolicyFile(home string, e *protocol.Event) error {
	if o.policyFile == "" || filepath.IsAbs(o.policyFile) {
		return nil
	}
	start, err := filepath.Abs(os.Getenv(o.protocol.ProjectVariable))
	if err == nil && e.Session != "" {
		start, err = record.OpenSession(home, o.client.Name, e.Session).FirstFolder(start)
	}
	o.policyFile = filepath.Join(start, o.policyFile)
	return err
}

func (o options) answerInTime(stdin io.Reader) (protocol.Reply, error) {
	home, err := governor.DefaultHome()
	if err != nil {
		return nil, err
	}
	a := &attempt{home: home}
	a.describe(governor.Request{Point: audit.Hook, Agent: o.agent, Getenv: os.Getenv})
	return a.run(func() (protocol.Reply, error) { return o.answer(a, stdin) })
}

func (o options) answer(a *attempt, stdin io.Reader) (protocol.Reply, error) {
	e := o.protocol.Parse(stdin)
	if err := o.fixPolicyFile(a.home, e); err != nil {
		return nil, err
	}
	if slices.Contains(o.protocol.After, e.Name) {
		settle(a.home, e)
		o.noteYes(a.home, e)
		return o.answerResult(a.home, e), nil
	}
	endsBatch := e.Name != "" && e.Name == o.protocol.AfterBatch
	if endsBatch {
		o.noteUnanswered(a.home, e)
	}
	isCall := e.Name == "" || e.Name != o.protocol.SessionStart && e.Name != o.protocol.SubagentStop
	isGoverned, err := o.findAgent(a.home, e)
	if err == nil && !isGoverned {
		return o.noteUngoverned(a.home, e), nil
	}
	g := governor.OpenForOneAgent(a.home)
	defer g.Close()
	if o.policyFile != "" {
		o.useFile(g, o.policyFile, e.Session)
	}
	launcher.ResumeDaemon(a.home, g.FleetContact())
	if e.Err = cmp.Or(e.Err, err); e.Name == o.protocol.Prompt {
		_ = record.OpenSession(a.home, o.client.Name, e.Session).DropApprovals(e.SubagentID) // They also expire.
		return o.answerBeforeModel(g, e), nil
	}
	if endsBatch && e.Err != nil {
		return nil, nil // Its calls were blocked for the same cause, which the model is yet to hear.
	}
	if endsBatch {
		return o.answerBeforeModel(g, e), nil
	}
	if !isCall {
		return o.noteEvent(g, e), nil
	}
	return o.answerCall(a, g, e)
}

// findAgent goes by the folder that the session was started in, and then by the one that it is in now.
func (o *options) findAgent(home string, e *protocol.Event) (isGoverned bool, err error) {
	if o.agent != "" {
		return true, nil
	}
	started := os.Getenv(o.protocol.ProjectVariable)
	if started == "" && e.Dir == "" {
		return false, e.Err
	}
	bound, isGoverned, err := launcher.Governing(home, o.client.Name, started, e.Dir)
	o.agent, o.project = bound.Agent, bound.Project
	return isGoverned, err
}

func (o options) answerCall(a *attempt, g *governor.Governor, e *protocol.Event) (protocol.Reply, error) {
	request := governor.Request{
		Point: audit.Hook, Agent: o.agent, Subagent: e.Subagent, Session: e.Session, Tool: e.Tool, Getenv: os.Getenv,
		CanPrompt: o.protocol.CanPrompt, OwnMemory: o.client.Paths.Memory, MayLog: a.claimLog,
	}
	a.describe(request)
	// Should an id come again, this call's end must not be taken for a yes to the earlier one.
	prompt, isTraceable := o.promptOf(a.home, e)
	if request.HearsOfYes = isTraceable; isTraceable {
		e.Err = cmp.Or(e.Err, prompt.Withdraw())
	}
	if e.Err == nil {
		o.protocol.Translate(e)
	}
	if e.Err != nil {
		return nil, e.Err
	}
	request.Calls, request.Needs, request.CanRewrite = e.Calls, e.Needs, e.CanRewrite()
	a.describe(request)
	isLaunched := e.IsShellCall() && o.hasLauncher(a.home)
	if isLaunched {
		if err := o.protocol.Prefix.CheckSize(e.Calls[0].Input.Command); err != nil {
			return nil, err
		}
	}
	position := sandboxing.Off
	if e.IsShellCall() {
		position = launcher.Site{Client: o.client, Home: a.home, Project: o.project}.OfferSandbox(&request, e, isLaunched)
	}
	// A launcher inside the client's own sandbox cannot write the log.
	request.LogsAtStart = isLaunched && position == sandboxing.Off
	ruling, err := o.decide(g, request)
	if err != nil {
		return nil, err
	}
	decision := decisionOf(e, ruling)
	if ruling.Verdict == policy.Deny {
		return o.protocol.Reply(e, decision), nil
	}
	// Should the call be blocked after all, the log must not end with its permission.
	a.releaseLog()
	if ruling.Verdict == policy.Prompt && isTraceable {
		if err := prompt.Open(ruling.Offer(e.Session)); err != nil {
			return nil, err
		}
	}
	call := launcher.RecordOf(request, ruling, o.policyFile)
	// A launcher keeps a call's files when it starts, which is after any prompt.
	if !request.LogsAtStart {
		if err := launcher.Keep(a.home, e.Session, callKey(e), call); err != nil {
			return nil, err
		}
		call.Projects = nil
	}
	switch {
	case o.hasLauncher(a.home):
		err = o.announce(a.home, e, ruling, call, needsRecord(position, request.Offer, call))
	case ruling.Sandbox == policy.Confined:
		decision.Rewritten, err = o.confine(e, a.home, ruling, call)
	}
	if err != nil {
		return nil, err
	}
	return o.protocol.Reply(e, decision), nil
}
