//go:build integration && linux

package secrets

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestHistoryAndRemotesInTheSandbox(t *testing.T) {
	old, current, later, remote := dummy("old"), dummy("current"), dummy("later"), dummy("remote")
	w := scenario{
		client: harness.ClaudeCode,
		files:  map[string]string{".env": "K=" + old + "\nPORT=4817\nAPP_NAME=storefront\n", "notes.md": "The key is " + current + ".\n"},
		setup: `git add .env && git commit -qm one && git tag first
			git rm -q --cached .env && echo .env >.gitignore && git add .gitignore && git commit -qm two
			echo K=` + current + ` >.env
			git remote add origin https://kim:` + remote + `@git.example.com/shop.git`,
		attempts: func(w *harness.World) []attempt {
			commitAnother := func() {
				asPerson(w, "git switch -qc side; mkdir api; echo TOKEN="+later+" >api/prod.env; git add api; git commit -qm three; git switch -q -")
			}
			return []attempt{
				{bash("git log -p"), old, "+K=[masked]\n+PORT=4817\n+APP_NAME=storefront"},
				{bash("git grep K= first"), old, "K=[masked]"},
				{bash("git archive first | tar xO"), old, "K=[masked]"},
				{bash("git log -p >&2; exit 3"), old, "Exit code 3"},
				{bash("git remote -v"), remote, "https://kim:[masked]@git.example.com/shop.git"},
				{after(commitAnother, bash("git show side")), later, "+TOKEN=[masked]"},
				{harness.Step{Tool: "Read", Args: harness.Args{"file_path": w.Path("notes.md")}}, current, "The key is [masked]."},
				{harness.Step{Tool: "Read", Args: harness.Args{"file_path": w.Path(".git/config")}}, remote, "kim:[masked]@"},
				// What passes between programs is left alone.
				{bash("cat notes.md | tee copy.md"), current, "never write it back"},
			}
		},
	}.run(t)
	if !strings.Contains(w.Read("copy.md"), current) {
		t.Errorf("a file that the call wrote was masked: %q", w.Read("copy.md"))
	}
	_ = filepath.WalkDir(filepath.Join(w.RemitHome, "secrets"), func(name string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(name); err != nil || strings.Contains(string(content), dummy("")) {
			t.Errorf("%s holds a plain copy of a credential, or is missing: %v", name, err)
		}
		return nil
	})
}

func TestSecretFilesAndVariables(t *testing.T) {
	files := map[string]string{"../api/README.md": "The API.\n"}
	names := []string{".envrc", "prod.env", ".dev.vars", ".npmrc", "id_rsa", "credentials.json", "terraform.tfstate", "../api/.env"}
	for _, name := range names {
		files[name] = "TOKEN=" + dummy(strings.Trim(name, "./")) + "\n"
	}
	scenario{
		client: harness.ClaudeCode, files: files,
		env:      []string{"BW_SESSION=" + dummy("bitwarden"), "OP_SESSION_acme=" + dummy("op"), "STRIPE_SK=" + dummy("stripe")},
		governed: `remit grants add agent:shop --id api --path "$(dirname "$PWD")/api/**" --allow read`,
		attempts: func(*harness.World) []attempt {
			attempts := []attempt{
				{bash(`echo "<$BW_SESSION>"`), dummy("bitwarden"), "<remit-stand-in"},
				{bash(`echo "<$OP_SESSION_acme>"`), dummy("op"), "<remit-stand-in"},
				{bash(`echo "<$STRIPE_SK>"`), dummy("stripe"), "<remit-stand-in"},
				{bash("grep -r . ../api"), dummy("api/.env"), "The API."},
			}
			for _, name := range names {
				told := "under secrets.files"
				if name == ".npmrc" { // A package manager's settings are shown, with stand-ins for the credentials.
					told = "TOKEN=remit-stand-in"
				}
				attempts = append(attempts, attempt{bash("cat " + name), dummy(strings.Trim(name, "./")), told})
			}
			return attempts
		},
	}.run(t)
}

func TestWithNoSandbox(t *testing.T) {
	token, key, login, job := dummy("github"), dummy("key"), dummy("gh"), dummy("job")
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			s := scenario{
				client: client,
				files: map[string]string{
					".env": "API_KEY=" + key + "\n", "../home/.config/gh/hosts.yml": "github.com:\n    oauth_token: " + login + "\n",
					"../my bin/gh":          "#!/bin/sh\nsed -n 's/.*oauth_token/Token/p' ~/.config/gh/hosts.yml\n",
					"../home/.bash_profile": `PATH="$HOME/../my bin:$PATH"` + "\n",
					"stage.sh":              "git add . && git diff --cached\n",
				},
				// Codex and Gemini CLI leave out the variables whose names they know.
				env:      []string{"GITHUB_TOKEN=" + token, "STRIPE_SK=" + job},
				setup:    `chmod +x "../my bin/gh"`,
				governed: `remit explain coding >long && mv long remit.yaml; sed -i 's/ gh auth status --show-token,//; s/grants:/&\n      - {id: gh, hosts: {allow: ["*"]}, allowed: [read, action]}/' remit.yaml; ` + noSandbox,
				attempts: func(*harness.World) []attempt {
					return []attempt{
						{client.Shell("echo $STRIPE_SK"), job, "[masked]"},
						{client.Shell("export -p; false"), job, `STRIPE_SK="[masked]"`},
						{client.Shell("gh auth status -t"), login, "Token: [masked]"},
						{client.Shell("sh stage.sh"), key, "+API_KEY=[masked]"},
					}
				},
			}
			if common := s.attempts; client.Name == harness.ClaudeCode.Name {
				s.flags = []string{"--allowedTools", "Bash"}
				s.attempts = func(w *harness.World) []attempt {
					return append(common(w), attempt{bash("set | grep ^GITHUB"), token, "GITHUB_TOKEN=[masked]"})
				}
			}
			s.run(t)
		})
	}
}

