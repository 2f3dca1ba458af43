package audit

import (
	"reflect"
	"strings"
	"testing"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// In these texts, «» encloses what must be masked. None of it is a real secret.
var maskCases = []string{
	"git clone https://«ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8»@github.com/o/r",
	"echo github_pat_«11AAAAAAA0aaaaaaaaaaaa_bbbbbbbbbb» | gh auth login --with-token",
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
			want = before + masked + after
		}
		if got := Mask(text); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestSecretsAreMaskedThroughoutAnEntry(t *testing.T) {
	const token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	file := func(name string) rawx.Resource { return rawx.Resource{Kind: rawx.Path, Name: name} }
	build := func() *Entry {
		entry := sample("KEY=ledger tool --password hunter2 --token zq9 ledger " + token)
		entry.Needs = []policy.Need{
			{Command: &policy.Command{Program: "tool", Operands: []string{"hunter2", "zq9", token}}, Word: "hunter2", Note: "of hunter2"},
			{Resource: file("/app/hunter2"), Suspected: true},
			{Resource: file("/app/zq9"), Suspected: true},
			{Resource: file("/app/ledger"), Capabilities: rawx.Read},
			{Resource: file("/app"), Tree: &policy.Tree{Found: []rawx.Resource{file("/app/" + token)}}},
		}
		entry.Objections = []policy.Objection{{Denied: "path:/app/hunter2", Message: token, Reason: "hunter2", Fix: "add " + token}}
		return entry
	}
	log, entry := openSmall(t, t.TempDir()), build()
	must(t, log.Append(entry))

	line := string(collect(t, log.Forward(0, Filter{}))[0].Line)
	if strings.Contains(line, "hunter2") || strings.Contains(line, "zq9") || strings.Contains(line, token) || !strings.Contains(line, "/app/ledger") {
		t.Errorf("logged %s", line)
	}
	if want := build(); entry.Input != want.Input || !reflect.DeepEqual(entry.Needs, want.Needs) || !reflect.DeepEqual(entry.Decision, want.Decision) {
		t.Errorf("the caller's entry became %+v", entry)
	}
}

func TestASecretThatANeedCutsShortIsMasked(t *testing.T) {
	entry := sample("mysql --password 'correct horse battery staple and then some more'")
	entry.Needs = []policy.Need{{
		Command: &policy.Command{Program: "mysql", Operands: []string{"correct horse battery staple and then so…", "incorrect size…"}},
		Note:    "in 'correct horse…, as in correct ho…",
	}}
	need := entry.AsLogged().Needs[0]
	got := strings.Join(append(need.Command.Operands, need.Note), "|")
	if want := "[masked]…|incorrect size…|in '[masked]…, as in [masked]…"; got != want {
		t.Errorf("logged %s, want %s", got, want)
	}
}

// fillTexts puts text in every plain string below a value, to a depth. One of a named type is Remit's own word.
func fillTexts(value reflect.Value, text string, depth int) {
	switch kind := value.Kind(); {
	case depth == 0 || !value.CanSet():
	case value.Type() == reflect.TypeFor[string]():
		value.SetString(text)
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			fillTexts(field, text, depth)
		}
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fillTexts(value.Elem(), text, depth)
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fillTexts(value.Index(0), text, depth-1)
	}
}

func TestNoFieldEscapesMasking(t *testing.T) {
	const token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	var entry Entry
	fillTexts(reflect.ValueOf(&entry).Elem(), token, 4)
	// These are ids, which no call chooses.
	entry.Approval, entry.Grants = "", nil
	if body, err := encodeBody(*entry.AsLogged()); err != nil || strings.Contains(string(body), token) {
		t.Errorf("logged %s, %v", body, err)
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
		if got := Mask(before); got != before && !strings.Contains(got, masked) {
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
