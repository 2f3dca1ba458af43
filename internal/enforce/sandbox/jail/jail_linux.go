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
	// HasChannel is set if the last of its files is to be its [stub.Channel].
	HasChannel bool
}

// View is a plan that has been built, in which further programs can be launched.
type View struct {
	namespace *os.File
	// Root is its root folder, in which a path leads where it does for those programs.
	Root *os.File
}

// Close lets go of the view. The programs in it keep it.
func (v *View) Close() error { return errors.Join(v.namespace.Close(), v.Root.Close()) }

// request is one thing asked of the init, on a connection of its own. One field is set.
type request struct {
	Launch *Launch
	// InView is set if the first file is the mount namespace to launch in.
	InView bool
	// Hide holds masks to add to the mount namespace that comes with it.
	Hide           []plan.Mount
	Listen, Dial   netip.AddrPort
	Listeners      bool
	KillAll        bool
	ListenForStubs bool
}

// reply answers a request. A launch gets two: when it has started, and when it has ended.
type reply struct {
	Error     string
	Pid       int
	Exit      Exit
	Listeners []netip.AddrPort
}

// Exit is how a launch ended.
type Exit struct {
	// Code is as a shell would give it.
	Code int
	// IsEmpty is set if no process is left in the jail.
	IsEmpty bool
	// StandIns are the files whose stand-ins were opened since the last exit, by any process.
	StandIns []string
}

// Jail is the outside's handle on a running init.
type Jail struct {
	// stopped is closed when the init has ended.
	stopped chan struct{}
	mutex   sync.Mutex
	control wire.Conn
	pid     int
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
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_NET_BIND_SERVICE},
		},
	}
	if err := init.Start(); err != nil {
		control.Close()
		return nil, namespacesRefused(err)
	}
	go init.Wait() //nolint:errcheck // The init prints its own errors.
	j := &Jail{stopped: make(chan struct{}), control: control, pid: init.Process.Pid}
	go func() {
		// The init never writes. It closes its end once it has cleaned up, well before the kernel has torn its namespaces down.
		_, _ = io.Copy(io.Discard, control)
		close(j.stopped)
	}()
	return j, nil
}

// Pid returns the id of the init, as the outside counts.
func (j *Jail) Pid() int { return j.pid }

// Stopped is closed when the jail has ended, and with it every process in it.
func (j *Jail) Stopped() <-chan struct{} { return j.stopped }

// Close ends every process in the jail, and returns once it has cleaned up.
func (j *Jail) Close() error {
	_ = j.control.CloseWrite() // It fails only if the jail has stopped.
	<-j.stopped
	return j.control.Close()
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

// Hide covers files in a view, for the programs that already run in it too.
func (j *Jail) Hide(view *View, masks []plan.Mount) error {
	conn, _, _, err := j.ask(request{Hide: masks}, view.namespace)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Process is a launched program. Closing it before it ends kills it.
type Process struct {
	conn wire.Conn
	// Pid is as the jail counts.
	Pid int
	// View is what it runs in, and Listener is where its trapped system calls wait. Both are
	// set for a brokered plan, if the program started, and both are the caller's to close.
	View     *View
	Listener *os.File
}

// Launch starts a program with the given files as its descriptors 0, 1, 2 and so on.
// It builds the plan, unless it is given a view that was built from the same one.
func (j *Jail) Launch(launch Launch, view *View, files []*os.File) (Process, error) {
	if view != nil {
		files = append([]*os.File{view.namespace}, files...)
		launch.Plan = launch.Plan.Grants()
	}
	conn, answer, received, err := j.ask(request{Launch: &launch, InView: view != nil}, files...)
	process := Process{conn: conn, Pid: answer.Pid}
	if len(received) > 0 {
		process.Listener, process.View = received[0], view
	}
	if len(received) == 3 {
		process.View = &View{received[1], received[2]}
	}
	return process, err
}

// Signal passes a signal on.
func (p Process) Signal(signal syscall.Signal) error { return wire.Send(p.conn, signal) }

// Wait returns once the program has ended.
func (p Process) Wait() (Exit, error) {
	answer, _, err := wire.Receive[reply](p.conn)
	if err != nil {
		return Exit{}, fmt.Errorf("the sandbox has stopped: %w", err)
	}
	return answer.Exit, nil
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
	case isInContainer():
		fix = containerFix
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1\n":
		fix = "AppArmor restricts them: install Remit's profile, packaging/apparmor/remit (see docs/sandbox.md)"
	}
	return fmt.Errorf("the sandbox needs user namespaces, and the kernel refused (%w): %s", cause, fix)
}
