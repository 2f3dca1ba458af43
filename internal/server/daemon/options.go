package daemon

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"example.com/remit/internal/enforce/egress"
)

// The default addresses.
const (
	DefaultNATS = "127.0.0.1:4223"
	DefaultHTTP = "127.0.0.1:4224"
)

// Options say where the daemon listens. Their paths are absolute.
type Options struct {
	// NATS is the HOST:PORT of the embedded server, or the URL of one to join.
	NATS string `json:"nats"`
	// NATSCreds and NATSCA are files for the server that is joined.
	NATSCreds string `json:"natsCreds,omitempty"`
	NATSCA    string `json:"natsCA,omitempty"`
	HTTP      string `json:"http"`
	TLSCert   string `json:"tlsCert,omitempty"`
	TLSKey    string `json:"tlsKey,omitempty"`
}

// JoinsNATS reports whether the daemon joins a server in place of embedding one.
func (o Options) JoinsNATS() bool { return strings.Contains(o.NATS, "://") }

// IsLocal reports whether the options choose nothing but addresses on loopback.
func (o Options) IsLocal() bool {
	return o == Options{NATS: o.NATS, HTTP: o.HTTP} && !o.JoinsNATS() && o.Validate() == nil
}

// Validate refuses an address that is malformed, or would be open to the network without TLS.
func (o Options) Validate() error {
	if (o.TLSCert == "") != (o.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	if o.JoinsNATS() {
		return o.validateListener("--http", o.HTTP)
	}
	if cmp.Or(o.NATSCreds, o.NATSCA) != "" {
		return errors.New("--nats-creds and --nats-ca are for a server to join: give --nats as a URL, such as nats://HOST:4222")
	}
	return errors.Join(o.validateListener("--nats", o.NATS), o.validateListener("--http", o.HTTP))
}

func (o Options) validateListener(flag, address string) error {
	host, _, err := splitAddress(address)
	if err != nil {
		return fmt.Errorf("%s %q is not an address: write HOST:PORT, such as %s", flag, address, DefaultHTTP)
	}
	if !egress.IsLoopback(host) && o.TLSCert == "" {
		return fmt.Errorf("%s %s listens beyond loopback, which requires TLS: give --tls-cert and --tls-key, or use 127.0.0.1", flag, address)
	}
	return nil
}

func splitAddress(address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	return host, int(number), err
}

// tlsConfig returns nil if no certificate is given.
func (o Options) tlsConfig() (*tls.Config, error) {
	if o.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("loading the TLS certificate %s: %w", o.TLSCert, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// LastOptions returns the options that the daemon last started with, or else the defaults.
func LastOptions(home string) (Options, error) {
	options := Options{NATS: DefaultNATS, HTTP: DefaultHTTP}
	err := readJSON(optionsFile(home), &options)
	return options, err
}
