package broker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/fspath"
	"example.com/remit/rawx"
)

// Sockets are the unix sockets that a session's programs have bound in real folders. They may connect to those without a grant.
type Sockets struct {
	mutex sync.Mutex
	// bound holds each one open, so that no socket of the machine's can be given its inode.
	bound map[inode]int
}

func (s *Sockets) add(n node) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.bound, func(_ inode, file int) bool {
		var info unix.Stat_t
		isRemoved := unix.Fstat(file, &info) != nil || info.Nlink == 0
		if isRemoved {
			closeFile(file)
		}
		return isRemoved
	})
	held, err := unix.FcntlInt(uintptr(n.file), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		put(&s.bound, inodeOf(&n.info), held)
	}
	return err
}

func (s *Sockets) holds(socket inode) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, isBound := s.bound[socket]
	return isBound
}

// Close lets go of them.
func (s *Sockets) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, file := range s.bound {
		closeFile(file)
	}
	s.bound = nil
}

// address is a struct sockaddr.
type address []byte

const familySize = 2

func (r *request) address() (address, error) {
	raw, err := r.bytes(r.arguments[1], uint64(uint32(r.arguments[2])), unix.SizeofSockaddrAny+16)
	if errors.Is(err, errPass) || err == nil && len(raw) < familySize {
		err = unix.EINVAL
	}
	return raw, err
}

func (a address) family() uint16 { return binary.NativeEndian.Uint16(a) }

// path returns the file that the address names, or "". An abstract address names none, and belongs to the sandbox's network.
func (a address) path() string {
	if a.family() != unix.AF_UNIX {
		return ""
	}
	name, _, _ := bytes.Cut(a[familySize:], []byte{0})
	return string(name)
}

// internet returns the zero value for an address of another family.
func (a address) internet() netip.AddrPort {
	var host netip.Addr
	switch {
	case a.family() == unix.AF_INET && len(a) >= 8:
		host = netip.AddrFrom4([4]byte(a[4:]))
	case a.family() == unix.AF_INET6 && len(a) >= 24:
		host = netip.AddrFrom16([16]byte(a[8:])).Unmap()
	default:
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(host, binary.BigEndian.Uint16(a[familySize:]))
}

func pathAddress(name string) address {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), name...)
}

// use makes bind(2) or connect(2) with the address.
func (a address) use(call uintptr, socket int) error {
	for {
		_, _, errno := unix.Syscall(call, uintptr(socket), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a)))
		if errno == 0 {
			return nil
		} else if errno != unix.EINTR {
			return errno
		}
	}
}

func (r *request) socket() (int, error) {
	socket, err := r.descriptor(r.integer(0))
	if err == nil {
		r.opened = append(r.opened, socket)
	}
	return socket, err
}

func (r *request) bind() (int, error) {
	a, err := r.address()
	if err != nil || a.path() == "" {
		return 0, errPass
	}
	t, err := r.resolve(here, a.path(), naming)
	switch {
	case err != nil:
		return 0, err
	case t.exists(), r.isPrivate(t.name):
		return 0, errPass
	case r.isLock(t.name):
		return 0, r.reportFinal(t.name, foreignLock)
	}
	if err := r.require(t, rawx.Write); err != nil {
		return 0, err
	}
	socket, err := r.socket()
	if err != nil {
		return 0, err
	}
	err = r.make(t, func(folder int, base string) error {
		// A program may ask for the address back, and hand it to another. The exclusive lock keeps links out of the whole name.
		if len(t.name) < len(unix.RawSockaddrUnix{}.Path) && !r.isInScratchHome(t.name) {
			base = t.name
		}
		if err := unix.Fchdir(folder); err != nil {
			return err
		}
		defer unix.Chdir("/") //nolint:errcheck // It only lets go of the folder.
		return pathAddress(base).use(unix.SYS_BIND, socket)
	})
	if err != nil {
		return 0, err
	}
	n, err := r.node(t.name)
	if err == nil && n.kind() == unix.S_IFSOCK {
		err = r.Sockets.add(n)
	}
	return 0, err
}

func (r *request) listen() (int, error) {
	r.Session.WillListen()
	return 0, errPass
}

