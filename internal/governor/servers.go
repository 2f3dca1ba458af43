package governor

import (
	"errors"
	"slices"
	"syscall"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/running"
)

// markOwnServers frees from the need of a grant each request to a server that the session has started.
// In the sandbox that includes one which is yet to start: should the machine take its port first, the proxy still refuses.
func (r Request) markOwnServers(needs []policy.Need, circumstances policy.Circumstances) {
	for i := range needs {
		need, _ := needs[i].(policy.AccessNeed)
		if !need.IsOnLoopback() || need.Port == 0 || need.Suspected || len(r.Calls) == 0 {
			continue
		}
		if r.isServedBySession(need.Port) || circumstances.Confinement.Sandbox == policy.Confined && isFree(need.Port) {
			need.Suspected, need.Note = true, "the session's own server"
			needs[i] = need
		}
	}
}

func (r Request) isServedBySession(port uint16) bool {
	return r.home != "" && r.Session != "" && slices.ContainsFunc(running.List(r.home), func(s running.Session) bool {
		return s.Agent == r.Agent && (s.Name == running.ClientPrefix+r.Session || s.Name == r.Session) && slices.Contains(s.Ports, port)
	})
}

// isFree reports whether no server of the machine's listens at a port of the loopback. Unlike a connection, a bind troubles none.
func isFree(port uint16) bool {
	isTaken := func(family int, address syscall.Sockaddr) bool {
		socket, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
		if err != nil {
			return family == syscall.AF_INET
		}
		defer syscall.Close(socket)
		err = errors.Join(syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1), syscall.Bind(socket, address))
		return err != nil && !errors.Is(err, syscall.EADDRNOTAVAIL)
	}
	return !isTaken(syscall.AF_INET, &syscall.SockaddrInet4{Port: int(port), Addr: [4]byte{127, 0, 0, 1}}) &&
		!isTaken(syscall.AF_INET6, &syscall.SockaddrInet6{Port: int(port), Addr: [16]byte{15: 1}})
}
