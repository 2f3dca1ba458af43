package egress

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"
)

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "93.184.216.34 2606:4700::1 64:ff9b::5db8:d822",
		false: "127.0.0.1 127.9.9.9 ::1 0.0.0.0 :: 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 " +
			"fe80::1%eth0 fd00:ec2::254 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 224.0.0.1 255.255.255.255",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("IsPublic(%s) is not %v", address, want)
			}
		}
	}
}

func FuzzSOCKSTarget(f *testing.F) {
	f.Add(byte(addressName), []byte("\x09a.example\x00\x50"))
	f.Add(byte(addressIPv4), []byte{192, 0, 2, 1, 0, 80})
	f.Fuzz(func(t *testing.T, addressType byte, data []byte) {
		in := socksReader{from: bytes.NewReader(data)}
		target, err := in.target(addressType)
		if err == nil && (target.Host.Name == "" || strings.ContainsAny(target.Host.Name, "/@ \x00\r\n")) {
			t.Errorf("%q became %+v", data, target)
		}
	})
}
