package jail

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/enforce/sandbox/thread"
	"example.com/remit/internal/enforce/sandbox/wire"
)

// initName is the name under which the program runs as a jail's init.
const initName = "remit-sandbox-init"

// IsInit reports whether [Start] began this process, whose arguments these are, as a jail's init.
func IsInit(args []string) bool { return len(args) == 3 && args[0] == initName && os.Getpid() == 1 }

// InitMain is the whole of a process for which [IsInit] holds. It returns the exit code.
func InitMain(args []string) int {
	s := &server{state: state{dir: args[1]}, shared: args[2] == "true", exits: map[int]chan<- reply{}, heard: map[os.Signal]time.Time{}}
	if err := s.serve(); err != nil {
		fmt.Fprintln(os.Stderr, "remit: sandbox:", err)
		return 1
	}
	return 0
}

// server is the jail's first process.
type server struct {
	shared bool
	// setupErr is why no launch can succeed, if none can.
	setupErr error
	readers  readers

	// mutex is held for the whole of a launch, so that nothing is reaped or released under it.
	mutex sync.Mutex
	state state
	exits map[int]chan<- reply
	// heard holds when each signal last reached this process itself.
	heard map[os.Signal]time.Time
}

// serve answers requests until the outside lets go, by choice or by being killed, and then cleans up.
func (s *server) serve() error {
	control, err := wire.FromFile(os.NewFile(3, "control"))
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 64)
	signal.Notify(signals, append(Forwarded(), unix.SIGCHLD, unix.SIGABRT)...)
	s.setupErr = errors.Join(
		// Nothing inside may inspect this process, which can still see the whole machine.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC),
		raiseLoopback(),
	)
	go s.attend(signals)
	// A session spends most of its life waiting for the model.
	rest := time.AfterFunc(time.Second, debug.FreeOSMemory)
	for {
		_, files, err := wire.Receive[bool](control)
		if err != nil || len(files) != 1 {
			break
		}
		if conn, err := wire.FromFile(files[0]); err == nil {
			go s.answer(conn, rest)
		}
	}
	s.mutex.Lock()
	_ = unix.Kill(-1, unix.SIGKILL)
	s.reap(0)
	if err := s.state.close(); err != nil {
		return err
	}
	// Whoever reads the caller's stderr to its end need not wait for the kernel to tear this process down.
	return errors.Join(os.Stderr.Close(), control.Close())
}

// Forwarded returns the signals that the outside passes on to a launch.
func Forwarded() []os.Signal {
	return []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeDescriptor(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

func (s *server) attend(signals <-chan os.Signal) {
	for received := range signals {
		s.mutex.Lock()
		s.heard[received] = time.Now()
		s.reap(unix.WNOHANG)
		s.mutex.Unlock()
	}
}

// reap collects the processes that have ended. With none left it gives up the
// placeholders, before it tells anyone, so that a finished call leaves none behind.
func (s *server) reap(options int) {
	codes := map[int]int{}
	isEmpty := false
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, options, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if isEmpty = errors.Is(err, unix.ECHILD); pid <= 0 {
			break
		}
		if codes[pid] = status.ExitStatus(); status.Signaled() {
			codes[pid] = 128 + int(status.Signal())
		}
	}
	if isEmpty {
		s.state.release()
	}
	for pid, code := range codes {
		if exit, isLaunch := s.exits[pid]; isLaunch {
			exit <- reply{Exit: Exit{Code: code, IsEmpty: isEmpty, StandIns: s.readers.take()}}
			delete(s.exits, pid)
		}
	}
}

func (s *server) answer(conn wire.Conn, rest *time.Timer) {
	defer conn.Close()
	r, files, err := wire.Receive[request](conn)
	var answer reply
	var socket []*os.File
	switch {
	case err != nil:
		return
	case s.setupErr != nil:
		err = namespacesRefused(s.setupErr)
	case r.Launch != nil:
		rest.Reset(time.Second)
		if err = s.run(conn, r, files); err == nil {
			return
		}
	case r.Hide != nil:
		thread.Disposable(func() { err = hide(files[0], r.Hide, &s.readers) })
		wire.CloseAll(files)
	case r.Listen.IsValid():
		socket, err = fileOf(net.ListenTCP("tcp", net.TCPAddrFromAddrPort(r.Listen)))
	case r.ListenForStubs:
		socket, err = fileOf(wire.ListenForSenders(stub.Socket))
	case r.Dial.IsValid():
		socket, err = fileOf(net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(r.Dial)))
	case r.Listeners:
		answer.Listeners, err = Listeners()
	case r.KillAll:
		s.mutex.Lock()
		_ = unix.Kill(-1, unix.SIGKILL)
		s.mutex.Unlock()
	}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = wire.Send(conn, answer, socket...)
	wire.CloseAll(socket)
}

func fileOf(socket interface {
	File() (*os.File, error)
	Close() error
}, err error,
) ([]*os.File, error) {
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	file, err := socket.File()
	if err != nil {
		return nil, err
	}
	return []*os.File{file}, nil
}

// run starts a launch and sees it through. Its error is one of starting.
func (s *server) run(conn wire.Conn, r request, files []*os.File) error {
	var namespace *os.File
	if r.InView {
		namespace, files = files[0], files[1:]
		defer namespace.Close()
	}
	exit := make(chan reply, 1)
	s.mutex.Lock()
	pid, handles, err := s.start(r.Launch, namespace, files)
	if notRun, ok := errors.AsType[*notRunError](err); ok {
		fmt.Fprintln(files[2], "remit:", notRun)
		exit <- reply{Exit: Exit{Code: notRun.exitCode()}}
		err = nil
	}
	if pid != 0 {
		s.exits[pid] = exit
	} else {
		s.reap(unix.WNOHANG)
	}
	s.mutex.Unlock()
	wire.CloseAll(files)
	if err == nil {
		_ = wire.Send(conn, reply{Pid: pid}, handles...)
	}
	if wire.CloseAll(handles); err != nil {
		return err
	}
	go func() {
		for {
			forwarded, _, err := wire.Receive[syscall.Signal](conn)
			if err != nil {
				s.signal(pid, unix.SIGKILL)
				return
			}
			s.signal(pid, forwarded)
		}
	}()
	_ = wire.Send(conn, <-exit)
	return nil
}

// signal passes a signal to a launch that is still running.
func (s *server) signal(pid int, forwarded syscall.Signal) {
	// One sent to the whole process group, as Ctrl-C is, reaches this process and the launch without help.
	const together = 25 * time.Millisecond
	if !s.shared && forwarded != unix.SIGKILL {
		time.Sleep(together)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch _, isRunning := s.exits[pid]; {
	case !isRunning:
	case s.shared:
		_ = unix.Kill(-pid, forwarded)
	case time.Since(s.heard[forwarded]) > 4*together:
		_ = unix.Kill(pid, forwarded)
	}
}

func closeDescriptor(descriptor int) { _ = unix.Close(descriptor) }
