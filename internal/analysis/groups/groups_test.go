package groups

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

func TestNeeds(t *testing.T) {
	const superadmin = "[admin system:*]"
	caller := rebac.Caller{Agent: "dev", SessionName: "mine"}
	// A ? stands for a word that cannot be known.
	for line, want := range map[string]string{
		"ravi":                                   "",
		"ravi permissions --help":                "",
		"ravi daemon restart":                    "[execute group:daemon execute group:daemon_restart]",
		"ravi --json daemon":                     "[execute group:daemon]",
		"ravi whatsapp group create":             "[execute group:whatsapp.group execute group:whatsapp.group_create]",
		"ravi whatsapp dm send":                  "",
		"ravi media send x":                      "",
		"ravi cron add x":                        "",
		"ravi contacts block 1":                  "[execute group:contacts execute group:contacts_block][write_contacts system:*]",
		"ravi agents show main":                  "[execute group:agents execute group:agents_show][view agent:main]",
		"ravi sessions list":                     "",
		"ravi sessions send mine hello":          "",
		"ravi sessions send -w other hello":      "[access session:other]",
		"ravi sessions send --to mine other":     "[access session:other]",
		"ravi sessions reset -- other":           "[modify session:other]",
		"ravi sessions read ?":                   "[access session:*]",
		"ravi sessions ? other":                  superadmin,
		"ravi ?":                                 superadmin,
		"ravi permissions list":                  superadmin,
		"remit permissions grant --id --help":    superadmin,
		"remit --agent explain init":             superadmin,
		"remit explain -- cat x":                 "",
		"remit check --agent dev -- x --agent y": "",
		"remit check --agent=main -- ls":         superadmin,
		"remit check --path -- --agent main":     superadmin,
		"remit check --policy x.yaml -- ls":      superadmin,
		"remit check ? -- ls":                    superadmin,
		"remit grants list":                      "[execute group:grants execute group:grants_list]",
		"remit grants add agent:dev":             superadmin,
		"remit daemon token":                     superadmin,
		"remit run --agent dev -- ls":            "[execute group:run]",
		"remit run --help":                       "",
		"remit run sh x.sh --help":               "[execute group:run]",
		"remit mcp sh x.sh -h":                   "[execute group:mcp]",
		"remit run --agent main -- ls":           superadmin,
		"remit triggers add x --message ?":       "",
		"remit triggers add x --exec sh":         superadmin,
		"remit uninstall claude-code":            superadmin,
		"remit-hook claude-code --agent dev":     superadmin,
	} {
		words := strings.Fields(strings.ReplaceAll(line, "?", Unknown))
		var got strings.Builder
		for _, need := range Needs(caller, words[0], words[1:]) {
			fmt.Fprint(&got, need.(policy.RelationNeed).AnyOf)
		}
		if got.String() != want {
			t.Errorf("%s: got %q, want %q", line, got.String(), want)
		}
	}
}

func FuzzNoArgumentsMakeAGrantLessThanSuperadmin(f *testing.F) {
	f.Add("agent:dev use tool:Bash")
	f.Add("--json -- --help")
	f.Add("--for --help")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Fields(line)
		Needs(rebac.Caller{Agent: "dev"}, "remit", words)
		needs := Needs(rebac.Caller{Agent: "dev"}, "remit", slices.Concat([]string{"permissions", "grant"}, words, []string{"last"}))
		if len(needs) != 1 || !slices.Equal(needs[0].(policy.RelationNeed).AnyOf, rebac.Requirement{rebac.Superadmin()}) {
			t.Errorf("needs %v", needs)
		}
	})
}
