package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestHomeOfTheFirstRelease opens a home whose policy file, in /srv/shop, is gone. The fixture is never to be rewritten.
func TestHomeOfTheFirstRelease(t *testing.T) {
	hook := func(extra, tool, input string) string {
		return `echo '{` + extra + `"cwd":"/srv/shop","tool_name":"` + tool + `","tool_input":` + input + `}' | remit hook claude-code --agent dev`
	}
	shell := func(command string) string { return hook("", "Bash", `{"command":"`+command+`"}`) }
	useHome(t, "1", []homeStep{
		{"remit audit verify --head 9:c29574b19717ada73640163e749d03c02e66391997785b967009449ea2c43761", "Entries: 9"},
		{"remit audit list --verdict deny", "requires read on path:/srv/shop/.env"},
		{"remit permissions check agent:dev read_tagged_contacts system:leads", "ALLOWED"},
		{"remit permissions check agent:dev execute executable:psql", "ALLOWED"},
		{"remit permissions check agent:dev use tool:Edit", "ALLOWED"},
		{"remit permissions check agent:dev use tool:Write", "DENIED"},
		{"remit triggers show Alert", "Look at this"},
		{"remit check --agent dev --url https://eu.crm.example.com --needs read", "ALLOWED"},
		{"remit check --agent dev --url https://admin.crm.example.com --needs read", "carved out by grant crm"},
		{"remit check --agent dev --url https://my.bank.example --needs read", "under never"},
		{"remit check --agent dev --endpoint mcp:wiki --needs read", "ALLOWED"},
		{"remit check --agent dev --path /srv/shop/.github/ci.yml --needs write", "under confirm"},
		{shell("notes show .env.example"), "run --agent dev"},
		{shell("notes show secrets/key"), "carved out by grant project"},
		{shell("cat .env"), `"deny"`},
		{shell("git push -f"), "may never run"},
		{shell("git reset --hard"), `"ask"`},
		{hook(`"agent_type":"reviewer",`, "Bash", `{"command":"cat a"}`), "use the tool Bash? The policy of agent:dev/reviewer"},
		{"remit permissions grant agent:dev use tool:Write", "Granted"},
		{"remit audit verify --head 9:c29574b19717ada73640163e749d03c02e66391997785b967009449ea2c43761", "Entries: 16"},
		// A daemon's start parses the stored copy of the policy file again.
		{"remit daemon start --http 127.0.0.1:0 --nats 127.0.0.1:0 && remit daemon logs; remit daemon stop", "msg=started"},
		{shell("git push -f"), "may never run"},
	})
}

// The fleet's server is gone, so the member goes on with the version that it has.
func TestHomeOfTheFirstReleaseInAFleet(t *testing.T) {
	read := `remit check --agent dev --path /srv/shop/billing/rates --needs read`
	write := `echo '{"cwd":"/srv/shop","tool_name":"Write","tool_input":{"file_path":"/srv/shop/a"}}' | remit hook claude-code --agent dev`
	useHome(t, "1-fleet", []homeStep{
		{"remit audit verify", "Entries: 3"},
		{read, "fleet policy version 1"},
		{"remit check --agent dev --path /srv/shop/notes --needs read", "ALLOWED"},
		{write, "fleet policy version 1"},
		{`mv "$REMIT_HOME/remit.db" . && remit permissions recover`, "Recovered 1"},
		{"remit permissions check agent:dev execute executable:wc", "ALLOWED"},
		{"remit permissions grant agent:dev use tool:Write && " + write, "fleet policy version 1"},
	})
}

// The second format adds the list of governed projects, `sandbox: auto`, and the log's names of unknown arguments.
func TestHomeOfTheSecondFormat(t *testing.T) {
	read := func(dir string) string {
		return `echo '{"cwd":"` + dir + `","tool_name":"Read","tool_input":{"file_path":"/srv/shop/.env"}}' | remit hook claude-code; echo status $?`
	}
	useHome(t, "2", []homeStep{
		{"remit audit verify", "Entries: 3"},
		{"remit audit list --json", `"unknown"`},
		{"remit agents show dev --json", `"auto"`},
		{read("/srv/shop/src"), "under never"},
		{read("/srv/other"), "status 0"},
		{"remit audit verify", "Entries: 4"},
	})
}

