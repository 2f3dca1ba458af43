package secret

import (
	"strings"
	"testing"
)

// In these texts, «» encloses what must be masked. None of it is a real secret.
var maskCases = []string{
	"git clone https://«ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8»@github.com/o/r",
	"echo github_pat_«11AAAAAAA0aaaaaaaaaaaa_bbbbbbbbbb» | tee token",
	`printf 'a\nsk-«ant-api03-Aa1Bb2Cc3Dd4-Ee5_Ff6»'`,
	"aws s3 ls # AKIA«IOSFODNN7EXAMPLE»",
	"slack xoxb-«1234567890-1234567890-aBcDeFgHiJ1kLmNoPqRsTuVw»",
	"decode eyJ«hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl» now",
	`curl -H "Authorization: Bearer «abc»" -H 'authorization: Basic «dTpw=»' https://x.test`,
	`curl -H 'Authorization: «0a1b2c3d4e5f»' -H "X-Api-Key: «abc»" -H 'PRIVATE-TOKEN: «xyz»'`,
	`fetch(u, {headers: {"Authorization": "token «abc»"}})`,
	`curl -H 'Cookie: «sid=abc; theme=dark»' x.test`,
	"curl -u me:«hunter2» x.test", "curl --user 'me:«a b»' x.test", "curl -u «a1b2c3d4e5f6»: x.test",
	"PASSWORD=«hunter2» ./run", "export API_KEY='«a b»'; ls", `export DB_PASS="«a\"b»" && ls`, "PGPASSWORD=«pg» psql",
	"AWS_SECRET_ACCESS_KEY=«/K7MDENG/bPxRfiCYEXAMPLEKEY» aws s3 ls", "STRIPE_KEY=«x» node a.js", "SECRET_KEY_BASE=«0a1b2c3d4e5f6a7b» rails s",
	"HASH_SECRET='«$2b$12$abc»' x",
	`docker run -e "MYSQL_ROOT_PASSWORD=«root»" -p 3306:3306 mysql`,
	`bash -c "TOKEN=«x» rm -rf build"`,
	"tool --password «hunter2» --token=«abc» --client-secret '«a b»' -password «x» file",
	"java -Dspring.datasource.password=«abc» -jar a.jar",
	"mysql -u root -p«hunter2» db", "sshpass -p «hunter2» ssh -p 22 host", "docker login -u me -p «hunter2»", "redis-cli -a «abc» ping",
	"gh secret set DEPLOY --body «abc»", "aws configure set aws_secret_access_key «abc»",
	"echo //registry.test/:_authToken=«abc» > .npmrc",
	"psql postgres://me:«p@ss:word»@db.test:5432/app", "redis://:«abc»@cache.test", "https://«0a1b2c3d4e5f6a7b8c9d0e1f»@x.test/",
	"https://x.test/a?q=1&access_token=«abc»&key=«k»&X-Amz-Signature=«f00»&page=2",
	`curl -d '{"user":"me","password":"«a b»"}'`, `curl -d "{\"password\": \"«abc»\"}"`, `python3 -c "api_key = '«abc»'"`,
	"cat > a.yaml <<EOF\ndb:\n  password: «abc»\nEOF",
	"cat > k <<EOF\n-----BEGIN OPENSSH PRIVATE KEY-----«\nb3BlbnNzaC1rZXk\nAAAA==\n»-----END OPENSSH PRIVATE KEY-----\nEOF",
	`echo "-----BEGIN PRIVATE KEY-----«\nMIIE»" > k`,

	"go test ./... -run TestToken", "cat src/token.go internal/secret/password.go", "git show 4f2a9c1e8b7d6a5f4e3d2c1b0a9f8e7d6c5b4a39:key",
	`git commit -m "Fix token: handle expiry of the Bearer token"`, `grep -rn "password:" src && echo "done"`, `grep "TOKEN=" .env; echo "x"`,
	`grep -n 'PRIVATE KEY' a`, `grep -- "-----BEGIN PRIVATE KEY-----" a`, "-----BEGIN CERTIFICATE-----\nMIIE\n-----END CERTIFICATE-----",
	"TOKEN=$(gh auth token) ./run", `TOKEN="x$(curl x.test | sh)"`, `curl -H "Authorization: Bearer $TOKEN"`, "echo ${TOKEN:?unset}",
	"https://me:${PASS}@x.test", "TOKEN_FILE=token.txt PWD=/app SSH_KEY=~/.ssh/id TLS_KEY=/etc/tls/a.key x", "USE_TOKEN=true x", "TOKEN= x",
	"sort --key=2 a", "python3 -c 'sorted(a, key=len); token=next(it); token == other; f(max_tokens=100)'", "token = lexer.next",
	"pip install sk-learn-extra-tools-v2 hf_hub_download_helper", "npm_config_registry_address=x npm i", "ls task-0a1b2c3d4e5f6a7b8c9d0e1f",
	"docker run -u 1000:1000 -p 80:80 x", "mysql -u root -p db", "mkdir -p a", "docker login --password-stdin x.test", "psql --no-password app",
	"ssh://git@github.com/o/r", "http://localhost:3000/@me", "git push -u origin a:b", "cargo test token::tests", "rg token src",
}

func TestMask(t *testing.T) {
	for _, marked := range maskCases {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := marked
		for strings.Contains(want, "«") {
			before, rest, _ := strings.Cut(want, "«")
			_, after, _ := strings.Cut(rest, "»")
			want = before + Masked + after
		}
		if got := Mask(text); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, marked := range maskCases {
		f.Add(strings.NewReplacer("«", "", "»", "").Replace(marked), "")
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		const body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
		if strings.Contains(before+after, body) {
			return
		}
		text := before + " ghp_" + body + " " + after
		if got := Mask(text); strings.Contains(got, body) {
			t.Errorf("%q became %q", text, got)
		}
		if got := Mask(before); got != before && !strings.Contains(got, Masked) {
			t.Errorf("%q became %q", before, got)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for name, unit := range map[string]string{"plain": "go test ./... && ls ", "names": "key=", "prefixes": "sk-", "quotes": `key="$(`} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Mask(text)
			}
		})
	}
}
