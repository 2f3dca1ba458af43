package jail

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// The layout of sock_diag(7)'s messages.
const (
	diagRequestSize = 56
	diagPortOffset  = 4
	diagHostOffset  = 8
	tcpListenState  = 10
)

// Listeners returns the loopback addresses at which TCP servers answer in this
// process's network. It asks by netlink: /proc/net/tcp walks every connection's bucket too.
func Listeners() ([]netip.AddrPort, error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer closeDescriptor(socket)
	version4, err := listenersOf(socket, unix.AF_INET, 4)
	if err != nil {
		return nil, err
	}
	// A kernel without IPv6 has no such servers.
	version6, _ := listenersOf(socket, unix.AF_INET6, 16)
	return append(version4, version6...), nil
}

func listenersOf(socket int, family byte, addressSize int) (listeners []netip.AddrPort, err error) {
	query := make([]byte, unix.NLMSG_HDRLEN+diagRequestSize)
	binary.NativeEndian.PutUint32(query, uint32(len(query)))
	binary.NativeEndian.PutUint16(query[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(query[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	query[unix.NLMSG_HDRLEN], query[unix.NLMSG_HDRLEN+1] = family, unix.IPPROTO_TCP
	binary.NativeEndian.PutUint32(query[unix.NLMSG_HDRLEN+4:], 1<<tcpListenState)
	if _, err := unix.Write(socket, query); err != nil {
		return nil, err
	}
	for buffer := make([]byte, 32<<10); ; {
		size, err := unix.Read(socket, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:size])
		if err != nil {
			return nil, err
		}
		for _, message := range messages {
			if message.Header.Type == unix.NLMSG_DONE {
				return listeners, nil
			}
			if len(message.Data) < diagHostOffset+addressSize || message.Header.Type == unix.NLMSG_ERROR {
				return nil, errors.New("the kernel would not list its listening sockets")
			}
			address, _ := netip.AddrFromSlice(message.Data[diagHostOffset:][:addressSize])
			if address = loopback(address); address.IsLoopback() {
				listeners = append(listeners, netip.AddrPortFrom(address, binary.BigEndian.Uint16(message.Data[diagPortOffset:])))
			}
		}
	}
}

// loopback is the address at which a server that listens on every address is reached.
func loopback(address netip.Addr) netip.Addr {
	switch {
	case !address.IsUnspecified():
		return address.Unmap()
	case address.Is4():
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	default:
		return netip.IPv6Loopback()
	}
}
