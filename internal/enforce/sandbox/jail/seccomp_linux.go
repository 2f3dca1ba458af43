package jail

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/broker"
	"example.com/remit/internal/enforce/sandbox/thread"
)

// Offsets in struct seccomp_data. An argument's low half comes first on the supported architectures.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16

	socketTypeMask = 0xf
)

type program = []unix.SockFilter

// lastKnownCall is the newest system call that this filter was written for. Both architectures number new ones alike.
const lastKnownCall = unix.SYS_RSEQ_SLICE_YIELD

// installFilter refuses the calling thread the system calls that lead out of namespaces or
// past them. If it is brokered, those that would change a file go to the listener that is returned.
func installFilter(isBrokered, governsUnixSockets bool) (*os.File, error) {
	architecture, supported := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !supported {
		return nil, fmt.Errorf("the sandbox does not support %s", runtime.GOARCH)
	}
	allow, refuse, absent := finish(unix.SECCOMP_RET_ALLOW), fail(unix.EPERM), fail(unix.ENOSYS)
	sockets, pairs := allow, allow
	if !governsUnixSockets {
		// The broker can judge a connection. A datagram socket needs none, even if it was made as one of a pair.
		pairs = slices.Concat(
			loadArgument(1), program{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketTypeMask}},
			ifAnyOf(allow, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse)
		if sockets = pairs; !isBrokered {
			sockets = fail(unix.EAFNOSUPPORT)
		}
	}
	var traps program
	if isBrokered {
		traps = trapping(broker.Traps())
	}
	filter := slices.Concat(
		load(architectureOffset), unless(unix.BPF_JEQ, architecture, finish(unix.SECCOMP_RET_KILL_PROCESS)),
		// This also covers the calls of x32, which carry the 64-bit architecture.
		load(numberOffset), when(unix.BPF_JGT, lastKnownCall, absent),
		traps,
		// Libraries fall back from these when told that they do not exist. clone3 hides its flags from a filter.
		ifAnyOf(absent, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
			unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT, unix.SYS_FILE_SETATTR, unix.SYS_OPEN_TREE_ATTR),
		ifAnyOf(refuse,
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
			unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_SETNS, unix.SYS_OPEN_TREE,
			unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_FSMOUNT, unix.SYS_MOUNT_SETATTR,
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_OPEN_BY_HANDLE_AT,
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG),
		ifAnyOf(slices.Concat(loadArgument(0), when(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse), allow), unix.SYS_CLONE, unix.SYS_UNSHARE),
		// These two type into the terminal, for the shell outside to read.
		ifAnyOf(slices.Concat(loadArgument(1), ifAnyOf(refuse, unix.TIOCSTI, unix.TIOCLINUX), allow), unix.SYS_IOCTL),
		ifAnyOf(slices.Concat(
			loadArgument(0), ifAnyOf(allow, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK), ifAnyOf(sockets, unix.AF_UNIX), fail(unix.EAFNOSUPPORT),
		), unix.SYS_SOCKET),
		ifAnyOf(pairs, unix.SYS_SOCKETPAIR),
		allow,
	)
	listener, err := install(filter, isBrokered)
	if err != nil {
		return nil, fmt.Errorf("the sandbox needs seccomp filters, and the kernel refused: %w", err)
	}
	return listener, nil
}

func trapping(traps []broker.Trap) (filter program) {
	allow, notify := finish(unix.SECCOMP_RET_ALLOW), finish(unix.SECCOMP_RET_USER_NOTIF)
	for _, trap := range traps {
		body := notify
		switch {
		case trap.AnyBit != 0:
			body = slices.Concat(loadArgument(trap.Argument), when(unix.BPF_JSET, trap.AnyBit, notify), allow)
		case trap.Last != 0:
			body = slices.Concat(loadArgument(trap.Argument), unless(unix.BPF_JGE, trap.First, allow), when(unix.BPF_JGT, trap.Last, allow), notify)
		}
		filter = append(filter, when(unix.BPF_JEQ, trap.Number, body)...)
	}
	return filter
}

func install(filter program, listens bool) (*os.File, error) {
	// Without SPEC_ALLOW some kernels slow a filtered process with mitigations that it would not have outside.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if listens {
		// A signal must not restart a call that the broker has begun, or an exclusive creation would meet its own file.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return nil, errno
	} else if !listens {
		return nil, nil
	}
	return os.NewFile(listener, "listener"), nil
}

// BrokerObstacle returns why no broker can serve this process's launches, or nil.
var BrokerObstacle = sync.OnceValue(func() (err error) {
	thread.Disposable(func() {
		var listener *os.File
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err == nil {
			listener, err = install(finish(unix.SECCOMP_RET_ALLOW), true)
			listener.Close()
		}
	})
	if errors.Is(err, unix.EBUSY) {
		return errors.New("another program holds the one seccomp listener that a process can have, as WSL2 does with mirrored networking")
	} else if err != nil {
		return fmt.Errorf("the kernel refused a seccomp listener: %w", err)
	}
	return broker.Probe()
})

func loadArgument(position int) program { return load(argumentsOffset + 8*uint32(position)) }

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func finish(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func fail(errno unix.Errno) program { return finish(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs body, which must finish, if the loaded value passes a test.
func when(test uint16, operand uint32, body program) program {
	return append(program{{Code: unix.BPF_JMP | test | unix.BPF_K, K: operand, Jf: uint8(len(body))}}, body...)
}

// unless runs body, which must finish, if the loaded value fails a test.
func unless(test uint16, operand uint32, body program) program {
	return append(program{{Code: unix.BPF_JMP | test | unix.BPF_K, K: operand, Jt: uint8(len(body))}}, body...)
}

// ifAnyOf runs body, which must finish, if the loaded value is one of those given.
func ifAnyOf(body program, values ...uint32) (tests program) {
	last := len(values) - 1
	for i, value := range values[:last] {
		tests = append(tests, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(last - i)})
	}
	return append(tests, when(unix.BPF_JEQ, values[last], body)...)
}
