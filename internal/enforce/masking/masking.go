// Package masking keeps known credentials out of what a call returns to the model.
//
// [Pipes] stand between a shell call and the client: in the session server for a call in the sandbox,
// and otherwise in the launcher, by [Call.Run]. The hook uses [Call.Open] for the results of other tools.
package masking

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/internal/text"
)

// Flag starts a helper of this package when it is a binary's first argument.
const Flag = "--mask"

// The helpers.
const (
	runHelper     = "run"
	followHelper  = "follow"
	historyHelper = "history"
)

// Notice tells the model what it is looking at.
const Notice = "Remit has put " + secret.Masked + " in place of credentials in this output. Files and programs have the real values, so never write it back."

// Call says whose output is masked.
type Call struct {
	Home string
	// Agent is empty where Remit's home is out of reach.
	Agent, Subagent string
	// PolicyFile, if set, stands in for the store by way of UseFile.
	PolicyFile   string
	Session, Dir string
	// Patience, if set, limits the wait for a search of the history.
	Patience time.Duration
	UseFile  func(g *governor.Governor, path, session string)
}

func (c Call) arguments(helper string) []string {
	return []string{Flag, helper, c.Home, c.Agent, c.Subagent, c.PolicyFile, c.Session, c.Dir, c.Patience.String()}
}

// RunArguments returns the arguments by which another of Remit's binaries does [Call.Run].
func (c Call) RunArguments(argv []string) []string { return append(c.arguments(runHelper), argv...) }

// IsCalled reports whether a binary's arguments are those of a helper.
func IsCalled(arguments []string) bool { return len(arguments) > 0 && arguments[0] == Flag }

// Main runs a helper and returns its exit code.
func Main(arguments []string, useFile func(g *governor.Governor, path, session string), stderr io.Writer) int {
	code, err := 0, errors.New("these arguments are not those of this version of Remit")
	if count := len(Call{}.arguments("")); len(arguments) >= count {
		a := arguments[2:]
		c := Call{Home: a[0], Agent: a[1], Subagent: a[2], PolicyFile: a[3], Session: a[4], Dir: a[5], UseFile: useFile}
		c.Patience, _ = time.ParseDuration(a[6])
		switch helper := arguments[1]; {
		case helper == runHelper && len(arguments) > count:
			code, err = c.Run(arguments[count:])
		case helper == followHelper:
			err = c.follow()
		case helper == historyHelper:
			err = c.searchHistory()
		}
	}
	if err != nil {
		fmt.Fprintln(stderr, text.Printable(err.Error()))
		return 126
	}
	return code
}

// helper prepares a process that outlives this one, and that a signal to the call's group does not reach.
func (c Call) helper(name string) *exec.Cmd {
	self, err := os.Executable()
	return &exec.Cmd{Path: self, Args: append([]string{self}, c.arguments(name)...), Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true}, Err: err}
}

// Open returns the filter of a call that has this process to itself, and a function that releases the store.
func (c Call) Open() (filter *Filter, release func() error) {
	g := governor.OpenForOneAgent(c.Home)
	if c.PolicyFile != "" {
		c.UseFile(g, c.PolicyFile, c.Session)
	}
	sources := func() (s credentials.Sources, err error) {
		s = credentials.Sources{Home: c.Home, Session: c.Session, Dir: c.Dir, Env: os.Environ()}
		if c.Agent != "" {
			s.Policy, err = g.PolicyFor(governor.Request{Agent: c.Agent, Subagent: c.Subagent, Getenv: os.Getenv})
		}
		return s, err
	}
	return &Filter{Known: new(Known), Sources: sources, Patience: c.Patience, Search: c.searchElsewhere}, g.Close
}

// searchElsewhere has another process search, so that a long search is not lost when its call ends.
func (c Call) searchElsewhere(*credentials.Histories) error {
	output, err := c.helper(historyHelper).CombinedOutput()
	if err != nil && len(output) > 0 {
		return errors.New(strings.TrimSpace(string(output)))
	}
	return err
}

// SearchInBackground has another process find the secret files and search the history, for a caller that has run out of time for it.
func (c Call) SearchInBackground() error { return c.helper(historyHelper).Start() }

func (c Call) searchHistory() error {
	filter, release := c.Open()
	defer release() //nolint:errcheck // It was only read.
	s, err := filter.Sources()
	if err != nil || s.Policy == nil {
		return err
	}
	return s.Histories().Search()
}
