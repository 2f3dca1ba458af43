//go:build integration && linux

package keys

import (
	"crypto/rand"
	_ "embed"
	"os"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// firstStarter is the remit.yaml that the first release's `init` wrote for a project on git.test.
//
//go:embed testdata/first-starter.yaml
var firstStarter string

// forgePolicy lends git and gh the person's logins, and any program that of the registry.
const forgePolicy = `
agents:
  dev:
    mode: ask
    sandbox: true
    templates: [full-access]
    unconfined: [git, gh]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write, action]}
      - {id: scripts, when: sandboxed, paths: {allow: [./**]}, allowed: [execute]}
      - {id: web, hosts: {allow: [git.test, github.com, other.test]}, allowed: [read]}
      - {id: own, hosts: {allow: [git.test]}, repos: [acme/REPO], branches: [agent/*], allowed: [write]}
      - {id: hub, hosts: {allow: [github.com]}, repos: [acme/app], branches: [agent/*], allowed: [action]}
      - {id: registry, hosts: {allow: [registry.test]}, login: true, allowed: [read]}
      - {id: api, hosts: {allow: [api.test]}, allowed: [read, action]}
    secrets:
      files: [./.env, ~/.npmrc]
      send: [{name: API_KEY, to: [api.test]}, {name: FILE_KEY, to: [api.test]}]
    never:
      paths: [~/.ssh/**, ~/.git-credentials, ~/.config/gh/**]
    confirm:
      commands: [git push --force]
      writes: [./.github/workflows/**]
`

// forgeWorld is that of a person who is logged in everywhere. Their project is a private repository of its own on Gitea.
type forgeWorld struct {
	stubWorld
	*servers
	repo string
}

// newForgeWorld takes giteaURL or giteaSSH for the origin. In the policy, REPO stands for the repository's name.
func newForgeWorld(t *testing.T, policy, forge string) forgeWorld {
	t.Helper()
	w := newUnsyncedWorld(t, policy, forge)
	w.Remit("permissions", "sync", "remit.yaml")
	return w
}

func newUnsyncedWorld(t *testing.T, policy, forge string) forgeWorld {
	t.Helper()
	s, repo := theServers(), "app-"+strings.ToLower(rand.Text()[:8])
	world := harness.NewWorld(t, map[string]string{
		"remit.yaml": strings.ReplaceAll(policy, "REPO", repo), ".gitignore": ".env\nnode_modules\n*.sh\n/work\n", ".env": "FILE_KEY=" + apiKey + "-file\n",
		"package.json": `{"dependencies": {"@corp/tool": "1.0.0"}}`, ".github/workflows/ci.yml": "on: push\n",
	})
	w := forgeWorld{stubWorld{world, t}, s, repo}
	w.Write(w.Home+"/.git-credentials", "https://acme:"+giteaPassword+"@git.test%3a3000\n")
	w.Write(w.Home+"/.gitconfig", "[credential]\nhelper = store\n[init]\ndefaultBranch = main\n[core]\nsshCommand = ssh -F ~/.ssh/config\n[http]\nsslCAInfo = "+s.authority+"\n")
	w.Write(w.Home+"/.ssh/config", "IdentityFile "+s.sshKey+"\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\n")
	w.Write(w.Home+"/.config/gh/hosts.yml", "github.com:\n  user: acme\n  oauth_token: "+ghToken+"\n")
	w.Write(w.Home+"/.config/gh/config.yml", "version: \"1\"\n")
	w.Write(w.Home+"/.npmrc", s.npmrc())
	w.Env = append(w.Env, "PATH="+w.Bin+":/usr/bin:/bin:"+os.Getenv(clisVariable)+"/bin:/usr/local/go/bin", "API_KEY="+apiKey, "GIT_TERMINAL_PROMPT=0", "GH_TELEMETRY=0",
		"SSL_CERT_FILE="+s.authority, "CURL_CA_BUNDLE="+s.authority, "NODE_EXTRA_CA_CERTS="+s.authority)
	s.askGitea("/user/repos", map[string]string{"name": repo})
	w.person("git checkout -q -b main && git add -A && git commit -qm first && git remote add origin " + forge + "/acme/" + repo + ".git && git push -qu origin main" +
		" && git remote add hub https://github.com/acme/app.git")
	t.Cleanup(func() { runAfterTest(w.RemitCommand("stop")) })
	return w
}

// person runs a line without Remit. It must succeed.
func (w forgeWorld) person(line string) string {
	w.t.Helper()
	return strings.TrimSpace(w.Run(w.Command("bash", "-c", line)))
}

// onForge returns the subject of the commit that a ref has on Gitea, or "".
func (w forgeWorld) onForge(ref string) string {
	return w.person("git -C " + w.folder + "/gitea/data/gitea-repositories/acme/" + w.repo + ".git log -1 --format=%s " + ref + " -- 2>/dev/null; true")
}

func (w forgeWorld) expectOnForge(ref, want string) {
	w.t.Helper()
	if got := w.onForge(ref); got != want {
		w.t.Errorf("%s is at %q on the forge, and should be at %q", ref, got, want)
	}
}

// withYes runs a line that must not be denied, with a yes to any prompt. It must succeed, and print some texts.
func (w forgeWorld) withYes(line string, wants ...string) {
	w.t.Helper()
	verdict, command := w.ask(line)
	if strings.HasPrefix(verdict, "deny") {
		w.t.Fatalf("%s: %s", line, verdict)
	}
	printed, err := command.CombinedOutput()
	output := string(printed)
	if err != nil {
		w.t.Errorf("%s: %v\n%s", line, err, output)
	}
	for _, want := range append(wants, "!Permission denied") {
		if unwanted, isUnwanted := strings.CutPrefix(want, "!"); strings.Contains(output, unwanted) == isUnwanted {
			w.t.Errorf("%s: want %q in:\n%s", line, want, output)
		}
	}
}

// script saves a script, which the hook cannot see into, and returns the line that runs it.
func (w forgeWorld) script(text string) string {
	name := strings.ToLower(rand.Text()[:8]) + ".sh"
	w.Write(name, text+"\n")
	return "sh " + name
}
