// Package masking keeps known credentials out of what a call returns to the model.
//
// [Call.Run] stands between a shell call and the client. The hook uses [Call.Open] for the results of other tools.
package masking

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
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

const (
	// freshness is how long a running call goes before the credentials are learnt again.
	freshness = time.Second
	// Patience is how long a call that does not name git waits for the search of a history.
	Patience = 3 * time.Second
)

// Notice tells the model what it is looking at.
const Notice = "Remit has put " + secret.Masked + " in place of credentials in this output. Files and programs have the real values, so never write it back."

var errSearching = errors.New("it is still being searched")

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
	UseFile  func(g *governor.Governor, path string)
}

func (c Call) arguments(helper string) []string {
	return []string{Flag, helper, c.Home, c.Agent, c.Subagent, c.PolicyFile, c.Session, c.Dir, c.Patience.String()}
}

// RunArguments returns the arguments by which another of Remit's binaries does [Call.Run].
func (c Call) RunArguments(argv []string) []string { return append(c.arguments(runHelper), argv...) }

// IsCalled reports whether a binary's arguments are those of a helper.
func IsCalled(arguments []string) bool { return len(arguments) > 0 && arguments[0] == Flag }

// Main runs a helper and returns its exit code.
func Main(arguments []string, useFile func(g *governor.Governor, path string), stderr io.Writer) int {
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
			err = c.Open().searchHistory()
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

// Known holds the credentials of one call, and keeps them up to date. It is safe for concurrent use.
type Known struct {
	call     Call
	governor *governor.Governor

	mutex sync.Mutex
	// all includes those that have since been replaced, which a running program may still print.
	all    map[secret.Credential]bool
	masker *secret.Masker
	loaded time.Time
	// searched is where the search that is under way, if any, will report.
	searched chan error
	gap      error
}

// Open returns the call's credentials. Nothing is read until they are used.
func (c Call) Open() *Known {
	k := &Known{call: c, governor: governor.OpenForOneAgent(c.Home), all: map[secret.Credential]bool{}}
	if c.PolicyFile != "" {
		c.UseFile(k.governor, c.PolicyFile)
	}
	return k
}

// Close releases the store.
func (k *Known) Close() error { return k.governor.Close() }

func (k *Known) sources() (s credentials.Sources, err error) {
	s = credentials.Sources{Home: k.call.Home, Session: k.call.Session, Dir: k.call.Dir, Env: os.Environ()}
	if k.call.Agent != "" {
		s.Policy, err = k.governor.PolicyFor(governor.Request{Agent: k.call.Agent, Subagent: k.call.Subagent, Getenv: os.Getenv})
	}
	return s, err
}

// Masker returns a masker of the credentials as they are now. With an error no output may pass.
func (k *Known) Masker() (*secret.Masker, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if time.Since(k.loaded) < freshness {
		return k.masker, nil
	}
	s, err := k.sources()
	if err != nil && k.masker == nil {
		return nil, fmt.Errorf("Remit withheld the output, since it cannot tell which credentials to mask: %w", err) //nolint:staticcheck // It is a name.
	}
	count := len(k.all)
	if err == nil && (s.Policy == nil || s.Policy.MasksOutput()) {
		var found []secret.Credential
		found, k.gap = s.Load(k.awaitSearch)
		for _, credential := range found {
			k.all[credential] = true
		}
	}
	if k.loaded = time.Now(); k.masker == nil || len(k.all) > count {
		k.masker = secret.NewMasker(slices.Collect(maps.Keys(k.all)))
	}
	return k.masker, nil
}

// Gap returns what the model and the person must be told is not masked, or "".
func (k *Known) Gap() string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.gap == nil {
		return ""
	}
	return "Credentials that are only in git's history may not be masked: " + text.Printable(k.gap.Error())
}

// awaitSearch has another process search, so that a long search is not lost when its call ends.
func (k *Known) awaitSearch() error {
	var timeout <-chan time.Time
	switch {
	case k.searched == nil:
		searched := make(chan error, 1)
		k.searched = searched
		go func() {
			output, err := k.call.helper(historyHelper).CombinedOutput()
			if err != nil && len(output) > 0 {
				err = errors.New(string(output[:len(output)-1]))
			}
			searched <- err
		}()
		if k.call.Patience > 0 {
			timeout = time.After(k.call.Patience)
		}
	default:
		// This call has waited once.
		timeout = time.After(0)
	}
	select {
	case err := <-k.searched:
		k.searched = nil
		return err
	case <-timeout:
		return errSearching
	}
}

func (k *Known) searchHistory() error {
	s, err := k.sources()
	if err != nil || s.Policy == nil {
		return err
	}
	return s.SearchHistory()
}
