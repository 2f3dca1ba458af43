// Package escort starts the programs of an unconfined call, so that they take
// nothing out of the sandbox that a confined program wrote.
//
// A verdict cannot see to that: git obeys files that no command names, and they
// can change before it runs. So each program, and each git that they start, comes
// here first. What lies where the agent can write is run in the sandbox.
package escort

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/remit/internal/escort/shim"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/sandbox"
	"example.com/remit/internal/text"
)

// cannotRun is the code that a shell gives for a program that it found and could not start.
const cannotRun = 126

type escort struct {
	shim.Shim
	reach reach
	// env is the call's own environment, without what an earlier escort changed.
	env environment
}

// Main runs a program that was started through a shim, and returns its exit code if it did not replace this process.
func Main(s shim.Shim, argv []string) int {
	code, err := run(s, argv[0], argv[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "remit: %s: %s\n", text.Printable(filepath.Base(argv[0])), text.PrintableLines(err.Error()))
		return cannotRun
	}
	return code
}

func run(s shim.Shim, link string, args []string) (int, error) {
	p, err := loadPolicy(s)
	if err != nil {
		return 0, err
	}
	e := escort{Shim: s, reach: reach{p}, env: originalEnvironment(s.Folder)}
	if err := s.Link(s.Folder, "git", "git-receive-pack", "git-upload-pack", "git-upload-archive", driverRunner); err != nil {
		return 0, err
	}
	switch name := filepath.Base(link); {
	case p.Held.IsSuperadmin() && len(p.Ceilings) == 0:
		// It may write anywhere, so there is no safe place to keep to.
		return e.outside("/usr/bin/env", append([]string{name}, args...), e.env)
	case filepath.Dir(link) != s.Folder:
		return e.hook(name, args)
	case name == driverRunner:
		return e.driver(args)
	case name == "git":
		return e.git(args)
	case isServer(strings.TrimPrefix(name, "git-")):
		return e.git(append([]string{strings.TrimPrefix(name, "git-")}, args...))
	default:
		program, err := e.find(name)
		if err != nil {
			return e.confined(untrusted(name, args), e.env, err)
		}
		return e.outside(program, args, e.env.withLent("PATH", s.Folder+":"+e.safePath()))
	}
}

func loadPolicy(s shim.Shim) (*policy.Policy, error) {
	g := governor.OpenForOneAgent(s.Home)
	defer g.Close()
	if s.PolicyFile != "" {
		g.UsePolicyFile(s.PolicyFile)
	}
	return g.SubagentPolicy(s.Agent, s.Subagent)
}

// safePath returns the call's PATH without the folders in which the agent could put a program.
func (e escort) safePath() string {
	var folders []string
	for _, folder := range filepath.SplitList(e.env["PATH"]) {
		resolved, err := filepath.EvalSymlinks(folder)
		if err == nil && filepath.IsAbs(folder) && !e.reach.mayInstallIn(resolved) {
			folders = append(folders, resolved)
		}
	}
	return strings.Join(folders, ":")
}

// find returns the file that the safe PATH holds for a program.
func (e escort) find(name string) (string, error) {
	if name == "remit" {
		return os.Executable()
	}
	for _, folder := range filepath.SplitList(e.safePath()) {
		program, err := exec.LookPath(filepath.Join(folder, name))
		if err != nil {
			continue
		}
		if target, err := filepath.EvalSymlinks(program); err == nil && !e.reach.mayInstallIn(filepath.Dir(target)) {
			return program, nil
		}
	}
	return "", fmt.Errorf("PATH has no %s outside the folders that the agent can write", name)
}

// outside replaces this process with a program, and so returns only if that fails.
func (e escort) outside(program string, args []string, env environment) (int, error) {
	return 0, syscall.Exec(program, append([]string{program}, args...), env.list())
}

// untrusted is a call that may run any code, whatever its words say.
func untrusted(program string, args []string) sandbox.Call {
	return sandbox.Call{Argv: append([]string{program}, args...), RunsCode: true}
}

// confined runs a call in a sandbox of its own. If it fails there, the reason for confining it may be why.
func (e escort) confined(call sandbox.Call, env environment, reason error) (code int, err error) {
	call.Env, call.Command, call.Subagent = env.list(), text.ShellLine(call.Argv), e.Subagent
	if call.Dir, err = syscall.Getwd(); err != nil {
		return 0, err
	}
	// The sandbox's analysis looks programs up on this process's PATH.
	os.Setenv("PATH", env["PATH"])
	options := sandbox.Options{Home: e.Home, Agent: e.Agent, PolicyFile: e.PolicyFile, Streams: []*os.File{os.Stdin, os.Stdout, os.Stderr}}
	if code, err = sandbox.Run(options, call); err == nil && code != 0 {
		note := fmt.Sprintf("%s ran in the sandbox, without the user's keys: %v", filepath.Base(call.Argv[0]), reason)
		fmt.Fprintln(os.Stderr, "remit:", text.Printable(note))
	}
	return code, err
}
