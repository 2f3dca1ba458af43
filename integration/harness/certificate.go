//go:build integration

package harness

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
)

// WriteCertificate saves a certificate for 127.0.0.1 and its key, and returns a client that trusts it.
func (w *World) WriteCertificate(certificateFile, keyFile string) *http.Client {
	w.t.Helper()
	// This server only lends its certificate.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	w.must(err)
	w.Write(keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.Write(certificateFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	return lender.Client()
}