// The third format adds undo's journals, `secrets`, `public`, `ports` and `<stores>`, and more keys of a logged need.
func TestHomeOfTheThirdFormat(t *testing.T) {
	useHome(t, "3", []homeStep{
		{"remit audit verify", "Entries: 5"},
		{"remit audit list --json", "core.hookspath=hooks"},
		{"remit changes 2-ut7k", "modified:   /srv/shop/notes.txt"},
		{"remit grants list", "db.example at port 8080"},
		{"remit check --agent dev --url http://db.example:8080 --needs read", "ALLOWED"},
		{"remit check --agent dev --url http://db.example --needs read", "DENIED"},
		{"remit check --agent dev --path /srv/shop/.env --needs read", "under secrets.files"},
	})
}

// The fourth format adds presets, grants on requests and logins, approvals that stand, the store's spare copy and the log's retention.
func TestHomeOfTheFourthFormat(t *testing.T) {
	useHome(t, "4", []homeStep{
		{"remit audit verify", "Entries: 6"},
		{"remit audit retain", "1 GB"},
		{"remit approve --list", "read from wiki.example"},
		{"remit grants list", "acme/shop"},
		{"remit check --agent dev --url https://api.example/v1/orders --needs read", "ALLOWED"},
		{"remit check --agent dev --url https://api.example/v2/orders --needs read", "DENIED"},
		{"remit check --agent dev --path /srv/shop/notes --needs write", "ALLOWED"},
		{"remit check --agent dev --path /srv/shop/.env --needs read", "under secrets.files"},
		{`rm "$REMIT_HOME/remit.db" && remit permissions recover && remit triggers show Alert`, "Look at this"},
	})
}

// The fifth format adds servers by URL that are wrapped in a client's settings, the definitions that
// a person was shown, amendments to a large spare copy, and the time at which undo kept unsaved work.
func TestHomeOfTheFifthFormat(t *testing.T) {
	uninstall := func(client, from, to string) string {
		return `mkdir -p home shop/.gemini shop/.codex && export HOME=$PWD/home && cd shop && sed "s|/srv/shop|$(pwd -P)|" "$REMIT_HOME/clients/` + from + `" >` + to +
			` && remit uninstall ` + client + ` && tr -d '\n' <` + to
	}
	useHome(t, "5", []homeStep{
		{"remit audit verify", "Entries: 2"},
		{"remit changes 3-6dt6", "modified:   /srv/shop/notes.txt"},
		{"remit tools accept notes --agent dev", "Accepted 1 tool"},
		{uninstall("gemini", "gemini.json", ".gemini/settings.json"), `{"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"X-Key": "${KEY}"}}`},
		{uninstall("codex", "codex.toml", ".codex/config.toml"), `[mcp_servers.notes]url = "http://127.0.0.1:1/mcp"bearer_token_env_var = "KEY"`},
		{uninstall("claude-code", "claude.json", "../home/.claude.json"), `Restored the MCP server "notes"`},
		{`rm "$REMIT_HOME/remit.db" && remit permissions recover`, "Recovered 1002"},
		{"remit permissions check agent:dev use tool:T1003", "ALLOWED"},
		{"remit permissions check agent:dev use tool:T7", "DENIED"},
	})
}

// homeStep is a line of sh, and what it must print.
type homeStep struct{ line, want string }

// useHome runs steps on a copy of the home that was written in a format.
func useHome(t *testing.T, format string, steps []homeStep) {
	t.Helper()
	home := t.TempDir()
	must(0, os.CopyFS(home, os.DirFS("testdata/homes/"+format)))
	for _, step := range steps {
		command := exec.Command("sh", "-c", step.line)
		command.Dir, command.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "REMIT_HOME=" + home, "GORACE=atexit_sleep_ms=0"}
		if output, _ := command.CombinedOutput(); !strings.Contains(string(output), step.want) {
			t.Errorf("%s: no %q in:\n%s", step.line, step.want, output)
		}
	}
}
