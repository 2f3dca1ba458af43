package broker

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Some opens cannot be judged until something is written. Such a caller gets a sealed file in memory, which nothing can
// change, under a number at which the filter traps writes. The numbers are the last that select(2) can take.
const (
	firstWatched = 1008
	lastWatched  = 1023
	// largestCopy bounds the protected files that can be opened for update.
	largestCopy = 16 << 20
)

// isOnlyProtected reports whether a file is within the call's grants, and kept from being written by a rule on its name.
func (r *request) isOnlyProtected(name string, ground policy.Ground) bool {
	return (ground == policy.SelfProtection || ground == policy.ConfirmRule) && r.bars(rawx.Read, name, policy.Edit) == ""
}

// openForUpdate lets a program open a protected file for reading and writing, as a formatter does before it finds nothing to change.
func (r *request) openForUpdate(t target, flags int) (int, error) {
	n, err := r.node(t.name)
	if err != nil {
		return 0, err
	}
	if n.kind() != unix.S_IFREG || n.info.Size > largestCopy {
		return 0, r.reportFinal(t.name, "it is protected, and too large to be opened for update")
	}
	if err := mayAccess(ownPath(n.file), unix.W_OK); err != nil {
		return 0, err
	}
	content, err := os.ReadFile(ownPath(n.file))
	if err != nil {
		return 0, err
	}
	return r.openWatched(t.name, flags, content)
}

func (r *request) openWatched(name string, flags int, content []byte) (int, error) {
	file, err := unix.MemfdCreate("remit", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return 0, err
	}
	var info unix.Stat_t
	if _, err = unix.Pwrite(file, content, 0); err == nil {
		_, err = unix.FcntlInt(uintptr(file), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	if err == nil {
		_, err = unix.FcntlInt(uintptr(file), unix.F_SETFL, flags&unix.O_APPEND)
	}
	if err == nil {
		err = unix.Fstat(file, &info)
	}
	if err != nil {
		closeFile(file)
		return 0, err
	}
	if len(r.watched) == mostFolders {
		// The seals hold without this record, which serves to name a refusal.
		clear(r.watched)
	}
	r.watched[info.Ino] = name
	return r.listener.give(r.id, file, r.freeWatchedNumber(), flags)
}

func (r *request) freeWatchedNumber() int {
	var limit unix.Rlimit
	if unix.Prlimit(int(r.thread), unix.RLIMIT_NOFILE, nil, &limit) != nil || limit.Cur <= lastWatched {
		return anyNumber
	}
	// From the top, since the caller's other threads are given the lowest free number meanwhile.
	for number := lastWatched; number >= firstWatched; number-- {
		if _, err := os.Lstat(r.procPath("fd/" + strconv.Itoa(number))); os.IsNotExist(err) {
			return number
		}
	}
	return anyNumber
}

// writesSameBytes reports whether a write would put back what a file holds, as that of a formatter which has found nothing to change.
func (r *request) writesSameBytes(h held) bool {
	written, err := r.bytes(r.arguments[1], r.arguments[2], largestCopy)
	offset, seekErr := unix.Seek(h.file, 0, unix.SEEK_CUR)
	if err != nil || seekErr != nil || h.flags&unix.O_APPEND != 0 {
		return false
	}
	present := make([]byte, len(written))
	size, err := unix.Pread(h.file, present, offset)
	return err == nil && bytes.Equal(present[:size], written)
}

// writeWatched answers a write to one of the watched numbers, which a busy server may also have for its own files.
func (r *request) writeWatched() (int, error) {
	if len(r.watched)+len(r.pending) == 0 {
		return 0, errPass
	}
	h, err := r.held(r.integer(0))
	if err != nil {
		return 0, errPass
	}
	if file := inodeOf(&h.info); r.pending[file] != nil && r.number == unix.SYS_WRITE {
		return r.writeCheckedOut(file)
	}
	name, isWatched := r.watched[h.info.Ino]
	if _, err := unix.FcntlInt(uintptr(h.file), unix.F_GET_SEALS, 0); err != nil || !isWatched || h.name != "" {
		return 0, errPass
	}
	switch {
	case r.number == unix.SYS_FTRUNCATE && int64(r.arguments[1]) == h.info.Size:
		return 0, nil
	case r.number == unix.SYS_WRITE && h.info.Size == 0 && r.isPointer(name):
		// Git writes a pointer whole.
		content, err := r.bytes(r.arguments[1], r.arguments[2], unix.PathMax)
		if err == nil {
			err = r.writePointer(name, content)
		}
		return len(content), err
	case r.number == unix.SYS_WRITE && r.writesSameBytes(h):
		_, err := unix.Seek(h.file, int64(r.arguments[2]), unix.SEEK_CUR)
		return int(r.arguments[2]), err
	default:
		// If a person has permitted it since, the next open gets the real file.
		_ = r.report(policy.Access(rawx.Write, r.file(name)))
		return 0, unix.EACCES
	}
}
