package jail

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/enforce/sandbox/wire"
)

// Launch is a program to run, and the file system to run it in.
type Launch struct {
	Plan      *plan.Plan
	Argv, Env []string
	Dir       string
	Umask     int
}

// request is one thing asked of the init, on a connection of its own. One field is set.
type request struct {
	Launch       *Launch
	Listen, Dial netip.AddrPort
	Listeners    bool
	KillAll      bool
}

// reply answers a request. A launch gets two: when it has started, and when it has ended.
type reply struct {
	Error     string
	ExitCode  int
	IsEmpty   bool
	Listeners []netip.AddrPort
}

// Jail is the outside's handle on a running init.
type Jail struct {
	init    *exec.Cmd
	mutex   sync.Mutex
	control wire.Conn
}

// Start makes a jail that keeps its journal and temporary folder in stateDir.
// In a shared one each launch is a session of its own, and may signal the
// others. Otherwise launches stay on the caller's terminal.
func Start(stateDir string, shared bool) (*Jail, error) {
	if _, err := landlockVersion(); err != nil {
		return nil, err
	}
	control, farEnd, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	defer farEnd.Close()
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	init := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{initName, stateDir, fmt.Sprint(shared)}, Dir: "/",
		// The race detector would otherwise hold every exit up by a second.
		Env:    []string{"GORACE=atexit_sleep_ms=0"},
		Stderr: os.Stderr, ExtraFiles: []*os.File{farEnd},
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC,
			UidMappings: same(os.Geteuid()), GidMappings: same(os.Getegid()),
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_NET_BIND_SERVICE},
		},
	}
	if err := init.Start(); err != nil {
		control.Close()
		return nil, namespacesRefused(err)
	}
	return &Jail{init: init, control: control}, nil
}

// Close ends every process in the jail, and returns once it has cleaned up.
func (j *Jail) Close() error {
	err := j.control.CloseWrite()
	if err == nil {
		_, err = io.Copy(io.Discard, j.control)
	}
	// The kernel takes a while to tear the namespaces down, which no one need wait for.
	go j.init.Wait() //nolint:errcheck // The init prints its own errors.
	return errors.Join(err, j.control.Close())
}

// ask sends a request and reads its first reply. The caller closes the connection and the files.
func (j *Jail) ask(r request, files ...*os.File) (conn wire.Conn, answer reply, received []*os.File, err error) {
	conn, farEnd, err := wire.Pair()
	if err != nil {
		return conn, answer, nil, err
	}
	j.mutex.Lock()
	err = wire.Send(j.control, true, farEnd)
	j.mutex.Unlock()
	farEnd.Close()
	if err == nil {
		err = wire.Send(conn, r, files...)
	}
	if err == nil {
		answer, received, err = wire.Receive[reply](conn)
	}
	if err != nil {
		err = fmt.Errorf("the sandbox has stopped: %w", err)
	} else if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		conn.Close()
	}
	return conn, answer, received, err
}

// askForSocket has the init make a socket in its network, and converts it.
func askForSocket[Socket any](j *Jail, r request, convert func(*os.File) (Socket, error)) (socket Socket, err error) {
	conn, _, files, err := j.ask(r)
	if err != nil {
		return socket, err
	}
	defer conn.Close()
	defer wire.CloseAll(files)
	return convert(files[0])
}

// Listen listens on the jail's loopback.
func (j *Jail) Listen(address netip.AddrPort) (net.Listener, error) {
	return askForSocket(j, request{Listen: address}, net.FileListener)
}

// Dial connects to a server on the jail's loopback.
func (j *Jail) Dial(address netip.AddrPort) (net.Conn, error) {
	return askForSocket(j, request{Dial: address}, net.FileConn)
}

// Listeners is [Listeners] for the jail's network.
func (j *Jail) Listeners() ([]netip.AddrPort, error) {
	conn, answer, _, err := j.ask(request{Listeners: true})
	if err != nil {
		return nil, err
	}
	return answer.Listeners, conn.Close()
}

// KillAll ends every process that was launched, and all of theirs.
func (j *Jail) KillAll() error {
	conn, _, _, err := j.ask(request{KillAll: true})
	if err != nil {
		return err
	}
	return conn.Close()
}

// Process is a launched program. Closing it before it ends kills it.
type Process struct{ conn wire.Conn }

// Launch starts a program with the given files as its descriptors 0, 1, 2 and so on.
func (j *Jail) Launch(launch Launch, files []*os.File) (Process, error) {
	conn, _, _, err := j.ask(request{Launch: &launch}, files...)
	return Process{conn}, err
}

// Signal passes a signal on.
func (p Process) Signal(signal syscall.Signal) error { return wire.Send(p.conn, signal) }

// Wait returns the program's exit code as a shell would give it, and whether the jail is now empty.
func (p Process) Wait() (code int, isEmpty bool, err error) {
	answer, _, err := wire.Receive[reply](p.conn)
	if err != nil {
		return 0, false, fmt.Errorf("the sandbox has stopped: %w", err)
	}
	return answer.ExitCode, answer.IsEmpty, nil
}

// Close lets go of the process.
func (p Process) Close() error { return p.conn.Close() }

// namespacesRefused explains why the kernel would not make or set up the namespaces.
func namespacesRefused(cause error) error {
	setting := func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + name)
		return string(value)
	}
	fix := "a container's seccomp profile or a security module may forbid them"
	switch {
	case setting("user/max_user_namespaces") == "0\n" || errors.Is(cause, unix.ENOSPC):
		fix = "raise the sysctl user.max_user_namespaces"
	case setting("kernel/unprivileged_userns_clone") == "0\n":
		fix = "set the sysctl kernel.unprivileged_userns_clone to 1"
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1\n":
		fix = "AppArmor restricts them: install Remit's profile, packaging/apparmor/remit (see docs/sandbox.md)"
	}
	return fmt.Errorf("the sandbox needs user namespaces, and the kernel refused (%w): %s", cause, fix)
}
