package egress

import (
	"bytes"
	"context"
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

func (c *client) serveSOCKS(ctx context.Context, dial Dial) {
	in := socksReader{from: c}
	in.take(1)
	if methods := in.counted(); !bytes.Contains(methods, []byte{noAuthentication}) || in.err != nil {
		_, _ = c.Write([]byte{socksVersion, noAcceptableMethod})
		return
	}
	_, _ = c.Write([]byte{socksVersion, noAuthentication})
	reply := func(code byte) error {
		_, err := c.Write([]byte{socksVersion, code, 0, addressIPv4, 0, 0, 0, 0, 0, 0})
		return err
	}

	header := in.take(4)
	target, err := in.target(header[3])
	if err != nil {
		_ = reply(socksFailed)
		return
	}
	if header[1] != socksConnect {
		_ = reply(socksCommandUnsupported)
		return
	}
	c.greeted()
	server, err := dial(ctx, target)
	if _, refused := errors.AsType[Refusal](err); refused {
		_ = reply(socksNotAllowed)
		return
	} else if err != nil {
		_ = reply(socksUnreachable)
		return
	}
	defer closeWith(ctx, server)()
	if reply(socksSucceeded) == nil {
		Splice(c, server)
	}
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
