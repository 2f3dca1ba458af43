package egress

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net"
	"sync"
	"time"

	"example.com/remit/rawx"
)

// Authority is a certificate authority for one session. Its key never leaves memory.
type Authority struct {
	// Certificate is what a client is to trust.
	Certificate *x509.Certificate

	key, serverKey *ecdsa.PrivateKey
	// issued holds a tls.Certificate for each host's name.
	issued sync.Map
}

func newAuthority() (*Authority, error) {
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	serverKey, serverErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(keyErr, serverErr); err != nil {
		return nil, err
	}
	// A client that has seen another session's authority must not take this one for it.
	template := validNow(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Remit session " + rand.Text()[:8]},
		IsCA:    true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	})
	a := &Authority{key: key, serverKey: serverKey}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err == nil {
		a.Certificate, err = x509.ParseCertificate(der)
	}
	return a, err
}

func validNow(template *x509.Certificate) *x509.Certificate {
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, -1), time.Now().AddDate(1, 0, 0)
	return template
}

// PEM returns the authority's certificate as text.
func (a *Authority) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Certificate.Raw}))
}

// KeyDigest names the authority's key as Chromium's options do.
func (a *Authority) KeyDigest() string {
	digest := sha256.Sum256(a.Certificate.RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(digest[:])
}

// certify returns a certificate for one host alone, so that no client sends another's requests over the same connection.
func (a *Authority) certify(host rawx.Resource) (tls.Certificate, error) {
	if certificate, isIssued := a.issued.Load(host.Name); isIssued {
		return certificate.(tls.Certificate), nil
	}
	template := validNow(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Remit's proxy"}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	if address := literalAddress(host); address.IsValid() {
		// Through a proxy, npm checks the certificate of an address against that name.
		template.IPAddresses, template.DNSNames = []net.IP{address.AsSlice()}, []string{localhost.Name}
	} else {
		template.DNSNames = []string{host.Name}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.Certificate, a.serverKey.Public(), a.key)
	certificate := tls.Certificate{Certificate: [][]byte{der, a.Certificate.Raw}, PrivateKey: a.serverKey}
	if err == nil {
		a.issued.Store(host.Name, certificate)
	}
	return certificate, err
}
