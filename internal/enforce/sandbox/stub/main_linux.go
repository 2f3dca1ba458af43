package stub

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"example.com/remit/internal/enforce/sandbox/wire"
	"example.com/remit/internal/text"
)

// The codes that a shell gives for a program that it could not start, and for one that it did not find.
const (
	CannotRun = 126
	NotFound  = 127
)

// IsCalled reports whether this process, whose arguments these are, is a stub.
func IsCalled(args []string) bool {
	program, _ := os.Executable()
	return len(args) > 0 && (program == Program || filepath.Base(args[0]) == "git" && os.Getenv(SocketVariable) != "")
}

// Main is the whole of a process for which [IsCalled] holds. It returns the exit code.
func Main(args []string, forwarded []os.Signal) int {
	isScript := len(args) > 1 && args[0] == Program
	if isScript {
		args = args[1:] // The kernel has put the interpreter of a [Script] first.
	}
	code, err := run(args, isScript, forwarded)
	if err == nil {
		return code
	}
	fmt.Fprintf(os.Stderr, "remit: %s: %s\n", text.Printable(filepath.Base(args[0])), text.Printable(err.Error()))
	if errors.Is(err, exec.ErrNotFound) {
		return NotFound
	}
	return CannotRun
}

func run(args []string, isScript bool, forwarded []os.Signal) (int, error) {
	conn, err := dial()
	if errors.Is(err, syscall.EAFNOSUPPORT) {
		if conn, err = wire.DialOver(Channel); err != nil && !isScript {
			// An ancestor has closed the channel, which no shell does.
			return 0, become(filepath.Base(args[0]), args)
		}
	}
	if err != nil {
		return 0, err
	}
	request := Request{Args: args, Env: os.Environ(), Umask: syscall.Umask(0)}
	syscall.Umask(request.Umask)
	// The kernel tells the server which process sent this byte.
	if _, err = conn.Write([]byte{0}); err == nil {
		err = wire.Send(conn, request, os.Stdin, os.Stdout, os.Stderr)
	}
	for err == nil {
		var step Step
		if step, _, err = wire.Receive[Step](conn); err != nil {
			break
		}
		switch step.Kind {
		case Exit:
			return step.Code, nil
		case Become:
			return 0, become(step.Name, args)
		case Open:
			err = sendFile(conn, step.Name, os.O_RDONLY)
		case Create:
			err = sendFile(conn, step.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		case Share:
			err = shareFile(conn, step.Name)
		case Forward:
			err = forward(conn, forwarded)
		}
	}
	return 0, fmt.Errorf("the session's server has stopped: %w", err)
}

func dial() (wire.Conn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: cmp.Or(os.Getenv(SocketVariable), Socket)})
	if err != nil {
		return wire.Conn{}, fmt.Errorf("the session's server cannot be reached: %w", err)
	}
	return wire.Conn{UnixConn: conn}, nil
}

// become returns only if it fails.
func become(name string, args []string) error {
	// What the program starts is no part of the call's text either.
	if err := os.Setenv("PATH", WithoutStubs(os.Getenv("PATH"))); err != nil {
		return err
	}
	program, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return errors.Unwrap(err)
	}
	return syscall.Exec(program, append([]string{name}, args[1:]...), os.Environ())
}

func sendFile(conn wire.Conn, name string, flags int) error {
	file, err := os.OpenFile(name, flags, 0o666)
	if err != nil {
		return wire.Send(conn, err.Error())
	}
	defer file.Close()
	return wire.Send(conn, "", file)
}

func shareFile(conn wire.Conn, number string) error {
	descriptor, err := strconv.Atoi(number)
	if err == nil {
		descriptor, err = syscall.Dup(descriptor)
	}
	if err != nil {
		return wire.Send(conn, err.Error())
	}
	file := os.NewFile(uintptr(descriptor), number)
	defer file.Close()
	return wire.Send(conn, "", file)
}

func forward(conn wire.Conn, forwarded []os.Signal) error {
	signals := make(chan os.Signal, 16)
	for _, kind := range forwarded {
		// Under nohup the real program would not hear it.
		if !signal.Ignored(kind) {
			signal.Notify(signals, kind)
		}
	}
	err := wire.Send(conn, true)
	go func() {
		for received := range signals {
			_ = wire.Send(conn, received.(syscall.Signal)) // The program has ended.
		}
	}()
	return err
}
