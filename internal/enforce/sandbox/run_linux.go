package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/policy"
)

// Run runs a call in the sandbox, passes this process's signals to it, and
// returns its exit code. With an error, the call did not run or was cut off.
func Run(options Options, call Call) (code int, err error) {
	call.Umask = syscall.Umask(0)
	syscall.Umask(call.Umask)
	done := make(chan struct{})
	defer close(done)
	// Each signal takes a round trip between threads to catch and to release, so that is done beside the call.
	signals := make(chan os.Signal, 16)
	go func() {
		signal.Notify(signals, jail.Forwarded()...)
		<-done
		signal.Stop(signals)
	}()
	if options.Session != "" {
		return runInSession(options, call, signals)
	}
	s, err := newSession(options, nil)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if s.client != nil {
		if call, err = s.host(options, call); err != nil {
			return 0, err
		}
	}
	running, err := s.start(call, options.Streams)
	if err != nil {
		return 0, err
	}
	go forward(signals, done, running.Signal)
	return s.wait(running)
}

func forward(signals <-chan os.Signal, done <-chan struct{}, send func(syscall.Signal) error) {
	for {
		select {
		case received := <-signals:
			_ = send(received.(syscall.Signal)) // The call has ended.
		case <-done:
			return
		}
	}
}

// Probe runs a program in a real sandbox, and returns why that failed if it
// did. Like any run, it also clears away what a killed one left in the home.
func Probe(home string) (err error) {
	files, err := plan.Compile(policy.New(policy.Sources{}, policy.Protection{}), plan.Options{Call: policy.ConfinedCall{HeldByMounts: true}}, "/")
	if err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	j, err := jail.Start(stateFolder(home), false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.Close()) }()
	process, err := j.Launch(jail.Launch{Plan: files, Argv: []string{"/bin/sh", "-c", ":"}, Dir: "/"}, nil, []*os.File{null, null, null})
	if err != nil {
		return err
	}
	defer process.Close()
	exit, err := process.Wait()
	if err == nil && exit.Code != 0 {
		return fmt.Errorf("/bin/sh exits with %d in the sandbox", exit.Code)
	}
	return err
}

// HasBroker reports whether writes are judged by name here. If not, mounts alone hold them.
func HasBroker() bool { return jail.BrokerObstacle() == nil }

// KernelGaps names, in words, what this kernel cannot do for the sandbox.
func KernelGaps() []string { return jail.Gaps() }
