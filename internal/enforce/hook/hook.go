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
	"strings"
	"time"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

const (
	// deadline is well inside the clients' own timeouts, after which they may let the tool run.
	deadline = 5 * time.Second
	// exitBlock, with plain text on stderr, is the one failure that every client takes as a denial.
	exitBlock = 2
)

// Main answers one hook call and returns the exit code. The arguments are
// NAME --agent ID [--policy FILE]. Whatever goes wrong blocks the call.
// After a missed deadline work is still under way, so the process should exit.
func Main(arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	chosen, err := parseArguments(arguments)
	if err != nil {
		fmt.Fprintf(stderr, "remit: %v\nusage: remit-hook %s --agent ID [--policy FILE]\n", err, strings.Join(client.Names(), "|"))
		return exitBlock
	}
	go audit.Warm()
	answer, err := within(deadline, func() (protocol.Reply, error) { return chosen.answer(stdin) })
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

// within turns a panic or a delay in the work into an error.
func within(limit time.Duration, work func() (protocol.Reply, error)) (protocol.Reply, error) {
	type outcome struct {
		reply protocol.Reply
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("internal error: %v", cause)}
			}
		}()
		answer, err := work()
		done <- outcome{answer, err}
	}()
	select {
	case o := <-done:
		return o.reply, o.err
	case <-time.After(limit):
		return nil, fmt.Errorf("no decision within the deadline of %v", limit)
	}
}

func (o options) answer(stdin io.Reader) (protocol.Reply, error) {
	home, err := governor.DefaultHome()
	if err != nil {
		return nil, err
	}
	g := governor.OpenForOneAgent(home)
	defer g.Close()
	if o.policyFile != "" {
		g.UsePolicyFile(o.policyFile)
	}

	request := governor.Request{Point: audit.Hook, Agent: o.agent, CanPrompt: o.protocol.CanPrompt}
	e := o.protocol.Read(stdin)
	request.Session, request.Subagent = e.Session, e.Subagent
	if e.Err != nil {
		request.Tool = e.Tool
		return nil, g.LogFailure(request, e.Err)
	}
	request.Calls, request.Needs, request.CanConfine = e.Calls, e.Needs, e.IsShellCall()
	request.CanRewrite = e.CanRewrite()
	ruling, err := o.decide(g, request)
	if err != nil {
		return nil, err
	}
	decision := decisionOf(e, ruling)
	switch {
	case ruling.Verdict == policy.Deny:
	case ruling.Sandbox == audit.Confined:
		decision.Rewritten, err = o.confine(e, home, ruling)
	case ruling.Sandbox == audit.Unconfined:
		decision.Rewritten, err = o.throughShims(e, home, ruling)
	}
	if err != nil {
		return nil, err
	}
	return o.protocol.Reply(e, decision), nil
}
