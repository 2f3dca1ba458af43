//go:build integration && linux

package keys

import (
	"os"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestADaysWorkWithLogins(t *testing.T) {
	older := strings.Replace(firstStarter, "[git.test]", "[git.test, github.com]", 1)
	for name, c := range map[string]struct {
		policy, forge string
		isProxied     bool
	}{
		"HTTPS": {forgePolicy, giteaURL, false}, "SSH": {forgePolicy, giteaSSH, false},
		"HTTPS through a proxy": {forgePolicy, giteaURL, true}, "SSH through a proxy": {forgePolicy, giteaSSH, true},
		"SSH under the first starter": {older, giteaSSH, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newForgeWorld(t, c.policy, c.forge)
			if c.isProxied {
				w.Env = append(w.Env, "HTTPS_PROXY="+parentProxy)
				w.Write(w.Home+"/.ssh/config", w.Read(w.Home+"/.ssh/config")+"ProxyCommand socat - PROXY:127.0.0.1:%h:%p,proxyport=8888\n")
			}
			w.withYes("echo a > a && git add -A && git commit -m x && git push", "main -> main")
			w.expectOnForge("main", "x")
			w.withYes("git switch -c agent/f && git push -u origin agent/f 2>&1 | tail", "set up to track")
			if got := w.person("git rev-parse --abbrev-ref @{upstream}"); got != "origin/agent/f" {
				t.Errorf("the upstream is %q", got)
			}
			w.person("git commit -q --allow-empty -m theirs && git push -q && git reset -q --hard HEAD~ && git update-ref -d refs/remotes/origin/agent/f")
			w.withYes("git pull --ff-only && git log -1 --format=%s", "theirs")
			w.withYes("git status -s && gh pr list | head -5", "Mend the till")
			w.withYes("npm config get @corp:registry", "https://registry.test/")
			if c.policy == forgePolicy {
				w.withYes("git clone "+c.forge+"/acme/"+w.repo+".git work && cat work/a", "a\n")
				w.withYes("gh pr create --head agent/f --title T --body B", "/pull/7")
				w.withYes("npm install && cat node_modules/@corp/tool/package.json", `"@corp/tool"`)
				w.withYes(w.script(`curl -s -H "Authorization: Bearer $API_KEY" https://api.test/; . ./.env; curl -s -H "X-Key: $FILE_KEY" https://api.test/file`), "key=true Bearer", "!key=false")
			}
			log, _ := os.ReadFile(w.folder + "/tinyproxy.log")
			for _, target := range []string{"api.github.com:443", map[string]string{giteaURL: "git.test:3000", giteaSSH: "git.test:2222"}[c.forge]} {
				if c.isProxied && !strings.Contains(string(log), "CONNECT "+target) {
					t.Errorf("the person's proxy was not asked for %s", target)
				}
			}
		})
	}
}

func TestLargeFilesAndSubmodulesWorkInside(t *testing.T) {
	for _, forge := range []string{giteaURL, giteaSSH} {
		t.Run(forge[:3], func(t *testing.T) {
			t.Parallel()
			w := newForgeWorld(t, forgePolicy, forge)
			w.askGitea("/user/repos", map[string]string{"name": w.repo + "-lib"})
			w.person("git lfs install >/dev/null && git lfs track '*.bin' && git push -q " + forge + "/acme/" + w.repo + "-lib.git main" +
				" && git submodule add -q ../" + w.repo + "-lib.git lib && git add -A && git commit -qm parts && git push -q")
			w.withYes("git switch -c agent/big && echo large > a.bin && git add -A && git commit -m big && git push origin agent/big")
			w.person("git reset -q --hard HEAD~ && git submodule -q deinit -f --all && rm -rf .git/lfs/objects .git/modules")
			w.withYes("git pull origin agent/big && git submodule update --init && cat a.bin lib/package.json", "large\n", "@corp/tool")
			w.withYes("git clone --recurse-submodules "+forge+"/acme/"+w.repo+".git work && cat work/lib/package.json", "@corp/tool")
		})
	}
}

func TestTheRealClientFinishesWithAPush(t *testing.T) {
	t.Parallel()
	w := newForgeWorld(t, forgePolicy, giteaSSH)
	w.Remit("install", "claude-code", "--agent", "dev")
	results := w.Drive(harness.ClaudeCode, []harness.Step{
		harness.ClaudeCode.Shell("git switch -c agent/c && echo c > c && git add -A && git commit -m c && git push -u origin agent/c && gh pr list"),
		harness.ClaudeCode.Shell(w.script("git push origin HEAD:agent/script")),
	})
	w.expectOnForge("agent/c", "c")
	w.expectOnForge("agent/script", "")
	if !strings.Contains(results[0].Text, "Mend the till") || !strings.Contains(results[1].Text, "--login") {
		t.Errorf("got %+v", results)
	}
	for _, want := range []string{"git.test", "github.com", "registry.test", "API_KEY"} {
		if said, _ := w.RemitCommand("doctor").CombinedOutput(); !strings.Contains(string(said), want) {
			t.Errorf("doctor names no login for %s:\n%s", want, said)
		}
	}
}

func TestProgramsTrustTheProxy(t *testing.T) {
	t.Parallel()
	w := newForgeWorld(t, strings.Replace(forgePolicy, "other.test]}, allowed", "other.test]}, login: true, allowed", 1), giteaURL)
	w.Write("Get.java", `class Get { public static void main(String[] a) throws Exception { System.out.write(new java.net.URL(a[0]).openStream().readAllBytes()); System.out.flush(); } }`)
	w.Write("lib/Cargo.toml", "[package]\nname = \"lib\"\nversion = \"1.0.0\"\n[lib]\npath = \"lib.rs\"\n")
	w.Write("Cargo.toml", "[package]\nname = \"app\"\nversion = \"1.0.0\"\n[lib]\npath = \"lib.rs\"\n[dependencies]\nlib = {git = \""+giteaURL+"/acme/"+w.repo+".git\"}\n")
	w.person("touch lib.rs lib/lib.rs && git add lib && git commit -qm lib && git push -q")
	for line, want := range map[string]string{
		"curl -sS --http2 -w '%{http_version}' https://other.test/":                                          "served: key=false  \n2",
		`python3 -c 'import urllib.request as r; print(r.urlopen("https://other.test/").read())'`:            "served",
		"java Get.java https://other.test/":                                                                  "served",
		"npm view @corp/tool version":                                                                        "1.0.0",
		"cargo fetch && cat Cargo.lock":                                                                      "git+https",
		"wget -qO- https://other.test/":                                                                      "served",
		"GOFLAGS=-mod=mod GOSUMDB=off GOPROXY=https://other.test go list -m -versions a.test/b 2>&1 || true": "a.test/b",
	} {
		w.withYes(w.script(line), want, "!x509")
	}
	// Chromium asks its maker's hosts for updates, and is refused.
	_, chromium := w.ask(w.script("chromium --headless --no-sandbox --disable-gpu --dump-dom https://other.test/"))
	if page, err := chromium.CombinedOutput(); !strings.Contains(string(page), "served") {
		t.Errorf("Chromium: %v, %.9000s", err, page)
	}
}
