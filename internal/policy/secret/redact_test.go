package secret

import (
	"strings"
	"testing"
)

// redactionOf takes a text with its credential between "«" and "»", and returns it as it is and as it should be shown.
func redactionOf(sample string) (text, want string) {
	before, rest, found := strings.Cut(sample, "«")
	if !found {
		return sample, sample
	}
	credential, after, _ := strings.Cut(rest, "»")
	return before + credential + after, before + standInWord + after
}

func TestRedactSettings(t *testing.T) {
	for name, samples := range map[string][]string{
		".gitconfig":  {"\tsmtpPass = «sunshine»\r\n", "askpass = ksshaskpass", "helper = store", "token = /run/token"},
		".yarnrc":     {`"//example.com/:_authToken" "«sunshine»"`, `registry "https://example.com/npm"`},
		".condarc":    {"- https://example.com/t/«ab-0d5f1c2e-77aa»/main", "- https://example.com/t/main"},
		"pip.conf":    {"index-url = https://example.com/«k9Xw2mQ7vB4nZ5r8»/simple", "index-url = https://me:«sunshine»@example.com/"},
		"init.gradle": {"password '«sun shine»'", "password mavenPassword", `password = findProperty("a")`},
		"config.toml": {`DB_PW = "«sunshine»" # local`, `password = "${PASSWORD}"`, "use_token = true"},
		"redis.conf":  {"requirepass «sunshine»", "password requisite pam_deny.so", "token 4640/tcp", "# password sunshine", "=", `pw "`},
	} {
		for _, sample := range samples {
			if text, want := redactionOf(sample); RedactSettings(name, text) != want {
				t.Errorf("%s: got %q, want %q", name, RedactSettings(name, text), want)
			}
		}
	}
}

func TestRedactCode(t *testing.T) {
	for _, sample := range []string{
		`curl -H "Authorization: Bearer «k9Xw2mQ7vB4nZ5r8»"`, "psql postgres://app:«sunshine»@db/app", "export PGPASSWORD=«sunshine»", `DB_PASSWORD = "«sunshine»"`,
		`local token="$1"`, "login(token=token, password=args.password)", `f"https://{user}:{password}@host"`, `CONFIG_KEY="theme"`,
		"PASSWORD = DEFAULT", `if "-----BEGIN PRIVATE KEY----- " in text:`, `export DB_PASSWORD="$(pass db)"`,
	} {
		if text, want := redactionOf(sample); RedactCode(text) != want {
			t.Errorf("got %q, want %q", RedactCode(text), want)
		}
	}
}

func TestNoPartOfAPasswordPassesForAKey(t *testing.T) {
	for name, sample := range map[string]string{
		".vault_pass": "«q3Zr8mXw1Lk=»\n", "peer.key": "«q3Zr8mXw/Lk0Tn5/Vb7YcAd9=»\n", ".pgpass": "db:5432:app:me:«q3Zr8mXw1Lk=»\n",
		".git-credentials": "https://me:«q3Zr8mXw=1Lk»@example.com\n", "gradle.properties": "nexusPwd=«q3Zr8mXw1Lk»\n",
	} {
		text, _ := redactionOf(sample)
		for _, shown := range []string{StandIn(name, text, revealsPort), NewMasker(InFile(name, text, revealsPort)).Mask(text)} {
			if strings.Contains(shown, "q3Zr8mXw") {
				t.Errorf("%s: got %q", name, shown)
			}
		}
	}
}
