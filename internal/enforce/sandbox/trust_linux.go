package sandbox

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // The format's checksum, which guards nothing here.
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf16"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/logins"
	"example.com/remit/internal/toolchain"
)

const (
	// bundleFile holds every authority that a confined program is to trust, and extraFile those that are not the system's.
	bundleFile = stub.Folder + "/ca-bundle.pem"
	extraFile  = stub.Folder + "/ca-extra.pem"
	ghFolder   = stub.Folder + "/gh"
)

// systemBundles are where distributions keep theirs.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// withKeyFiles returns a plan with the files by which programs trust the proxy, and by which gh takes itself for logged in.
func (s *session) withKeyFiles(files *plan.Plan, machine *toolchain.Machine, userHome string) *plan.Plan {
	person := *s.keys.latest.Load()
	var systemFile string
	for _, name := range systemBundles {
		if systemFile == "" {
			systemFile, _ = filepath.EvalSymlinks(name) // The next may be there.
		}
	}
	system, _ := os.ReadFile(systemFile) // A system may have none.
	// A file of authorities may hold a private key too, or repeat the system's.
	usual, isKnown := certificatesIn(string(system)), map[string]bool{}
	for _, certificate := range usual {
		isKnown[string(certificate.Bytes)] = true
	}
	extra := slices.DeleteFunc(certificatesIn(s.network.Authority.PEM()+person.TrustedCertificates()), func(certificate *pem.Block) bool {
		return isKnown[string(certificate.Bytes)]
	})
	made := map[string]string{bundleFile: asPEM(extra) + string(system), extraFile: asPEM(extra)}
	for name, content := range person.GHSettings(secret.StandInOfLength(40)) {
		made[ghFolder+"/"+name] = content
	}
	// Some programs, such as wget, heed no variable.
	stores := []toolchain.Fact{{Path: cmp.Or(systemFile, bundleFile), Text: made[bundleFile]}}
	store := sync.OnceValue(func() string { return javaKeyStore(slices.Concat(extra, usual)) })
	for _, name := range machine.JavaTrustStores {
		stores = append(stores, toolchain.Fact{Path: name, Text: store()})
	}
	// Without it Chromium only refuses the proxy's certificates.
	if database, err := nssDatabase(extra); err == nil {
		files = withNSSDatabase(files, userHome, database)
	}
	return files.WithFiles(made).WithOverlays(stores)
}

// findKeyVariables returns those that lead programs to the files of [session.withKeyFiles].
func (s *session) findKeyVariables() []string {
	variables := []string{"NODE_EXTRA_CA_CERTS=" + extraFile, "GH_CONFIG_DIR=" + ghFolder}
	for _, name := range logins.TrustVariables() {
		variables = append(variables, name+"="+bundleFile)
	}
	// Npm reads such a file again for each connection, so it gets one only in place of another.
	if s.keys.latest.Load().NPMTrustFile() != "" {
		variables = append(variables, "npm_config_cafile="+bundleFile)
	}
	return variables
}

func certificatesIn(text string) (certificates []*pem.Block) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, block)
		}
	}
	return certificates
}

func asPEM(certificates []*pem.Block) (text string) {
	for _, certificate := range certificates {
		text += string(pem.EncodeToMemory(certificate))
	}
	return text
}

// javaKeyStore returns trusted certificates in the JKS format, which every JVM reads, under Java's usual password.
func javaKeyStore(certificates []*pem.Block) string {
	const magic, version, trustedCertificate = 0xfeedfeed, 2, 2
	var store []byte
	number := func(value int) { store = binary.BigEndian.AppendUint32(store, uint32(value)) }                      //nolint:gosec // All are small.
	name := func(text string) { store = append(binary.BigEndian.AppendUint16(store, uint16(len(text))), text...) } //nolint:gosec // As above.
	number(magic)
	number(version)
	number(len(certificates))
	for i, certificate := range certificates {
		number(trustedCertificate)
		name(fmt.Sprint("authority-", i))
		store = binary.BigEndian.AppendUint64(store, 0) // The date of its entry.
		name("X.509")
		number(len(certificate.Bytes))
		store = append(store, certificate.Bytes...)
	}
	password, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune("changeit"))) // Its size is fixed.
	sum := sha1.Sum(slices.Concat(password, []byte("Mighty Aphrodite"), store))           //nolint:gosec // As at the import.
	return string(append(store, sum[:]...))
}
