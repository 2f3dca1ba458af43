package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/enforce/sandbox/broker"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/running"
	policysync "example.com/remit/internal/state/sync"
	"example.com/remit/internal/state/undo"
)

// session is one jail with all that serves it from outside.
type session struct {
	home, agent, name string
	// stateFolder has no link in it, so that it can be mounted.
	stateFolder string
	governor    *governor.Governor
	jail        *jail.Jail
	listed      *running.Entry
	// ctx ends with the session.
	ctx  context.Context
	stop context.CancelFunc
	// lastUse is the time, in Unix nanoseconds, of the last call or bridged connection.
	lastUse atomic.Int64

	views        views
	sockets      broker.Sockets
	bridges      bridges
	network      *egress.Network
	keys         *keyring
	keyVariables func() []string
	// exit is the way out that calls share, and exits has each that is open as a key.
	exit  *exit
	exits sync.Map
	// client is nil unless the session is that of an agent program.
	client *hosted
	// stubs starts to serve them.
	stubs func() error
	// brokers counts the calls that still have a process.
	brokers sync.WaitGroup

	mutex   sync.Mutex
	running []*runningCall
	// untold are the notes that came while no call ran.
	untold []string
	grants grantsInUse
	// undo holds the journals of each set of projects.
	undo  map[string]*undo.Session
	told  map[toldAbout]bool
	known knownCredentials
}

func stateFolder(home string) string { return filepath.Join(home, "sandbox") }

func newSession(options Options, listed *running.Entry) (*session, error) {
	state, err := new(fspath.Resolver).Resolve("/", stateFolder(options.Home))
	if err != nil {
		return nil, err
	}
	keys := newKeyring()
	network, err := egress.NewNetwork(os.Getenv, keys.roots)
	if err != nil {
		return nil, err
	}
	j, err := jail.Start(state.Name, options.Session != "")
	if err != nil {
		return nil, err
	}
	s := &session{
		home: options.Home, agent: options.Agent, name: cmp.Or(options.Session, options.Name), governor: governor.OpenForOneAgent(options.Home),
		listed: listed, stateFolder: state.Name, jail: j, keys: keys, network: network, undo: map[string]*undo.Session{}, told: map[toldAbout]bool{},
	}
	if options.Client != nil {
		s.client = &hosted{Client: options.Client}
	}
	s.governor.IsUnattended = options.Client != nil || options.servesClient
	if options.UsePolicy != nil {
		options.UsePolicy(s.governor)
	} else if options.PolicyFile != "" {
		policysync.UseFile(s.governor, options.PolicyFile, options.Session)
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.exit, s.keyVariables = s.newExit(s.ctx, nil, nil), sync.OnceValue(s.findKeyVariables)
	// The jail starts and opens the proxy while the first call's plan is compiled.
	s.stubs = sync.OnceValue(s.serveStubs)
	go s.stubs()        //nolint:errcheck // Every call gets the error.
	go s.exit.address() //nolint:errcheck // Every call gets the error.
	s.touch()
	s.views.jail, s.views.fail = j, s.endProcesses
	s.bridges.changes = make(chan struct{}, 1)
	go s.followPolicy()
	go s.followPorts()
	return s, nil
}

func (s *session) close() error {
	s.stop()
	err := errors.Join(s.jail.Close(), s.client.close())
	s.brokers.Wait()
	s.views.close()
	s.sockets.Close()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, journals := range s.undo {
		err = errors.Join(err, journals.Close())
	}
	return errors.Join(err, s.governor.Close())
}

func (s *session) touch() { s.lastUse.Store(time.Now().UnixNano()) }

// tell prints a note on the stderr of each running call, once. If none runs, the next one gets it.
func (s *session) tell(note string) {
	const mostUntold = 10
	s.mutex.Lock()
	calls := slices.Clone(s.running)
	if len(calls) == 0 && len(s.untold) < mostUntold && !slices.Contains(s.untold, note) {
		s.untold = append(s.untold, note)
	}
	s.mutex.Unlock()
	for _, call := range calls {
		call.print(note)
	}
}

// endProcesses ends all that runs in the session, since it can no longer be held to the policy.
func (s *session) endProcesses(cause error) {
	if s.ctx.Err() != nil {
		return
	}
	cause = fmt.Errorf("the sandbox's processes were ended: %w", cause)
	s.tell(s.governor.LogFailure(governor.Request{Point: audit.Sandbox, Agent: s.agent, Session: s.name, Tool: "run"}, cause).Error())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// If this fails the jail has stopped, and its processes with it.
	_ = s.jail.KillAll()
	s.grants = grantsInUse{}
}

// journals returns the undo journals of some projects.
func (s *session) journals(projects []string) *undo.Session {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := strings.Join(projects, "\x00")
	if s.undo[key] == nil {
		s.undo[key] = undo.NewSession(s.home, projects)
	}
	return s.undo[key]
}
