package jail

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's low half comes first on the supported architectures.
const (
	numberOffset       = 0
	architectureOffset = 4
	firstArgument      = 16
	secondArgument     = 24

	// x32 calls carry the 64-bit architecture, and this bit in their number.
	x32Bit         = 0x40000000
	socketTypeMask = 0xf
)

type program = []unix.SockFilter

// installFilter refuses the calling thread the system calls that lead out of
// namespaces or past them. Unless Landlock can tell the machine's unix sockets
// from a launch's own, none can be made but connected pairs.
func installFilter(unixSockets bool) error {
	architecture, supported := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !supported {
		return fmt.Errorf("the sandbox does not support %s", runtime.GOARCH)
	}
	allow, refuse := finish(unix.SECCOMP_RET_ALLOW), fail(unix.EPERM)
	families, pairs := []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK, unix.AF_UNIX}, allow
	if !unixSockets {
		// A datagram socket can send to any address, even if it was made as one of a pair.
		families, pairs = families[:3], slices.Concat(
			load(secondArgument), program{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketTypeMask}},
			ifAnyOf(allow, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse)
	}
	filter := slices.Concat(
		load(architectureOffset),
		ifAnyOf(slices.Concat(
			load(numberOffset),
			when(unix.BPF_JSET, x32Bit, fail(unix.ENOSYS)),
			// Libraries fall back from these when told that they do not exist. clone3 hides its flags from a filter.
			ifAnyOf(fail(unix.ENOSYS), unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER),
			ifAnyOf(refuse,
				unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
				unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_SETNS, unix.SYS_OPEN_TREE,
				unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_FSMOUNT, unix.SYS_MOUNT_SETATTR,
				unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_OPEN_BY_HANDLE_AT,
				unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG),
			ifAnyOf(slices.Concat(load(firstArgument), when(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse), allow), unix.SYS_CLONE, unix.SYS_UNSHARE),
			// These two type into the terminal, for the shell outside to read.
			ifAnyOf(slices.Concat(load(secondArgument), ifAnyOf(refuse, unix.TIOCSTI, unix.TIOCLINUX), allow), unix.SYS_IOCTL),
			ifAnyOf(slices.Concat(load(firstArgument), ifAnyOf(allow, families...), fail(unix.EAFNOSUPPORT)), unix.SYS_SOCKET),
			ifAnyOf(pairs, unix.SYS_SOCKETPAIR),
			allow,
		), architecture),
		finish(unix.SECCOMP_RET_KILL_PROCESS),
	)
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Without SPEC_ALLOW some kernels slow a filtered process with mitigations that it would not have outside.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return fmt.Errorf("the sandbox needs seccomp filters, and the kernel refused: %w", errno)
	}
	return nil
}

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func finish(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func fail(errno unix.Errno) program { return finish(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs body, which must finish, if the loaded value passes a test.
func when(test uint16, operand uint32, body program) program {
	return append(program{{Code: unix.BPF_JMP | test | unix.BPF_K, K: operand, Jf: uint8(len(body))}}, body...)
}

// ifAnyOf runs body, which must finish, if the loaded value is one of those given.
func ifAnyOf(body program, values ...uint32) (tests program) {
	last := len(values) - 1
	for i, value := range values[:last] {
		tests = append(tests, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(last - i)})
	}
	return append(tests, when(unix.BPF_JEQ, values[last], body)...)
}
