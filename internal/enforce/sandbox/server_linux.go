package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/remit/internal/enforce/sandbox/wire"
	"example.com/remit/internal/state/running"
)

// A session server is the process that holds a session between calls. The first call
// starts it, and each call hands it its streams over a socket in Remit's home,
// which no sandbox can see.
const (
	serverName = "remit-session-server"
	// starterName is a go-between that exits at once, so that a client which
	// kills a call's whole process tree does not find the session server in it.
	starterName = "remit-sandbox-starter"
)

// outcome is the session server's answer to a call.
type outcome struct {
	Error    string
	ExitCode int
}

// starterMain passes its arguments and the listener on to a new session server.
func starterMain(args []string) error {
	return spawn(serverName, args, os.NewFile(3, "listener")).Start()
}

// serverMain takes the arguments that dialServer gives.
func serverMain(args []string) error {
	idle, err := time.ParseDuration(args[4])
	if err != nil {
		return err
	}
	return serveSession(Options{Home: args[0], Agent: args[1], PolicyFile: args[2], Session: args[3], Idle: idle}, os.NewFile(3, "listener"))
}

func spawn(name string, args []string, listener *os.File) *exec.Cmd {
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{name}, args...), Dir: "/",
		ExtraFiles: []*os.File{listener}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// rendezvous is the locked folder in which session servers' sockets lie.
type rendezvous struct {
	folder *os.File
	// socket is named through the folder's descriptor, as a socket's path may be only 108 bytes long.
	socket *net.UnixAddr
}

func lockRendezvous(options Options) (rendezvous, error) {
	name := filepath.Join(stateFolder(options.Home), "sessions")
	if err := os.MkdirAll(name, 0o700); err != nil {
		return rendezvous{}, err
	}
	folder, err := os.Open(name)
	if err != nil {
		return rendezvous{}, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return rendezvous{}, errors.Join(err, folder.Close())
	}
	return rendezvous{folder, &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketName(options))}}, nil
}

// sessionKey starts the name of a session's socket.
func sessionKey(options Options) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(options.Agent+"\x00"+options.PolicyFile+"\x00"+options.Session)))
}

// socketName ends with the identity of the running program, so that a call never reaches the server of another version.
func socketName(options Options) string {
	var program syscall.Stat_t
	_ = syscall.Stat("/proc/self/exe", &program) // Without /proc no server can start.
	return fmt.Sprintf("%s-%x-%x", sessionKey(options), program.Ino, program.Mtim.Nano())
}

// removeSockets removes those of a session. A killed server leaves one, and that of another version ends when it finds its own gone.
func (r rendezvous) removeSockets(options Options) {
	names, _ := r.folder.Readdirnames(-1)
	for _, name := range names {
		if strings.HasPrefix(name, sessionKey(options)) && os.Remove(filepath.Join(r.folder.Name(), name)) == nil && name != socketName(options) {
			fmt.Fprintln(options.Streams[2], "remit: Remit was replaced by another version, so the sandbox starts afresh, and what ran in it is ended")
		}
	}
}

// dialServer connects to the session's server, starting one if there is none.
func dialServer(options Options) (wire.Conn, error) {
	r, err := lockRendezvous(options)
	if err != nil {
		return wire.Conn{}, err
	}
	defer r.folder.Close()
	if conn, err := net.DialUnix("unix", nil, r.socket); err == nil {
		return wire.Conn{UnixConn: conn}, nil
	}
	r.removeSockets(options)
	listener, err := net.ListenUnix("unix", r.socket)
	if err != nil {
		return wire.Conn{}, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	file, err := listener.File()
	if err != nil {
		return wire.Conn{}, err
	}
	defer file.Close()
	if err := spawn(starterName, []string{options.Home, options.Agent, options.PolicyFile, options.Session, options.Idle.String()}, file).Run(); err != nil {
		return wire.Conn{}, fmt.Errorf("starting the session's sandbox: %w", err)
	}
	conn, err := net.DialUnix("unix", nil, r.socket)
	return wire.Conn{UnixConn: conn}, err
}

// runInSession has the session's server run a call, and passes signals on to it.
func runInSession(options Options, call Call, signals <-chan os.Signal) (int, error) {
	const mostTries = 3
	for try := 1; ; try++ {
		conn, err := dialServer(options)
		if err != nil {
			return 0, err
		}
		result, isUnread, err := exchange(conn, call, options.Streams, signals)
		switch conn.Close(); {
		case isUnread && try < mostTries:
			// The server was killed as the call came, and the next try starts another.
		case err != nil:
			return 0, fmt.Errorf("the session's sandbox has stopped: %w", err)
		case result.Error != "":
			return 0, errors.New(result.Error)
		default:
			return result.ExitCode, nil
		}
	}
}

// exchange sends a call and waits for its outcome. A socket is reset only if its peer has left something
// unread, and unless a signal was sent, that is the call, which then cannot have started.
func exchange(conn wire.Conn, call Call, streams []*os.File, signals <-chan os.Signal) (result outcome, isUnread bool, err error) {
	if err := wire.Send(conn, call, streams...); err != nil {
		return result, errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET), err
	}
	var isSignalled atomic.Bool
	done := make(chan struct{})
	defer close(done)
	go forward(signals, done, func(received syscall.Signal) error {
		isSignalled.Store(true)
		return wire.Send(conn, received)
	})
	result, _, err = wire.Receive[outcome](conn)
	return result, errors.Is(err, syscall.ECONNRESET) && !isSignalled.Load(), err
}

