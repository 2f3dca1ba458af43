//go:build integration && linux

package standins

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

var bash = harness.ClaudeCode.Shell

// play returns what the model was told of each command, and whether a credential was in any request to it.
func (w world) play(commands []string, flags ...string) (results []harness.Result, isLeaked bool) {
	w.t.Helper()
	steps := make([]harness.Step, len(commands))
	for i, command := range commands {
		steps[i] = bash(command)
	}
	session := w.Record(harness.ClaudeCode, steps, flags...)
	return session.Results, strings.Contains(strings.Join(session.Sent, "\n"), key)
}

func TestAViteAppIsBuiltAndTested(t *testing.T) {
	w := newWorld(t, map[string]string{
		"package.json": `{"private": true, "type": "module", "scripts": {"build": "vite build", "test": "vitest run"}}`,
		".gitignore":   "node_modules\ndist\n.env\n",
		".env":         "VITE_API_URL=https://api.example.com/v1\nVITE_MAPS_KEY=maps" + key + "\nPORT=4817\n",
		"index.html":   `<script type="module" src="/main.js"></script>`,
		"main.js":      "document.title = import.meta.env.VITE_MAPS_KEY\n",
		"main.test.js": `import { expect, test } from "vitest"
test("settings", () => {
  console.log(import.meta.env.VITE_MAPS_KEY)
  expect(new URL(import.meta.env.VITE_API_URL).protocol).toBe("https:")
})`,
	}, "git add -A; git commit -qm app")
	if errViteModules != nil {
		t.Fatal("run these tests with scripts/integration: ", errViteModules)
	}
	if err := os.CopyFS(w.Path("node_modules"), viteModules.FS()); err != nil {
		t.Fatal(err)
	}
	commands := []string{"npx vite build", "npx vitest run", "npm run build && npm test", "cat dist/assets/*.js", "git status --short; echo clean"}
	check := func(results []harness.Result, wants ...string) {
		for i, result := range results {
			if result.Failed || !strings.Contains(result.Text, wants[i]) {
				t.Errorf("%s: the model was told %q, want %q", commands[i], result.Text, wants[i])
			}
		}
	}
	// The client is headless, so a prompt would be a failure.
	results, isLeaked := w.play(commands)
	if check(results, "secrets.reveal", "1 passed", "built in", "remit-stand-in", "clean"); isLeaked {
		t.Error("a credential reached the model")
	}
	if strings.Contains(results[1].Text, "secrets.reveal") {
		t.Error("the note came twice")
	}
	if log := w.Remit("audit", "list", "--verdict", "deny"); !strings.Contains(log, "stand-in") || !strings.Contains(log, ".env") {
		t.Errorf("the log lacks the stand-in:\n%s", log)
	}

	w.Remit("uninstall", harness.ClaudeCode.Name)
	results, _ = w.play(commands, "--permission-mode", "bypassPermissions")
	check(results, "built in", key, "1 passed", key, "clean")
}

func TestAnAppGetsStandInsUntilAKeyIsRevealed(t *testing.T) {
	const url = "postgres://app:" + key + "@localhost:5799/shop"
	app := map[string]string{
		"package.json": `{"scripts": {"start": "node app.js"}}`,
		"app.js": `const fs = require("fs"), env = {...process.env}
for (const line of fs.existsSync(".env") ? fs.readFileSync(".env", "utf8").split("\n") : []) env[line.split("=")[0]] ??= line.split("=")[1]
if (!env.DATABASE_URL) throw "missing"
const url = new URL(env.DATABASE_URL)
console.log("started with", url.protocol, url.password.length == 16 ? "the password" : "a dummy")
process.exit(url.password.length == 16 ? 0 : 1)`,
	}
	for name, give := range map[string]func(*world){
		"in a file": func(w *world) { w.Write(".env", "DATABASE_URL="+url+"\n") },
		"exported":  func(w *world) { w.Env = append(w.Env, "DATABASE_URL="+url) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, app, "")
			give(&w)
			w.expect("npm start", 1, "started with postgres: a dummy", "secrets.reveal")
			w.person(`echo '    secrets: {reveal: [DATABASE_URL]}' >>remit.yaml; remit permissions sync`)
			w.expect("npm start", 0, "the password")
		})
	}
}

func TestCreatingASecretFileCanBeApproved(t *testing.T) {
	w := newWorld(t, map[string]string{".env.example": "API_KEY=\n"}, "")
	w.person(`sed -i 's/mode: ask/mode: enforce/' remit.yaml; remit permissions sync`)
	const create = "cp .env.example .env.local"
	results, _ := w.play([]string{create})
	approve := regexp.MustCompile(`approve \S+ --once`).FindString(results[0].Text)
	if approve == "" || w.Read(".env.local") != "" {
		t.Fatalf("the model was told %q", results[0].Text)
	}
	w.Remit(strings.Fields(approve)...)
	results, _ = w.play([]string{create, create})
	if w.equal(".env.local", w.Read(".env.local"), "API_KEY=\n"); results[0].Failed || !results[1].Failed {
		t.Errorf("the model was told %+v", results)
	}
}

func TestBrokerHidesLaterSecretsFromAServer(t *testing.T) {
	w := newWorld(t, map[string]string{".env": "A=first" + key + "\n"}, "")
	w.expect("python3 -m http.server 5791 >/dev/null 2>&1 & until curl -s --noproxy '*' localhost:5791 >/dev/null; do sleep 0.05; done", 0)
	w.person("echo B=renamed" + key + " >new; mv new .env; echo C=added" + key + " >.env.local")
	const fetch = "curl -s --noproxy '*' localhost:5791/.env localhost:5791/.env.local"
	w.expect(fetch, 0, "B=remit-stand-in", "C=remit-stand-in")
	w.person("echo D=appended" + key + " >>.env")
	w.expect(fetch, 0, "B=remit-stand-in", "D=remit-stand-in")
}
