// Package unconfined starts the programs of an unconfined call, so that they take
// nothing out of the sandbox that a confined program wrote.
//
// A verdict cannot see to that: git obeys files that no command names, and they
// can change before it runs. So each program, and each git that they start, comes
// here first. What lies where the agent can write is run in the sandbox.
package unconfined

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/enforce/unconfined/shim"
	"example.com/remit/internal/git"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/text"
)

// The codes that a shell gives for a program that it could not start, and for one that it did not find.
const (
	cannotRun = 126
	notFound  = 127
)

type wrapper struct {
	shim.Shim
	// policy is the caller's, and reach is that of whoever could have planted a file for it.
	policy *policy.Policy
	reach  reach
	// env is the call's own environment, without what an earlier wrapper changed.
	env environment
	// safeFolders are those of its PATH that are out of reach.
	safeFolders []string
}

// Main runs a program that was started through a shim, and returns its exit code if it did not replace this process.
func Main(s shim.Shim, argv []string) int {
	code, err := run(s, argv[0], argv[1:])
	if err == nil {
		return code
	}
	fmt.Fprintf(os.Stderr, "remit: %s: %s\n", text.Printable(filepath.Base(argv[0])), text.PrintableLines(err.Error()))
	if errors.Is(err, errNotFound) {
		return notFound
	}
	return cannotRun
}

func run(s shim.Shim, link string, args []string) (int, error) {
	e, err := newWrapper(s)
	if err != nil {
		return 0, err
	}
	if err := s.Link(s.Folder, "git", "git-receive-pack", "git-upload-pack", "git-upload-archive", driverRunner); err != nil {
		return 0, err
	}
	switch name := filepath.Base(link); {
	case e.policy.IsUnbound():
		// It may write anywhere, so there is no safe place to keep to.
		return e.outside("/usr/bin/env", append([]string{name}, args...), e.env)
	case filepath.Dir(link) != s.Folder:
		return e.hook(name, args)
	case name == driverRunner:
		return e.driver(args)
	case name == "git":
		return e.git(args)
	case git.IsServer(strings.TrimPrefix(name, "git-")):
		return e.git(append([]string{strings.TrimPrefix(name, "git-")}, args...))
	default:
		return e.listed(name, args)
	}
}

func newWrapper(s shim.Shim) (e wrapper, err error) {
	g := governor.OpenForOneAgent(s.Home)
	defer g.Close()
	if s.PolicyFile != "" {
		sync.UseFile(g, s.PolicyFile)
	}
	e = wrapper{Shim: s, env: originalEnvironment(s.Folder)}
	request := governor.Request{Agent: s.Agent, Subagent: s.Subagent, Getenv: func(name string) string { return e.env[name] }}
	if e.policy, err = g.PolicyFor(request); err != nil {
		return e, err
	}
	// A subagent that only reads must not run what its parent wrote.
	e.reach = reach{e.policy.Widest()}
	e.safeFolders = e.reach.safeFolders(e.env["PATH"])
	return e, nil
}

// listed runs any program but git.
func (e wrapper) listed(name string, args []string) (int, error) {
	switch program, err := e.find(name); {
	case errors.Is(err, errNotFound):
		return 0, err
	case err != nil:
		return e.confined(name, untrusted(name, args), e.env, err)
	default:
		return e.outside(program, args, e.env.withLent("PATH", e.safePath(e.Folder)))
	}
}

// outside replaces this process with a program, and so returns only if that fails.
func (e wrapper) outside(program string, args []string, env environment) (int, error) {
	return 0, syscall.Exec(program, append([]string{program}, args...), env.list())
}

// untrusted is a call that may run any code, whatever its words say.
func untrusted(program string, args []string) sandbox.Call {
	return sandbox.Call{Argv: append([]string{program}, args...), RunsCode: true}
}

// confined runs a part of the call in a sandbox of its own. If it fails there, the reason for confining it may be why.
func (e wrapper) confined(part string, call sandbox.Call, env environment, reason error) (code int, err error) {
	call.Env, call.Command, call.Subagent = env.list(), text.ShellLine(call.Argv), e.Subagent
	if call.Dir, err = syscall.Getwd(); err != nil {
		return 0, err
	}
	options := sandbox.Options{Home: e.Home, Agent: e.Agent, PolicyFile: e.PolicyFile, Streams: []*os.File{os.Stdin, os.Stdout, os.Stderr}}
	if code, err = sandbox.Run(options, call); err == nil && code != 0 {
		note := fmt.Sprintf("%s ran in the sandbox, without the user's keys: %v", part, reason)
		fmt.Fprintln(os.Stderr, "remit:", text.Printable(note))
	}
	return code, err
}
