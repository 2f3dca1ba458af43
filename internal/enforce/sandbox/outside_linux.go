package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/enforce/sandbox/wire"
	"example.com/remit/internal/policy"
)

// outside runs the program out of the sandbox. A git that it starts is a stub, and comes back in.
func (run *programRun) outside(needs []policy.Need) (int, error) {
	c := run.parent
	journal := c.journal.Sibling()
	if err := journal.KeepNamed(needs); err != nil {
		return 0, err
	}
	defer c.settle(journal)
	folder, err := jail.NewTempFolder(c.session.stateFolder)
	if err != nil {
		return 0, err
	}
	defer folder.Remove() //nolint:errcheck // The next jail to end tries again.
	if err := os.Symlink(fmt.Sprintf("/proc/%d/exe", os.Getpid()), filepath.Join(folder.Name(), "git")); err != nil {
		return 0, err
	}
	listener, err := wire.ListenForSenders("@remit-" + rand.Text())
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	env := withVariables(run.env, "PATH="+folder.Name()+":"+run.safePath, stub.SocketVariable+"="+listener.Addr().String(),
		"REMIT_HOME="+c.session.home, settings.AgentVariable+"="+c.session.agent)
	go acceptStubs(listener.Accept, func(r *stubRun) (int, error) {
		if r.name() != "git" {
			return 0, errors.New("only git has a stub here")
		}
		r.Env = withVariables(r.Env, "PATH="+lookUp(env, "PATH"))
		return c.runGitFor(r, env)
	}, os.Getpid())
	return run.runOutside(&exec.Cmd{
		Path: run.program, Args: run.args(), Env: env, Dir: run.dir, Stdin: run.streams[0], Stdout: run.streams[1], Stderr: run.streams[2],
		ExtraFiles: run.streams[3:],
	})
}

// runOutside runs a command for as long as the stub lives, with the stub's signals, and returns its exit code.
func (r *stubRun) runOutside(command *exec.Cmd) (int, error) {
	// Only the terminal's foreground group may read it, and that group hears its keys without help.
	sharesTerminal := jail.Terminal(r.streams) != ""
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: !sharesTerminal, Pdeathsig: syscall.SIGKILL}
	// Pdeathsig comes when the thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := r.catchSignals(); err != nil {
		return 0, err
	}
	if err := command.Start(); err != nil {
		return 0, err
	}
	go receiveSignals(r.conn, func(received syscall.Signal) error { return signalOutside(command, received) })
	err := command.Wait()
	if command.ProcessState == nil {
		return 0, err
	}
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return command.ProcessState.ExitCode(), nil
}

// signalOutside signals a command of [stubRun.runOutside], with its group if it has one of its own.
func signalOutside(command *exec.Cmd, received syscall.Signal) error {
	switch err := command.Process.Signal(syscall.Signal(0)); {
	case err != nil:
		return err
	case command.SysProcAttr.Setpgid:
		return syscall.Kill(-command.Process.Pid, received)
	case received == syscall.SIGINT, received == syscall.SIGQUIT:
		return nil
	default:
		return command.Process.Signal(received)
	}
}
