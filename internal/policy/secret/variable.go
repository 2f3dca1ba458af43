package secret

import (
	"slices"
	"strings"
)

// IsVariable reports whether a variable holds a credential, by its name or by its value.
func IsVariable(name, value string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
	isTelling := func(word string) bool {
		return slices.Contains([]string{"KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "JWT", "BEARER", "WEBHOOK", "PW"}, word) ||
			slices.ContainsFunc(
				[]string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY", "ACCESSKEY", "PRIVATEKEY"},
				func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	isByName := slices.ContainsFunc(words, isTelling) || strings.HasSuffix(name, "_PWD")
	return isByName && !strings.HasPrefix(name, "GIT_CONFIG_KEY_") || Mask(value) != value
}
