//go:build integration

package harness

import (
	"os"
	"os/exec"
	"strings"
)

// kernelVariable makes this kernel stand in for another: "landlock-N" holds the
// sandbox to that version of Landlock, and "listener-taken" leaves it no seccomp listener. "landlock-N,listener-taken" does both.
const kernelVariable = "INTEGRATION_KERNEL"

// IsListenerTaken reports whether the tests run under another program's seccomp listener, and so with no broker.
func IsListenerTaken() bool { return strings.HasSuffix(os.Getenv(kernelVariable), "listener-taken") }

func kernelFlags() []string {
	if version, isOlder := strings.CutPrefix(os.Getenv(kernelVariable), "landlock-"); isOlder {
		return []string{"-ldflags=-X=example.com/remit/internal/enforce/sandbox/jail.landlockLimit=" + strings.TrimSuffix(version, ",listener-taken")}
	}
	return nil
}

// takeListener installs a filter that allows everything, and runs its arguments while a child holds the listener.
const takeListener = `
import ctypes, os, platform, select, struct, sys
libc = ctypes.CDLL(None, use_errno=True)
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
if os.getuid() != 0: libc.prctl(38, 1, 0, 0, 0)
seccomp = {"x86_64": 317, "aarch64": 277}[platform.machine()]
if libc.syscall(seccomp, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow))) < 0 and ctypes.get_errno() != 16:
    sys.exit("seccomp: " + os.strerror(ctypes.get_errno()))
parent = os.pidfd_open(os.getpid())
if os.fork() == 0:
    os.closerange(0, 3)
    os.setsid()
    select.select([parent], [], [])
    os._exit(0)
os.execv(sys.argv[1], sys.argv[1:])
`

// WithListenerTaken changes a command to run under a seccomp listener that another process holds, as on WSL2 with mirrored networking.
func WithListenerTaken(command *exec.Cmd) *exec.Cmd {
	const python = "/usr/bin/python3"
	command.Path, command.Args = python, append([]string{python, "-c", takeListener, command.Path}, command.Args[1:]...)
	return command
}
