package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/enforce/sandbox/thread"
	"example.com/remit/internal/enforce/sandbox/wire"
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

// start confines a thread and runs the program from it: in a mount namespace, or if that is nil in a new one.
// For a brokered plan it returns the listener, and then a new namespace with its root.
func (s *server) start(launch *Launch, namespace *os.File, files []*os.File) (pid int, handles []*os.File, err error) {
	thread.Disposable(func() {
		var view []*os.File
		if namespace != nil {
			err = enter(namespace)
		} else {
			view, err = s.build(launch.Plan, files)
		}
		var listener *os.File
		if err == nil {
			listener, err = confine(launch.Plan, files, !s.shared)
		}
		if err == nil {
			pid, err = spawn(launch, files, s.shared)
		}
		if handles = append([]*os.File{listener}, view...); err != nil || listener == nil {
			wire.CloseAll(handles)
			handles = nil
		}
	})
	return pid, handles, err
}

// enter moves the calling thread into a mount namespace.
func enter(namespace *os.File) error {
	if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNS)); err != nil {
		return fmt.Errorf("entering the sandbox: %w", err)
	}
	return nil
}

// build moves the calling thread into a new mount namespace, and returns that with its root.
func (s *server) build(p *plan.Plan, files []*os.File) ([]*os.File, error) {
	temp, err := s.state.tempFolder()
	if err != nil {
		return nil, err
	}
	if err := s.prepareHost(p); err != nil {
		return nil, err
	}
	if err := errors.Join(unix.Unshare(unix.CLONE_NEWNS), unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")); err != nil {
		return nil, namespacesRefused(err)
	}
	if err := buildRoot(p, s.state.dir, temp, files, &s.readers); err != nil {
		return nil, err
	}
	namespace, namespaceErr := os.Open("/proc/thread-self/ns/mnt")
	root, err := os.OpenFile("/", unix.O_PATH, 0)
	return []*os.File{namespace, root}, errors.Join(namespaceErr, err)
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
		case plan.ScratchHome:
			err = prepareHome(p, mount)
		default:
		}
		if err != nil {
			return fmt.Errorf("preparing the sandbox: %w", err)
		}
	}
	return nil
}

// confine holds the calling thread to its view, for good. For a brokered plan it returns the listener.
func confine(p *plan.Plan, files []*os.File, ownSignalsOnly bool) (*os.File, error) {
	rules, err := newRuleset(ownSignalsOnly)
	if err != nil {
		return nil, err
	}
	defer closeDescriptor(rules.descriptor)
	if err := rules.allowView(p); err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := rules.allowReopening(file); err != nil {
			return nil, err
		}
	}
	if err := dropCapabilities(); err != nil {
		return nil, fmt.Errorf("dropping capabilities: %w", err)
	}
	if err := rules.enforce(); err != nil {
		return nil, err
	}
	return installFilter(p.IsBrokered, rules.governsUnixSockets())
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
	if last := len(files) - 1; launch.HasChannel {
		const closed = ^uintptr(0)
		attributes.Files = slices.Insert(attributes.Files, last, slices.Repeat([]uintptr{closed}, stub.Channel-last)...)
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

// UsualPath is searched for a launch that has no PATH.
const UsualPath = "/usr/local/bin:/usr/bin:/bin"

// findProgram searches the launch's PATH, as this thread sees it. It returns "" for no match.
func findProgram(name string, env []string) string {
	if strings.Contains(name, "/") {
		return name
	}
	folders := UsualPath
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