// serveSession serves a session's calls until it has been idle for long enough, its socket is removed or its jail fails.
func serveSession(options Options, file *os.File) error {
	inherited, err := net.FileListener(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	listener := inherited.(*net.UnixListener)
	socket := filepath.Join(stateFolder(options.Home), "sessions", socketName(options))
	listed, err := running.Enter(options.Home, options.Session, options.Agent)
	if err != nil {
		return err
	}
	defer listed.Leave(options.Home) //nolint:errcheck // The lock ends with the process.
	s, startErr := newSession(options, listed)
	stopped := make(chan os.Signal, 1)
	signal.Notify(stopped, syscall.SIGTERM)
	go func() {
		<-stopped
		// With its socket gone, the loop below ends.
		_ = errors.Join(os.Remove(socket), listener.Close())
	}()
	var calls sync.WaitGroup
	// unanswered includes the calls that are still starting, which may take longer than the session may idle.
	var unanswered atomic.Int64
	accept := func(patience time.Duration) bool {
		_ = listener.SetDeadline(time.Now().Add(patience))
		conn, err := listener.AcceptUnix()
		if err != nil {
			return false
		}
		if startErr == nil && s.hasStopped() {
			_ = s.close() // Its calls have heard why.
			s, startErr = newSession(options, listed)
		}
		current, currentErr := s, startErr
		unanswered.Add(1)
		calls.Go(func() {
			defer unanswered.Add(-1)
			serveCall(current, currentErr, wire.Conn{UnixConn: conn})
		})
		return true
	}
	for wasBusy := false; ; {
		if accept(time.Second) {
			wasBusy = true
			continue
		}
		if wasBusy {
			// A session spends most of its life waiting for the model.
			// What lies in pools goes only with a second collection.
			runtime.GC()
			debug.FreeOSMemory()
			wasBusy = false
		}
		if _, err := os.Stat(socket); err != nil {
			break
		}
		if startErr == nil && !s.hasStopped() && (unanswered.Load() > 0 || !s.isIdle(options.Idle)) {
			continue
		}
		// Under the lock no new caller can connect, so none is left waiting on a session server that has gone.
		r, err := lockRendezvous(options)
		if err != nil {
			break
		}
		isWanted := accept(tick)
		if !isWanted {
			_ = os.Remove(socket)
		}
		if r.folder.Close(); !isWanted {
			break
		}
	}
	if startErr == nil {
		startErr = s.close()
	}
	calls.Wait()
	return startErr
}

func (s *session) hasStopped() bool {
	select {
	case <-s.jail.Stopped():
		return true
	default:
		return false
	}
}

func (s *session) isIdle(idle time.Duration) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.running) == 0 && time.Since(time.Unix(0, s.lastUse.Load())) > idle
}

func serveCall(s *session, startErr error, conn wire.Conn) {
	defer conn.Close()
	call, streams, err := wire.Receive[Call](conn)
	if err != nil {
		return
	}
	var result outcome
	run := func(streams []*os.File, started func(*runningCall)) (isFailed bool) {
		result.ExitCode, err = s.runFor(conn, call, streams, started)
		return result.ExitCode != 0
	}
	if err = startErr; err == nil && call.IsMasked {
		var pipeErr error
		streams, pipeErr = s.runMasked(streams, run)
		err = errors.Join(err, pipeErr)
	} else if err == nil {
		run(streams, func(*runningCall) {})
	}
	// Whoever reads the call's output waits for these to close.
	wire.CloseAll(streams)
	if err != nil {
		result.Error = err.Error()
	}
	_ = wire.Send(conn, result)
}

// runFor runs a call, with the signals that its caller sends. If the caller goes away, the call is killed.
func (s *session) runFor(caller wire.Conn, call Call, streams []*os.File, started func(*runningCall)) (int, error) {
	c, err := s.start(call, streams)
	if err != nil {
		return 0, err
	}
	started(c)
	go receiveSignals(caller, c.Signal)
	return s.wait(c)
}

// receiveSignals passes a caller's signals on, and SIGKILL when it has gone.
func receiveSignals(caller wire.Conn, send func(syscall.Signal) error) {
	for {
		received, files, err := wire.Receive[syscall.Signal](caller)
		if wire.CloseAll(files); err != nil {
			received = syscall.SIGKILL
		}
		if send(received) != nil || err != nil {
			return
		}
	}
}
