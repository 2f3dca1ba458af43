package sandbox

import (
	"crypto/md5"  //nolint:gosec // The format names a certificate by these,
	"crypto/sha1" //nolint:gosec // and they guard nothing here.
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/serdes"

	"example.com/remit/internal/enforce/sandbox/plan"
)

// nssObject is a PKCS #11 object, by the numbers of its attributes.
type nssObject map[uint32][]byte

// The attributes, and then their values.
const (
	ckaClass, ckaToken, ckaPrivate, ckaLabel, ckaValue          = 0x0, 0x1, 0x2, 0x3, 0x11
	ckaCertificateType, ckaIssuer, ckaSerial, ckaSubject, ckaID = 0x80, 0x81, 0x82, 0x101, 0x102
	ckaServerAuth, ckaClientAuth, ckaCodeSigning, ckaEmail      = 0xce536358, 0xce536359, 0xce53635a, 0xce53635b
	ckaSHA1, ckaMD5                                             = 0xce5363b4, 0xce5363b5

	ckoCertificate, ckoTrust, ckcX509     = 1, 0xce534353, 0
	cktTrustedAuthority, cktMustBeChecked = 0xce534352, 0xce534353
)

// withNSSDatabase returns a plan in which Chromium finds a database, and may write beside it as it insists on.
// Landlock and the broker need only the folder, and no database.
func withNSSDatabase(files *plan.Plan, userHome string, database []byte) *plan.Plan {
	if userHome == "" {
		return files
	}
	return files.WithScratchFile(path.Join(userHome, ".pki/nssdb/cert9.db"), string(database))
}

// nssDatabase returns a cert9.db that trusts certificates for servers. It is the only list of further authorities that Chromium reads.
func nssDatabase(certificates []*pem.Block) (database []byte, err error) {
	var objects []nssObject
	columns := nssObject{}
	for _, block := range certificates {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			objects = append(objects, nssObjects(certificate)...)
		}
	}
	for _, object := range objects {
		maps.Copy(columns, object)
	}
	names := func(object nssObject) (list string) {
		for _, attribute := range slices.Sorted(maps.Keys(object)) {
			list += fmt.Sprintf(", a%x", attribute)
		}
		return list
	}
	// NSS adds the columns that it misses.
	var script strings.Builder
	fmt.Fprintf(&script, "CREATE TABLE nssPublic (id PRIMARY KEY%s);", names(columns))
	for i, object := range objects {
		fmt.Fprintf(&script, "INSERT INTO nssPublic (id%s) VALUES (%d", names(object), i+1)
		for _, attribute := range slices.Sorted(maps.Keys(object)) {
			fmt.Fprintf(&script, ", x'%x'", object[attribute])
		}
		script.WriteString(");")
	}
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		return nil, err
	}
	if err = conn.Exec(script.String()); err == nil {
		database, err = serdes.Serialize(conn, "main")
	}
	return database, errors.Join(err, conn.Close())
}

func nssObjects(c *x509.Certificate) []nssObject {
	number := func(value uint32) []byte { return binary.BigEndian.AppendUint32(nil, value) }
	serial, _ := asn1.Marshal(c.SerialNumber)        // An integer always encodes.
	bySHA1, byMD5 := sha1.Sum(c.Raw), md5.Sum(c.Raw) //nolint:gosec // As at the import.
	certificate := nssObject{ckaClass: number(ckoCertificate), ckaCertificateType: number(ckcX509), ckaValue: c.Raw, ckaSubject: c.RawSubject, ckaID: bySHA1[:]}
	trust := nssObject{
		ckaClass: number(ckoTrust), ckaSHA1: bySHA1[:], ckaMD5: byMD5[:], ckaServerAuth: number(cktTrustedAuthority),
		ckaClientAuth: number(cktMustBeChecked), ckaCodeSigning: number(cktMustBeChecked), ckaEmail: number(cktMustBeChecked),
	}
	for _, object := range []nssObject{certificate, trust} {
		maps.Copy(object, nssObject{ckaToken: {1}, ckaPrivate: {0}, ckaLabel: fmt.Appendf(nil, "%x", bySHA1), ckaIssuer: c.RawIssuer, ckaSerial: serial})
	}
	return []nssObject{certificate, trust}
}
