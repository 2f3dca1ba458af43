package daemon

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	controlPatience = 60 * time.Second
	controlInterval = 10 * time.Millisecond
)

// LogPath returns the file that a daemon in the background writes its messages to.
func LogPath(home string) string { return file(home, "daemon.log") }

// Start runs this program, with arguments that make it call [Run], in the
// background. It returns when the daemon is ready, or with what it said in failing.
func Start(home string, arguments []string) (Instance, error) {
	if err := vacant(home); err != nil {
		return Instance{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return Instance{}, err
	}
	log, err := openLog(home)
	if err != nil {
		return Instance{}, err
	}
	defer log.Close()
	logged, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return Instance{}, err
	}
	child := exec.Command(self, arguments...)
	child.Dir, child.Env, child.Stdout, child.Stderr = "/", environment(home), log, log
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		return Instance{}, err
	}
	exited := make(chan error, 1)
	go func() { exited <- child.Wait() }()
	for deadline := time.Now().Add(controlPatience); time.Now().Before(deadline); {
		select {
		case err := <-exited:
			said, _ := io.ReadAll(io.NewSectionReader(log, logged, 8<<10))
			return Instance{}, fmt.Errorf("the daemon did not start (%w):\n%s", err, strings.TrimPrefix(strings.TrimSpace(string(said)), "remit: "))
		case <-time.After(controlInterval):
		}
		if instance, err := Find(home); err == nil && instance.PID == child.Process.Pid && instance.URL != "" {
			return instance, nil
		}
	}
	return Instance{}, errors.Join(fmt.Errorf("the daemon was not ready after %v: see `remit daemon logs`", controlPatience), child.Process.Kill())
}

// environment leaves out the identity of whoever starts the daemon, which acts for no agent.
func environment(home string) []string {
	isIdentity := func(variable string) bool {
		return strings.HasPrefix(variable, "REMIT_") || strings.HasPrefix(variable, "RAVI_")
	}
	return append(slices.DeleteFunc(os.Environ(), isIdentity), "REMIT_HOME="+home)
}

// openLog first sets aside a log that has grown large.
func openLog(home string) (*os.File, error) {
	const largest = 8 << 20
	path := LogPath(home)
	if err := os.MkdirAll(folder(home), 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > largest {
		if err := os.Rename(path, path+".1"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
}

// Stop asks the daemon of a home to shut down, and waits until it has.
func Stop(home string) (stopped Instance, err error) {
	for deadline := time.Now().Add(controlPatience); time.Now().Before(deadline); time.Sleep(controlInterval) {
		instance, err := Find(home)
		switch isSignalled := stopped.PID != 0; {
		case isSignalled && (errors.Is(err, ErrNotRunning) || instance.PID != 0 && instance.PID != stopped.PID):
			return stopped, nil
		case err != nil:
			return stopped, err
		case !isSignalled && instance.PID > 0:
			stopped = instance
			if err := syscall.Kill(instance.PID, syscall.SIGTERM); err != nil {
				return stopped, fmt.Errorf("signalling the daemon (pid %d): %w", instance.PID, err)
			}
		}
	}
	return stopped, fmt.Errorf("the daemon (pid %d) is still running after %v: see `remit daemon logs`", stopped.PID, controlPatience)
}
