package egress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"strconv"
)

// The numbers of RFC 1928.
const (
	socksVersion = 5

	noAuthentication   = 0
	noAcceptableMethod = 0xff
	socksConnect       = 1

	addressIPv4 = 1
	addressName = 3
	addressIPv6 = 4

	socksSucceeded          = 0
	socksFailed             = 1
	socksNotAllowed         = 2
	socksUnreachable        = 4
	socksCommandUnsupported = 7
)

// greetSOCKS reads a client's request, and returns the way to answer it.
func greetSOCKS(conn io.ReadWriter) (target Target, reply func(error), isGreeted bool) {
	in := socksReader{from: conn}
	in.take(1)
	if methods := in.counted(); !bytes.Contains(methods, []byte{noAuthentication}) || in.err != nil {
		_, _ = conn.Write([]byte{socksVersion, noAcceptableMethod})
		return target, nil, false
	}
	_, _ = conn.Write([]byte{socksVersion, noAuthentication})
	answer := func(code byte) {
		_, _ = conn.Write([]byte{socksVersion, code, 0, addressIPv4, 0, 0, 0, 0, 0, 0}) // The next read finds a client that has left.
	}
	header := in.take(4)
	target, err := in.target(header[3])
	if err != nil {
		answer(socksFailed)
	} else if header[1] != socksConnect {
		answer(socksCommandUnsupported)
	}
	return target, func(err error) {
		if _, isRefusal := errors.AsType[Refusal](err); isRefusal {
			answer(socksNotAllowed)
		} else if err != nil {
			answer(socksUnreachable)
		} else {
			answer(socksSucceeded)
		}
	}, err == nil && header[1] == socksConnect
}

// socksReader keeps its first error, so that parsing need not check each step.
type socksReader struct {
	from io.Reader
	err  error
}

func (r *socksReader) take(count int) []byte {
	data := make([]byte, count)
	if r.err == nil {
		_, r.err = io.ReadFull(r.from, data)
	}
	return data
}

func (r *socksReader) counted() []byte { return r.take(int(r.take(1)[0])) }

func (r *socksReader) target(addressType byte) (Target, error) {
	var host string
	switch addressType {
	case addressIPv4:
		host = netip.AddrFrom4([4]byte(r.take(4))).String()
	case addressIPv6:
		host = netip.AddrFrom16([16]byte(r.take(16))).String()
	case addressName:
		host = string(r.counted())
	}
	port := binary.BigEndian.Uint16(r.take(2))
	if r.err != nil {
		return Target{}, r.err
	}
	return parseTarget(host, strconv.Itoa(int(port)))
}
