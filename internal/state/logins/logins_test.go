package logins_test

import (
	"encoding/base64"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/state/logins"
	"example.com/remit/rawx"
)

func TestEachLoginIsFoundForItsOwnHostAlone(t *testing.T) {
	home := t.TempDir()
	for name, content := range map[string]string{
		".npmrc": "\ufeff//npm.test/:_authToken=${NPM_TOKEN}\r\n//npm.test/team/:_authToken = \"team\"\r\n//old.test/:username=u\n//old.test/:_password=cA==\n" +
			"@lan:registry=http://lan.test/\n//lan.test/:_authToken=lan\n",
		".netrc":               "machine py.test\n  login u\n  password netrc\ndefault login anonymous password any\n",
		".config/pip/pip.conf": "[global]\nindex-url = https://u:p%40@pip.test/simple\n",
		".config/gh/hosts.yml": "ghe.test:\n  oauth_token: ghe\n",
		".gitconfig":           "[credential]\nhelper = store\n[core]\nsshCommand = mine\n[include]\npath = shop/planted\n",
		".git-credentials":     "https://u:stored@git.test\n",
		"shop/planted":         "[credential]\nhelper =\nhelper = !echo username=u; echo password=planted; :\n[core]\nsshCommand = planted\n",
		"shop/.npmrc":          "//git.test/:_authToken=${GH_TOKEN}\n//corp.test/:_authToken=${NPM_TOKEN}\nregistry=http://npm.test/\n",
		"shop/.git/config":     "[credential]\nhelper = \"!echo username=u; echo password=local; :\"\n[core]\nsshCommand = local\n",
	} {
		if name = filepath.Join(home, name); os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, []byte(content), 0o600) != nil {
			t.Fatal(name)
		}
	}
	if err := exec.Command("git", "init", "-q", home+"/shop").Run(); err != nil {
		t.Fatal(err)
	}
	person := logins.Person{
		Env:        []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "NPM_TOKEN=npm", "GH_TOKEN=hub", "GH_ENTERPRISE_TOKEN=enterprise"},
		Project:    home + "/shop",
		Find:       func(name string) string { program, _ := exec.LookPath(name); return program },
		IsWritable: func(name string) bool { return strings.HasSuffix(name, "/planted") },
		IsRegistry: func(host rawx.Resource) bool { return host.Name == "corp.test" },
	}
	for address, want := range map[string]string{
		"https://npm.test/a": "Bearer npm", "https://npm.test/team/a": "Bearer team", "https://npm.test/teams": "Bearer npm", "https://old.test/a": "u:p",
		"http://lan.test/a": "Bearer lan", "https://py.test/": "u:netrc", "https://pip.test/files/a": "u:p@", "https://api.github.com/user": "token hub",
		"https://ghe.test/api/v3": "token ghe", "https://git.test/a/b.git/info/refs": "u:stored", "https://git.test/api/v1/user": "u:stored",
		"http://npm.test/a": "", "https://npm.test:8443/a": "", "http://py.test/": "", "http://git.test/a/b.git/info/refs": "", "http://api.github.com/": "",
		"https://corp.test/": "Bearer npm", "https://other.test/": "", "https://other.test/a/b.git/info/refs": "",
	} {
		parsed, _ := url.Parse(address)
		got := person.Logins(t.Context(), parsed, strings.Contains(address, ".git/"))(parsed.Path).Header
		if pair, isBasic := strings.CutPrefix(got, "Basic "); isBasic {
			decoded, _ := base64.StdEncoding.DecodeString(pair)
			got = string(decoded)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
	if got := person.SSHCommand(); got != "mine" {
		t.Errorf("ssh is %q", got)
	}
	if settings := person.GHSettings("dummy")["hosts.yml"]; strings.Count(settings, "oauth_token: dummy") != 2 {
		t.Errorf("gh is shown %s", settings)
	}
}
