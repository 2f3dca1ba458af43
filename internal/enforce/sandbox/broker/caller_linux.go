package broker

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// request is one trapped system call, with the means to learn what it refers to.
type request struct {
	*Broker
	notification
}

// integer returns an argument of the C type int.
func (r *request) integer(position int) int { return int(int32(r.arguments[position])) }

// memory copies bytes of the caller's. The copy ends early at a page that is not mapped.
func (r *request) memory(address uint64, into []byte) ([]byte, error) {
	if len(into) == 0 {
		return into, nil
	}
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	size, err := unix.ProcessVMReadv(int(r.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	return into[:max(size, 0)], err
}

// bytes copies exactly size bytes, where no more than limit make sense.
func (r *request) bytes(address, size, limit uint64) ([]byte, error) {
	if size > limit {
		return nil, errPass
	}
	copied, err := r.memory(address, make([]byte, size))
	if err == nil && len(copied) < int(size) {
		err = unix.EFAULT
	}
	return copied, err
}

// read copies a structure of plain numbers.
func read[Structure any](r *request, address uint64) (value Structure, err error) {
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value))
	if copied, err := r.memory(address, raw); err != nil || len(copied) < len(raw) {
		return value, unix.EFAULT
	}
	return value, nil
}

// text copies a C string.
func (r *request) text(address uint64) (string, error) {
	const usualLength = 256
	for _, size := range []int{usualLength, len(r.buffer)} {
		copied, err := r.memory(address, r.buffer[:size])
		if text, _, isEnded := bytes.Cut(copied, []byte{0}); isEnded {
			return string(text), nil
		} else if err != nil || len(copied) < size {
			return "", unix.EFAULT
		}
	}
	return "", unix.ENAMETOOLONG
}

func (r *request) procPath(entry string) string {
	return "/proc/" + strconv.Itoa(int(r.thread)) + "/" + entry
}

// status returns a field of proc_pid_status(5).
func (r *request) status(field string) (string, error) {
	file, err := unix.Open(r.procPath("status"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer closeFile(file)
	size, err := unix.Read(file, r.buffer[:512])
	// The line break keeps a process from forging a field with its name, in which one is escaped.
	_, rest, _ := bytes.Cut(r.buffer[:max(size, 0)], []byte("\n"+field+":\t"))
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(value), err
}

// adoptUmask gives the broker's thread the caller's umask. The kernel then applies it, or a default ACL in its place.
func (r *request) adoptUmask() error {
	field, err := r.status("Umask")
	if err != nil {
		return err
	}
	umask, err := strconv.ParseInt(field, 8, 32)
	if err == nil {
		unix.Umask(int(umask))
	}
	return err
}

// isGit goes by the name that the caller gives itself. That is enough where it wins only what the real git would do for it.
func (r *request) isGit() bool {
	name, _ := os.ReadFile(r.procPath("comm"))
	return string(name) == "git\n"
}

// parent returns the means to learn of the caller's parent.
func (r *request) parent() *request {
	field, _ := r.status("PPid")
	id, _ := strconv.ParseUint(field, 10, 32) // No process has the id 0.
	return &request{r.Broker, notification{thread: uint32(id)}}
}

// descriptor returns a copy of one of the caller's descriptors, to be closed.
func (r *request) descriptor(number int) (int, error) {
	process, err := unix.PidfdOpen(int(r.thread), 0)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT) {
		// Before Linux 6.9 only a process's first thread has a pidfd.
		field, _ := r.status("Tgid")
		first, _ := strconv.Atoi(field)
		process, err = unix.PidfdOpen(first, 0)
	}
	if err != nil {
		return -1, err
	}
	defer closeFile(process)
	return unix.PidfdGetfd(process, number, 0)
}

// pathOf returns the path of a descriptor of the caller's, or of its working directory.
func (r *request) pathOf(number int) (string, error) {
	if number == unix.AT_FDCWD {
		return r.readLink(unix.AT_FDCWD, r.procPath("cwd"))
	}
	if name, err := r.readLink(unix.AT_FDCWD, r.procPath("fd/"+strconv.Itoa(number))); err == nil {
		return name, nil
	}
	// A process that is not dumpable has its descriptors' folder closed.
	file, err := r.descriptor(number)
	if err != nil {
		return "", err
	}
	defer closeFile(file)
	return r.readLink(unix.AT_FDCWD, ownPath(file))
}

func (b *Broker) readLink(folder int, name string) (string, error) {
	size, err := unix.Readlinkat(folder, name, b.buffer[:])
	return string(b.buffer[:max(size, 0)]), err
}

// ownPath names the very file that one of the broker's descriptors is open on.
func ownPath(file int) string { return "/proc/self/fd/" + strconv.Itoa(file) }

// Probe returns why a broker could not read its callers' arguments, or nil.
func Probe() error {
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); string(scope) == "3\n" {
		return errors.New("the sysctl kernel.yama.ptrace_scope is 3, so no process may read another's system calls")
	}
	self := request{notification: notification{thread: uint32(os.Getpid())}}
	// Nothing lies at this address, and no descriptor has this number. A filter would refuse the calls before that.
	_, memoryErr := self.memory(0, make([]byte, 1))
	if _, err := self.descriptor(-1); !errors.Is(memoryErr, unix.EFAULT) || !errors.Is(err, unix.EBADF) {
		return fmt.Errorf("process_vm_readv or pidfd_getfd is forbidden here (%w; %w)", memoryErr, err)
	}
	return nil
}
