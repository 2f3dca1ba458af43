package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/audit"
	policysync "example.com/remit/internal/state/sync"
)

// tick is how soon a new server is bridged, and a revoke is felt.
const tick = 100 * time.Millisecond

// session is one jail with all that serves it from outside.
type session struct {
	agent, name string
	governor    *governor.Governor
	jail        *jail.Jail
	// ctx ends with the session.
	ctx  context.Context
	stop context.CancelFunc
	// lastUse is the time, in Unix nanoseconds, of the last call or bridged connection.
	lastUse atomic.Int64

	bridges bridges
	// proxy is the address, inside, of the proxy that calls share.
	proxy func() (netip.AddrPort, error)

	mutex   sync.Mutex
	running []*runningCall
	grants  grantsInUse
	tunnels map[*tunnel]struct{}
}

// runningCall is a call that has not ended.
type runningCall struct {
	jail.Process
	stderr *os.File
	// told holds the notes that it has had already.
	told []string
	// stopProxy ends the proxy of its own that a call with approvals has.
	stopProxy context.CancelFunc
}

func stateFolder(home string) string { return filepath.Join(home, "sandbox") }

func newSession(options Options) (*session, error) {
	j, err := jail.Start(stateFolder(options.Home), options.Session != "")
	if err != nil {
		return nil, err
	}
	s := &session{
		agent: options.Agent, name: options.Session, governor: governor.OpenForOneAgent(options.Home),
		jail: j, tunnels: map[*tunnel]struct{}{},
	}
	if options.PolicyFile != "" {
		policysync.UseFile(s.governor, options.PolicyFile)
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.proxy = sync.OnceValues(func() (netip.AddrPort, error) { return s.serveProxy(s.ctx, "", nil) })
	// The jail starts and opens the proxy while the first call's plan is compiled.
	go s.proxy() //nolint:errcheck // Every call gets the error.
	s.touch()
	go func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for {
			select {
			case <-s.ctx.Done():
				return
			case <-ticker.C:
				s.applyRevokes()
				s.bridgePorts()
			}
		}
	}()
	return s, nil
}

func (s *session) close() error {
	s.stop()
	return errors.Join(s.jail.Close(), s.governor.Close())
}

func (s *session) touch() { s.lastUse.Store(time.Now().UnixNano()) }

// start launches a call. Its streams must stay open until wait returns.
func (s *session) start(call Call, streams []*os.File) (*runningCall, error) {
	s.touch()
	request := governor.Request{
		Point: audit.Sandbox, Agent: s.agent, Subagent: call.Subagent, Session: s.name, Getenv: call.getenv, Confined: true, AsIfEnforcing: true,
		Tool: "run", Input: analysis.Input{Command: call.Command},
	}
	stamp, _ := s.governor.Stamp()
	p, err := s.governor.PolicyFor(request)
	if err != nil {
		return nil, s.governor.LogFailure(request, err)
	}
	files, relations, err := prepare(p, call)
	if err != nil {
		return nil, s.governor.LogFailure(request, err)
	}
	if call.LoggedAs == "" {
		if _, err := s.governor.Enforce(request); err != nil {
			return nil, err
		}
	}

	ctx, stopProxy := context.WithCancel(s.ctx)
	running := &runningCall{stderr: streams[2], stopProxy: stopProxy}
	proxy, err := s.proxy()
	if hosts := call.approvedHosts(); err == nil && (p.Caller() != s.agent || hosts != nil) {
		proxy, err = s.serveProxy(ctx, call.Subagent, hosts)
	}
	if err == nil {
		s.mirrorHostPorts()
		// The lock keeps a revoke, or the news that the jail is empty, from falling between the launch and its record.
		s.mutex.Lock()
		defer s.mutex.Unlock()
		running.Process, err = s.jail.Launch(jail.Launch{
			Plan: files, Argv: call.Argv, Env: environment(call.Env, p, files, proxy), Dir: call.Dir, Umask: call.Umask,
		}, streams)
	}
	if err != nil {
		stopProxy()
		return nil, s.governor.LogFailure(request, err)
	}
	s.running = append(s.running, running)
	s.grants.add(policyInUse{p, request, stamp}, relations, s.name != "")
	return running, nil
}

// wait returns a call's exit code.
func (s *session) wait(call *runningCall) (int, error) {
	code, isEmpty, err := call.Wait()
	call.Close()
	call.stopProxy()
	s.touch()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.running = slices.DeleteFunc(s.running, func(other *runningCall) bool { return other == call })
	if isEmpty && len(s.running) == 0 {
		s.grants = grantsInUse{}
	}
	return code, err
}

// tell prints a note on the stderr of each running call, once.
func (s *session) tell(note string) {
	s.mutex.Lock()
	var streams []*os.File
	for _, call := range s.running {
		if !slices.Contains(call.told, note) {
			call.told, streams = append(call.told, note), append(streams, call.stderr)
		}
	}
	s.mutex.Unlock()
	for _, stderr := range streams {
		fmt.Fprintf(stderr, "remit: %s\n", strings.TrimSpace(note))
	}
}
