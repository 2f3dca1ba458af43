package logins

import (
	"cmp"
	"slices"
	"strings"
)

// TrustVariables name the files of certificate authorities that common programs trust.
func TrustVariables() []string {
	return []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT",
		"CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE", "NIX_SSL_CERT_FILE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "HTTPLIB2_CA_CERTS", "CONDA_SSL_VERIFY", "HEX_CACERTS_PATH",
	}
}

// NPMTrustFile returns the file of authorities that npm takes in place of all others, or "".
func (p Person) NPMTrustFile() string {
	settings := p.npmSettings()
	return cmp.Or(settings["CAFILE"].value, settings["cafile"].value)
}

// TrustedCertificates returns, as PEM, the authorities that the person has told their programs to trust in some files, or by a variable.
func (p Person) TrustedCertificates(files ...string) string {
	for _, name := range append(TrustVariables(), "NODE_EXTRA_CA_CERTS") {
		files = append(files, p.Getenv(name))
	}
	var certificates strings.Builder
	for _, file := range slices.Compact(slices.Sorted(slices.Values(append(files, p.NPMTrustFile())))) {
		if rest, isInHome := strings.CutPrefix(file, "~/"); isInHome {
			file = p.inHome(rest)
		}
		certificates.WriteString(p.read(file) + "\n")
	}
	return certificates.String()
}

// GitTrustFiles returns the files of authorities that the person's git names.
func (p Person) GitTrustFiles() (files []string) {
	for _, setting := range p.gitConfig() {
		if strings.HasPrefix(setting.Key, "http.") && strings.HasSuffix(setting.Key, ".sslcainfo") {
			files = append(files, setting.Value)
		}
	}
	return files
}
