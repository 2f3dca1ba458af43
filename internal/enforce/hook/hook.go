// Package hook is the coding clients' pre-tool hook. It puts a client's call
// in the spec's terms, asks the governor, and puts the ruling in the client's.
// It decides nothing itself.
package hook

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

// exitBlock, with plain text on stderr, is the one failure that every client takes as a denial.
const exitBlock = 2

// Main answers one hook call and returns the exit code. The arguments are
// NAME --agent ID [--policy FILE]. Whatever goes wrong blocks the call.
// After a missed deadline work is still under way, so the process should exit.
func Main(arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	chosen, err := parseArguments(arguments)
	if err != nil {
		fmt.Fprintf(stderr, "remit: %v\nusage: remit-hook %s --agent ID [--policy FILE]\n", err, strings.Join(client.Names(), "|"))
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
		fmt.Fprintf(stderr, "Remit blocked this call because it could not judge it: %s\n", text.Printable(err.Error()))
		return exitBlock
	}
	return 0
}

type options struct {
	protocol   *protocol.Protocol
	agent      string
	policyFile string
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
	if o.agent = strings.TrimPrefix(o.agent, "agent:"); o.agent == "" {
		return o, errors.New("--agent is required")
	}
	named, err := client.Find(names[0])
	if err == nil {
		o.protocol = named.Protocol
	}
	return o, err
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
	home := a.home
	g := governor.OpenForOneAgent(home)
	defer g.Close()
	if o.policyFile != "" {
		g.UsePolicyFile(o.policyFile)
	}

	request := governor.Request{Point: audit.Hook, Agent: o.agent, Getenv: os.Getenv, CanPrompt: o.protocol.CanPrompt, MayLog: a.claimLog}
	e := o.protocol.Parse(stdin)
	request.Session, request.Subagent, request.Tool = e.Session, e.Subagent, e.Tool
	a.describe(request)
	if e.Err == nil {
		o.protocol.Translate(e)
	}
	if e.Err != nil {
		return nil, e.Err
	}
	request.Calls, request.Needs, request.CanConfine = e.Calls, e.Needs, e.IsShellCall()
	request.CanRewrite = e.CanRewrite()
	a.describe(request)
	ruling, err := o.decide(g, request)
	if err != nil {
		return nil, err
	}
	if ruling.Verdict != policy.Deny {
		// Should the call be blocked after all, the log must not end with its permission.
		a.releaseLog()
	}
	decision := decisionOf(e, ruling)
	switch {
	case ruling.Verdict == policy.Deny:
	case ruling.Sandbox == policy.Confined:
		decision.Rewritten, err = o.confine(e, home, ruling)
	case ruling.Sandbox == policy.Unconfined:
		decision.Rewritten, err = o.throughShims(e, home, ruling)
	}
	if err != nil {
		return nil, err
	}
	return o.protocol.Reply(e, decision), nil
}
