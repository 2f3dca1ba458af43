package broker

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif: a system call that waits for an answer.
type notification struct {
	id        uint64
	thread    uint32
	_         uint32
	number    int32
	_         uint32
	_         uint64
	arguments [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// addition is struct seccomp_notif_addfd.
type addition struct {
	id                                 uint64
	flags, source, number, numberFlags uint32
}

// listener is the descriptor of seccomp_unotify(2).
type listener int

func control[Argument any](l listener, request uintptr, argument *Argument) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return int(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// wakeInTurn has caller and broker take turns on one processor, which spares a wake-up on another. It came with Linux 6.6.
func (l listener) wakeInTurn() {
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}

// receive returns false once the last process under the filter has ended.
func (l listener) receive(n *notification) (bool, error) {
	for {
		// On older kernels the ioctl would not return when that happens.
		wait := [1]unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}}
		if _, err := unix.Poll(wait[:], -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || wait[0].Revents&unix.POLLIN == 0 {
			return false, err
		}
		*n = notification{}
		if _, err := control(l, unix.SECCOMP_IOCTL_NOTIF_RECV, n); !errors.Is(err, unix.ENOENT) {
			return err == nil, err
		}
	}
}

// isWaiting reports whether a caller still waits. If so, all that was read by its thread's id was its own.
func (l listener) isWaiting(id uint64) bool {
	_, err := control(l, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &id)
	return err == nil
}

// respond ends a system call with a value or an error. It can fail only if the caller has died.
func (l listener) respond(id uint64, value int, err error) {
	r := response{id: id, value: int64(value)}
	if errors.Is(err, errPass) {
		r = response{id: id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	} else if errno, isErrno := errors.AsType[unix.Errno](err); isErrno {
		r = response{id: id, errno: -int32(errno)}
	} else if err != nil {
		r = response{id: id, errno: -int32(unix.EIO)}
	}
	_, _ = control(l, unix.SECCOMP_IOCTL_NOTIF_SEND, &r)
}

// anyNumber lets the kernel choose a descriptor's number.
const anyNumber = -1

// give moves a descriptor to a caller, and returns its number there. The broker's copy is closed before the
// caller goes on, since a file that anyone holds open for writing cannot be run.
func (l listener) give(id uint64, file, number, openFlags int) (int, error) {
	defer closeFile(file)
	a := addition{id: id, source: uint32(file), numberFlags: uint32(openFlags & unix.O_CLOEXEC)}
	if number != anyNumber {
		a.flags, a.number = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(number)
	}
	return control(l, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &a)
}

func closeFile(file int) { _ = unix.Close(file) }

func closeFiles(files []int) {
	for _, file := range files {
		closeFile(file)
	}
}
