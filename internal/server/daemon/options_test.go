package daemon

import "testing"

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	for address, isLocal := range map[string]bool{
		"127.0.0.1:0": true, "127.1.2.3:80": true, "[::1]:4224": true, "localhost:4224": true,
		":4224": false, "0.0.0.0:4224": false, "[::]:4224": false, "192.0.2.1:4224": false, "localhost.example:4224": false,
	} {
		for _, options := range []Options{{NATS: DefaultNATS, HTTP: address}, {NATS: address, HTTP: DefaultHTTP}} {
			if err := options.Validate(); (err == nil) != isLocal || options.IsLocal() != isLocal {
				t.Errorf("%+v: %v", options, err)
			}
			if options.TLSCert, options.TLSKey = "cert", "key"; options.Validate() != nil || options.IsLocal() {
				t.Errorf("%+v: %v", options, options.Validate())
			}
		}
	}
}
