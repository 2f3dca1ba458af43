package secret

import (
	"strings"
	"testing"
)

// In each text, «» marks what is to be masked.
func TestMaskFindsWhatOnlyACommandsShapeMarks(t *testing.T) {
	for _, marked := range []string{
		`echo «hunter2» | docker login -u me --password-stdin`, `printf '%s' "«a b»" | helm registry login --password-stdin h`, `echo -n '«x»'|gh auth login --with-token`,
		`docker login --password-stdin <<< «hunter2»`, `echo «me:pw» | sudo chpasswd`, `echo «pw» | sudo -S ls`,
		`echo "$TOKEN" | docker login --password-stdin`, `echo hello | cat; docker login --password-stdin < f`, `cat <<< hello`, `echo`, `echo 'a`,
		`psql -c "ALTER USER app WITH PASSWORD '«hunter2»'"`, `mysql -e "create user a identified by '«pw»'"`, `psql -c 'CREATE ROLE a PASSWORD '\''«pw»'\'''`,
		`grep password 'src/a.go'`, `sort by 'name'`,
		`curl https://hooks.slack.com/services/T0123ABCD/B0456EFGH/«Zq83LmX0vB7nR2tY5wKd» -d x`, `curl "https://discord.com/api/webhooks/123456789012345678/«Zq83LmX0-vB7nR2tY5wKd»"`,
		`curl https://docs.example.com/webhooks/getting-started`, `curl https://api.github.com/repos/a/b/hooks/12345678/deliveries/9a8b7c6d`,
		`npm config set //registry.example.com/:_authToken «hunter2»`, `npm config set //registry.example.com/:_authToken=«hunter2»`,
		`sqlcmd -S db -U sa -P «hunter2» -Q x`, `sqlcmd -P«hunter2»`, `keytool -storepass «hunter2» -list`, `openssl pkcs12 -passin pass:«hunter2»`, `cp -P a b`,
	} {
		text, want := strings.NewReplacer("«", "", "»", "").Replace(marked), marked
		if before, rest, hasSecret := strings.Cut(marked, "«"); hasSecret {
			_, after, _ := strings.Cut(rest, "»")
			want = before + Masked + after
		}
		if got := Mask(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
