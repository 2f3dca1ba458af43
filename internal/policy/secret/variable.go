package secret

import (
	"slices"
	"strings"
)

// IsVariable reports whether a variable holds a credential, by its name or by its value.
func IsVariable(name, value string) bool { return isTelling(name, value) || Mask(value) != value }

// isTelling reports whether the name of a variable or a key says that its value is a credential.
func isTelling(name, value string) bool {
	words := wordsOf(name)
	isTellingWord := func(word string) bool {
		switch word {
		case "KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "JWT", "BEARER", "WEBHOOK", "PW", "SK", "PSK", "SALT", "PEPPER", "CREDS", "MNEMONIC":
			return true
		}
		return slices.ContainsFunc(tellingEndings[:], func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	// A password manager keeps its unlocked vault's key in one such, and a desktop only its own name.
	isSession := len(words) > 0 && words[len(words)-1] == "SESSION" && len(value) >= 20 && !isReference(value) && !strings.ContainsAny(value, " :")
	return slices.ContainsFunc(words, isTellingWord) && !strings.HasPrefix(name, "GIT_CONFIG_KEY_") ||
		isSession || strings.HasPrefix(name, "OP_SESSION_") || len(words) > 1 && words[len(words)-1] == "PWD"
}

var tellingEndings = [...]string{
	"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "AUTHORIZATION",
	"APIKEY", "ACCESSKEY", "PRIVATEKEY", "SECRETKEY", "ACCOUNTKEY", "MASTERKEY", "SIGNINGKEY", "ENCRYPTIONKEY", "SSHPASS",
	"STOREPASS", "KEYPASS", "DBPASS", "SMTPPASS",
}

// wordsOf returns the runs of letters in a name, in upper case.
func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
}