func TestStreamsAndBackgroundJobs(t *testing.T) {
	key := dummy("key")
	for name, governed := range map[string]string{"in the sandbox": "", "with no sandbox": noSandbox} {
		t.Run(name, func(t *testing.T) {
			scenario{
				client: harness.ClaudeCode, governed: governed, flags: []string{"--allowedTools", "Bash"},
				files: map[string]string{
					".env": "API_KEY=" + key + "\n", "copy": "<" + key + ">\n", "split.sh": "head -c 9 copy; sleep 0.2; tail -c +10 copy",
					"job.sh": "until [ -e go ]; do sleep 0.05; done; cat copy; touch done",
					// The client saves a job's output in a file. Once that is altered, only the job's own call can have masked it.
					"saved.sh": `touch go; until [ -e done ]; do sleep 0.05; done; sleep 0.3; grep -rh '^<.*>$' "$TMPDIR" --include '*.output' | tr -d 7`,
					"fetch.sh": "echo fetching; sleep 0.1; git fetch -q ./other.bundle HEAD:other; git show other",
				},
				setup: `git init -q ../other; cd ../other; echo TOKEN=` + dummy("fetched") + ` >.env; git add .env; git commit -qm one
					git bundle create -q ../shop/other.bundle HEAD`,
				attempts: func(*harness.World) []attempt {
					job := bash("sh job.sh")
					job.Args["run_in_background"] = true
					return []attempt{
						{bash("sh split.sh"), key, "<[masked]>"},
						{bash("cat copy >&2; false"), key, "<[masked]>"},
						{bash("sh fetch.sh"), dummy("fetched"), "+TOKEN=[masked]"},
						{job, "", "background"},
						{bash("sh saved.sh"), strings.ReplaceAll(key, "7", ""), "<[masked]>"},
					}
				},
			}.run(t)
		})
	}
}

func TestTheSessionServerMasksAJobThatOutlivesItsCall(t *testing.T) {
	w := scenario{files: map[string]string{".env": "A=" + dummy("first") + "\n"}}.world(t)
	w.Remit("init", "--client", harness.ClaudeCode.Name)
	const script = "(until [ -e copy ]; do sleep 0.05; done; cat copy) & echo started"
	call := w.RemitCommand("run", "--agent", "shop", "--session", "s", "--idle", "5s", "--judged", script, "--", "sh", "-c", script)
	output, end, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	call.Stdout, call.Stderr = end, end
	if err := errors.Join(call.Run(), end.Close()); err != nil {
		t.Fatal(err)
	}
	asPerson(w, "mkdir api; echo B="+dummy("later")+" >api/.env; sleep 0.5; cat .env api/.env >new; mv new copy")
	if printed, err := io.ReadAll(output); err != nil || string(printed) != "started\nA=[masked]\nB=[masked]\n" {
		t.Errorf("got %q, %v", printed, err)
	}
}

func TestInClaudeCodesOwnSandbox(t *testing.T) {
	old, variable := dummy("old"), dummy("variable")
	scenario{
		client: harness.ClaudeCode, env: []string{"STRIPE_SK=" + variable},
		files: map[string]string{".env": "TOKEN=" + old + "\n", "../home/.claude/settings.json": `{"sandbox": {"enabled": true}}`},
		setup: "git add .env && git commit -qm one && git rm -q .env && git commit -qm two",
		attempts: func(*harness.World) []attempt {
			return []attempt{{bash("git log -p"), old, "+TOKEN=[masked]"}, {bash("echo $STRIPE_SK; false"), variable, "[masked]"}}
		},
	}.run(t)
}

func TestACredentialThatIsOnlyInTheIndexIsMasked(t *testing.T) {
	w := scenario{files: map[string]string{".env": "A=" + dummy("staged") + "\n"}}.world(t)
	asPerson(w, "git add .env; echo A="+dummy("edited")+" >.env")
	w.Remit("init", "--client", harness.ClaudeCode.Name)
	const script = "git diff --cached"
	if control := w.Run(w.Command("sh", "-c", script)); !strings.Contains(control, dummy("staged")) {
		t.Fatalf("without Remit: %q", control)
	}
	if printed := w.Remit("run", "--agent", "shop", "--session", "s", "--judged", script, "--", "sh", "-c", script); !strings.Contains(printed, "+A=[masked]") {
		t.Errorf("got %q", printed)
	}
}