// connect joins the session's own unix sockets, whichever call made them. Where the kernel would let the caller reach
// the machine's too, the broker makes every connection, since a call that it handed back could be changed into such a one.
func (r *request) connect() (int, error) {
	a, err := r.address()
	if err != nil {
		return 0, err
	}
	socket, err := r.socket()
	if err != nil {
		return 0, err
	}
	if to := a.internet(); to.IsValid() {
		// A resolver connects datagram sockets only to learn of routes.
		if kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE); kind == unix.SOCK_STREAM {
			if err := r.requireConnection(to); err != nil {
				return 0, err
			}
		}
	}
	if a.path() == "" && r.GovernsUnixSockets {
		return 0, errPass
	}
	peer := socket
	if a.path() != "" {
		if peer, err = r.peerSocket(a.path()); err != nil {
			return 0, err
		}
	}
	if !r.listener.isWaiting(r.id) {
		return 0, unix.ESRCH
	}
	// The server may be a process that is itself waiting for the broker.
	return r.later([]int{socket, peer}, func(_ *request, files []int) (int, error) {
		if a.path() != "" {
			a = pathAddress(ownPath(files[1]))
		}
		return 0, a.use(unix.SYS_CONNECT, files[0])
	})
}

// requireConnection returns, for a TCP connection that lacks a grant, the error that the sandbox's own network would give.
func (r *request) requireConnection(to netip.AddrPort) error {
	refuse, isPermitted := r.Session.WillConnect(to), false
	if refuse == nil {
		return nil
	}
	r.note(fmt.Sprint("port ", to.Port()), func() (note string) {
		note, isPermitted = refuse()
		return note
	})
	switch {
	case isPermitted:
		return nil
	case to.Addr().IsLoopback() || to.Addr().IsUnspecified():
		return unix.ECONNREFUSED
	default:
		return unix.ENETUNREACH
	}
}

// peerSocket opens the unix socket at a path, if it is the session's own or granted.
func (r *request) peerSocket(name string) (int, error) {
	t, err := r.resolve(here, name, following)
	if errors.Is(err, errPass) || err == nil && t.descriptor != nil {
		return -1, unix.EACCES
	} else if err != nil {
		return -1, err
	}
	file, err := r.openInView(t.name)
	if errors.Is(err, unix.ENOENT) && !fspath.Within("/dev", t.name) && !fspath.Within("/proc", t.name) {
		return r.machineSocket(t.name, err)
	} else if err != nil {
		return -1, err
	}
	r.opened = append(r.opened, file)
	var info unix.Stat_t
	switch err := unix.Fstat(file, &info); {
	case err != nil:
		return -1, err
	case info.Mode&unix.S_IFMT != unix.S_IFSOCK:
		return -1, unix.ECONNREFUSED
	case r.Plan.Enclosing(t.name).Kind == plan.PrivateTemp, fspath.Within("/dev/shm", t.name), r.Sockets.holds(inodeOf(&info)):
		return file, nil
	default:
		// A server of an earlier session may have left it, and its client expects to hear so.
		return r.machineSocket(t.name, unix.ECONNREFUSED)
	}
}

// machineSocket opens a socket at which a process outside listens, if that is granted. If there is none, it returns the given error.
func (r *request) machineSocket(name string, otherwise error) (int, error) {
	socket, err := new(fspath.Resolver).Resolve("/", name)
	// The C library asks nscd before it reads each of the system's files.
	if err != nil || !isServed(socket.Name) || strings.HasSuffix(socket.Name, "/nscd/socket") {
		return -1, otherwise
	}
	n, err := r.node(socket.Name)
	if err != nil || n.kind() != unix.S_IFSOCK {
		return -1, otherwise
	}
	note, isPermitted := r.Session.MayConnect(socket, !r.reported[socket.Name] && len(r.reported) < mostLogged)
	if !isPermitted {
		r.note(socket.Name, func() string { return note })
		return -1, unix.EACCES
	}
	return n.file, nil
}

// isServed reports whether a process on the machine may be listening at a socket of this name.
func isServed(name string) bool {
	sockets, err := os.ReadFile("/proc/net/unix")
	return err != nil || bytes.Contains(sockets, []byte(path.Base(name)+"\n"))
}
