package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
)

// notRunError is a program that the finished sandbox could not run.
type notRunError struct {
	program string
	cause   error
}

func (e *notRunError) Error() string {
	if errors.Is(e.cause, fs.ErrNotExist) {
		return e.program + ": not found in the sandbox (a program outside the baseline needs a read grant)"
	}
	return fmt.Sprintf("%s: %v", e.program, e.cause)
}

// exitCode is the code that a shell gives for the same failure.
func (e *notRunError) exitCode() int {
	if errors.Is(e.cause, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// start confines a thread and runs the program from it.
func (s *server) start(launch *Launch, files []*os.File) (pid int, err error) {
	temp, err := s.state.tempFolder()
	if err != nil {
		return 0, err
	}
	if err := s.prepareHost(launch.Plan); err != nil {
		return 0, err
	}
	onDisposableThread(func() {
		if err = confine(launch.Plan, temp, files, !s.shared); err == nil {
			pid, err = spawn(launch, files, s.shared)
		}
	})
	return pid, err
}

// prepareHost makes the real files that a plan mounts but that may be absent.
func (s *server) prepareHost(p *plan.Plan) error {
	for _, mount := range p.Mounts {
		var err error
		switch mount.Kind {
		case plan.Cache:
			err = os.MkdirAll(mount.Path, 0o755)
		case plan.Placeholder:
			err = s.state.claim(mount.Path, mount.Text)
		default:
		}
		if err != nil {
			return fmt.Errorf("preparing the sandbox: %w", err)
		}
	}
	return nil
}

// confine puts the calling thread into the sandbox, for good.
func confine(p *plan.Plan, temp string, files []*os.File, ownSignalsOnly bool) error {
	rules, err := newRuleset(ownSignalsOnly)
	if err != nil {
		return err
	}
	defer closeDescriptor(rules.descriptor)
	if err := errors.Join(unix.Unshare(unix.CLONE_NEWNS), unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")); err != nil {
		return namespacesRefused(err)
	}
	if err := buildRoot(p, temp, rules, files); err != nil {
		return err
	}
	for _, file := range files {
		if err := rules.allowReopening(file); err != nil {
			return err
		}
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if err := rules.enforce(); err != nil {
		return err
	}
	return installFilter(rules.governsUnixSockets())
}

func dropCapabilities() error {
	// With an empty bounding set, not even root regains any by running a program.
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
	)
}

func spawn(launch *Launch, files []*os.File, ownSession bool) (int, error) {
	if err := unix.Chdir(launch.Dir); err != nil {
		return 0, fmt.Errorf("the working directory %s is closed to this agent: %w", launch.Dir, err)
	}
	unix.Umask(launch.Umask)
	attributes := &syscall.ProcAttr{Env: launch.Env, Sys: &syscall.SysProcAttr{Setsid: ownSession}}
	for _, file := range files {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	program := findProgram(launch.Argv[0], launch.Env)
	pid, err := syscall.ForkExec(program, launch.Argv, attributes)
	if errors.Is(err, unix.ENOEXEC) {
		// As in a shell, a file with no #! line is a script.
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", program}, launch.Argv[1:]...), attributes)
	}
	if err != nil {
		return 0, &notRunError{launch.Argv[0], err}
	}
	return pid, nil
}

// findProgram searches the launch's PATH, as this thread sees it. It returns "" for no match.
func findProgram(name string, env []string) string {
	if strings.Contains(name, "/") {
		return name
	}
	folders := "/usr/local/bin:/usr/bin:/bin"
	for _, variable := range env {
		if value, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			folders = value
		}
	}
	for _, folder := range filepath.SplitList(folders) {
		candidate := filepath.Join(folder, name)
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return candidate
		}
	}
	return ""
}
