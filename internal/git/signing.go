package git

import (
	"cmp"
	"slices"
	"strings"

	"example.com/remit/internal/text"
)

// SignatureFormat is a value of gpg.format.
type SignatureFormat string

// The formats.
const (
	OpenPGP SignatureFormat = "openpgp"
	X509    SignatureFormat = "x509"
	SSH     SignatureFormat = "ssh"
)

// The keys that bear on signing.
const (
	SigningKey        = "user.signingkey"
	KeyCommandKey     = "gpg.ssh.defaultkeycommand"
	AllowedSignersKey = "gpg.ssh.allowedsignersfile"
	RevocationsKey    = "gpg.ssh.revocationfile"
)

// ProgramKey returns the key that names the format's program.
func (f SignatureFormat) ProgramKey() string { return "gpg." + string(f) + ".program" }

// UsualProgram returns the one that git runs where none is named.
func (f SignatureFormat) UsualProgram() string {
	return map[SignatureFormat]string{OpenPGP: "gpg", X509: "gpgsm", SSH: "ssh-keygen"}[f]
}

// Format returns the one that git signs in.
func (c Config) Format() SignatureFormat {
	return cmp.Or(SignatureFormat(c.Get("gpg.format")), OpenPGP)
}

// Signer returns the program that git runs for a format.
func (c Config) Signer(format SignatureFormat) string {
	for _, setting := range slices.Backward(c) {
		if setting.Key == format.ProgramKey() || format == OpenPGP && setting.Key == "gpg.program" {
			return setting.Value
		}
	}
	return format.UsualProgram()
}

// MentionsSigning reports whether a key is chosen, signing is on, or a signer is set up.
func (c Config) MentionsSigning() bool {
	return c.isOn("commit.gpgsign") || c.isOn("tag.gpgsign") ||
		slices.ContainsFunc(c, func(s Setting) bool { return s.Key == SigningKey || strings.HasPrefix(s.Key, "gpg.") })
}

// Committer returns "NAME <EMAIL>", by which git asks gpg for a key where none is chosen.
func (c Config) Committer(getenv Getenv) string {
	return cmp.Or(getenv("GIT_COMMITTER_NAME"), c.Get("committer.name"), c.Get("user.name")) +
		" <" + cmp.Or(getenv("GIT_COMMITTER_EMAIL"), c.Get("committer.email"), c.Get("user.email"), getenv("EMAIL")) + ">"
}

// LiteralKey returns the public key that a value of user.signingkey spells out, or "" if it names a file.
func LiteralKey(value string) string {
	if key, isLiteral := strings.CutPrefix(value, "key::"); isLiteral || strings.HasPrefix(value, "ssh-") {
		return key
	}
	return ""
}

const (
	objectIDPattern = `(?:[0-9a-f]{40}|[0-9a-f]{64})\n`
	identityPattern = `[^<>\n]*<[^<>\n]*> -?\d+ [+-]\d{4}\n`
)

// signable matches the head of a commit or a tag.
var signable = text.LazyRegexp(`\A(?:` +
	`tree ` + objectIDPattern + `(?:parent ` + objectIDPattern + `)*author ` + identityPattern + `committer ` + identityPattern + `|` +
	`object ` + objectIDPattern + `type (?:commit|tree|blob|tag)\ntag [^\n]+\ntagger ` + identityPattern +
	`)(?:[a-z0-9-]* [^\n]*\n)*\n`)

// IsSignable reports whether content is a commit or a tag, as git hands one to a signer.
func IsSignable(content []byte) bool {
	return !slices.Contains(content, 0) && signable().Match(content)
}
