package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestHomeOfTheFirstRelease opens a home whose policy file, in /srv/shop, is gone. The fixture is never to be rewritten.
func TestHomeOfTheFirstRelease(t *testing.T) {
	home := t.TempDir()
	must(0, os.CopyFS(home, os.DirFS("testdata/homes/1")))
	hook := func(extra, tool, input string) string {
		return `echo '{` + extra + `"cwd":"/srv/shop","tool_name":"` + tool + `","tool_input":` + input + `}' | remit hook claude-code --agent dev`
	}
	shell := func(command string) string { return hook("", "Bash", `{"command":"`+command+`"}`) }
	for _, step := range []struct{ line, want string }{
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
		{hook(`"agent_type":"reviewer",`, "Bash", `{"command":"cat a"}`), "agent:dev/reviewer requires use on tool:Bash"},
		{"remit permissions grant agent:dev use tool:Write", "Granted"},
		{"remit audit verify --head 9:c29574b19717ada73640163e749d03c02e66391997785b967009449ea2c43761", "Entries: 16"},
		// A daemon's start parses the stored copy of the policy file again.
		{"remit daemon start --http 127.0.0.1:0 --nats 127.0.0.1:0 && remit daemon logs; remit daemon stop", "msg=started"},
		{shell("git push -f"), "may never run"},
	} {
		command := exec.Command("sh", "-c", step.line)
		command.Dir, command.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "REMIT_HOME=" + home, "GORACE=atexit_sleep_ms=0"}
		if output, _ := command.CombinedOutput(); !strings.Contains(string(output), step.want) {
			t.Errorf("%s: no %q in:\n%s", step.line, step.want, output)
		}
	}
}
