package policy

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func file(name string, aliases ...string) rawx.Resource {
	return rawx.Resource{Kind: rawx.Path, Name: name, Aliases: aliases}
}

func pathGrant(id string, allowed rawx.Capabilities, allow string, deny ...string) Grant {
	return Grant{Grant: rawx.Grant{ID: id, Paths: rawx.Scope{Allow: []string{allow}, Deny: deny}, Allowed: allowed}}
}

var sampleProtection = Protection{
	Private: []string{"/app/state/**"}, ReadOnly: []string{"/app/remit.yaml"}, Config: []string{"/**/.git/hooks/**", "/**/.claude/settings*.json"},
}

func alone(definition Definition) *Policy { return New(Sources{Agent: definition}, sampleProtection) }

func sample(mode Mode) Definition {
	scripts := pathGrant("scripts", rawx.Execute, "/app/**")
	scripts.When = Sandboxed
	return Definition{
		Agent: "dev",
		Held:  rebac.NewSet(rebac.Use.On(rebac.Tool, "Bash")),
		Rules: Rules{
			Mode:   mode,
			Grants: []Grant{pathGrant("project", rawx.Read|rawx.Write|rawx.Action, "/app/**", "/app/secrets/**"), scripts},
			Never: Never{
				Paths: []string{"/app/**/.env*"}, Except: []string{"/app/**/.env.example"},
				Hosts: []string{"*.bank.example"}, Commands: []string{"git push --force"},
			},
			Confirm: Confirm{Commands: []string{"npm publish"}, Writes: []string{"/app/.github/**"}},
		},
	}
}

// sampleNeeds pairs needs with the ground on which the sample policy objects to them.
var sampleNeeds = []struct {
	need Need
	want Ground
}{
	{Relation(rebac.Use.On(rebac.Tool, "Bash")), ""},
	{Relation(rebac.Use.On(rebac.Tool, "Edit")), MissingRelation},
	{Relation(rebac.Superadmin()), SelfProtection},
	{Access(rawx.Read|rawx.Write, file("/app/main.go")), ""},
	{Access(rawx.Execute, file("/app")), MissingGrant},
	{Access(rawx.Read, file("/etc/passwd")), MissingGrant},
	{Access(rawx.Read, file("/app/secrets/key")), MissingGrant},
	{Access(rawx.Read, file("/app/key", "/app/secrets/key")), MissingGrant},
	{Access(rawx.Read, file("/app/.env")), NeverRule},
	{Access(rawx.Read, file("/app/.envs/production")), NeverRule},
	{Access(rawx.Read, file("/app/.env.example")), ""},
	{Access(rawx.Read, file("/app/.env", "/app/.env.example")), NeverRule},
	{Access(rawx.Read, file("/app/.env.example", "/app/.env")), NeverRule},
	{Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: "/app/.ENV", FoldCase: true}), NeverRule},
	{Access(0, rawx.Resource{Kind: rawx.Host, Name: "my.bank.example"}), NeverRule},
	{Access(rawx.Read, file("/app/remit.yaml")), ""},
	{Access(rawx.Write, file("/app/remit.yaml")), SelfProtection},
	{Access(rawx.Read, file("/app/state/audit.jsonl")), SelfProtection},
	{Access(rawx.Write, file("/app/.git/hooks/pre-commit")), SelfProtection},
	{Access(rawx.Write, file("/app/sub/.claude/settings.local.json")), SelfProtection},
	{Access(rawx.Write, file("/app/.claude/skills/x/SKILL.md")), ""},
	{Access(rawx.Read, file("/app/.github/ci.yml")), ""},
	{Access(rawx.Write, file("/app/.github/ci.yml")), ConfirmRule},
	{AccessNeed{Capabilities: rawx.Read, Resource: file("/etc/passwd"), Suspected: true}, ""},
	{AccessNeed{Capabilities: rawx.Read, Resource: file("/app/.env"), Suspected: true}, NeverRule},
	{AccessNeed{Capabilities: rawx.Read, Resource: file("/app"), Tree: &Tree{Found: []rawx.Resource{file("/app/.env")}}}, NeverRule},
	{Run(Command{Program: "git", Subcommand: []string{"push"}, Options: []string{"-f", "--force"}}), NeverRule},
	{Run(Command{Program: "npm", Subcommand: []string{"publish"}}), ConfirmRule},
	{Refuse(errors.New("unclosed quote")), Refused},
	{nil, Refused},
	{AccessNeed{}, Refused},
	{RelationNeed{}, Refused},
	{Access(rawx.Read|(rawx.All+1), file("/app/main.go")), Refused},
	{Access(rawx.All+1, file("/app/.env")), Refused},
}

func TestEachGroundInEachMode(t *testing.T) {
	for _, c := range sampleNeeds {
		for mode, unmet := range map[Mode]Verdict{"": Deny, Enforce: Deny, Ask: Prompt, Observe: WouldDeny} {
			want := unmet
			if c.want == "" {
				want = Allow
			} else if c.want.IsFinal() {
				want = Deny
			}
			got := alone(sample(mode)).Decide([]Need{c.need}, Circumstances{CanPrompt: true})
			if got.Verdict != want || want != Allow && got.Objections[0].Ground != c.want {
				t.Errorf("mode %q, %+v: got %+v, want %s on the ground %q", mode, c.need, got, want, c.want)
			}
		}
	}
}

func TestSuperadminPassesEverything(t *testing.T) {
	p := sample(Enforce)
	p.Held = rebac.NewSet(rebac.Superadmin())
	for _, c := range sampleNeeds {
		if got := alone(p).Decide([]Need{c.need}, Circumstances{}); got.Verdict != Allow {
			t.Errorf("%+v: got %+v", c.need, got)
		}
	}
}

func TestCircumstances(t *testing.T) {
	read, action, execute := Access(rawx.Read, file("/app")), Access(rawx.Action, file("/app")), Access(rawx.Execute, file("/app"))
	for _, c := range []struct {
		name     string
		mode     Mode
		need     Need
		given    Circumstances
		verdict  Verdict
		deferred bool
	}{
		{"enforce answers for action", Enforce, action, Circumstances{}, Allow, false},
		{"ask answers for a read", Ask, read, Circumstances{}, Allow, false},
		{"ask leaves unbounded action to the client", Ask, action, Circumstances{}, Allow, true},
		{"ask answers for confined action", Ask, action, Circumstances{Confinement: InSandbox()}, Allow, false},
		{"ask denies where it cannot prompt", Ask, execute, Circumstances{}, Deny, false},
		{"a sandboxed grant applies when confined", Enforce, execute, Circumstances{Confinement: InSandbox()}, Allow, false},
		{"observe leaves all to the client", Observe, read, Circumstances{}, Allow, true},
		{"a check sets the mode aside", Observe, execute, Circumstances{AsIfEnforcing: true}, Deny, false},
	} {
		if got := alone(sample(c.mode)).Decide([]Need{c.need}, c.given); got.Verdict != c.verdict || got.Deferred != c.deferred {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestCeilingBindsEvenASuperadmin(t *testing.T) {
	p := New(Sources{Agent: Definition{Agent: "dev", Held: rebac.NewSet(rebac.Superadmin())}, Fleet: &Fleet{Definition: sample(Enforce)}}, sampleProtection)
	for _, c := range sampleNeeds {
		if got := p.Decide([]Need{c.need}, Circumstances{}); (got.Verdict == Allow) != (c.want == "") {
			t.Errorf("%+v: got %+v", c.need, got)
		}
	}
}

func TestDenialListsEveryUnmetNeed(t *testing.T) {
	got := alone(sample(Enforce)).Decide([]Need{
		Access(rawx.Read|rawx.Write, file("/app/secrets/it's\n[1]")),
		Relation(rebac.Execute.On(rebac.Executable, "rm")),
	}, Circumstances{})
	var messages []string
	for _, objection := range got.Objections {
		messages = append(messages, objection.Message+" / "+objection.Reason)
	}
	want := []string{
		"Permission denied: agent:dev requires execute on executable:rm / no relation covers it",
		`Permission denied: agent:dev requires read on path:/app/secrets/it's\n[1] / carved out by grant project`,
		`Permission denied: agent:dev requires write on path:/app/secrets/it's\n[1] / carved out by grant project`,
	}
	if !slices.Equal(messages, want) {
		t.Errorf("got %q", messages)
	}
}

func TestNarrowestGrantPermitsThatAndNoMore(t *testing.T) {
	for _, name := range []string{"/app/a b", "/app/[x]", "/app/*", "/app/{a,b}", `/app/back\slash`, "/app/é"} {
		grants := []rawx.Grant{AccessNeed{}.narrowestGrant(rawx.Read, file(name)).Grant}
		if !rawx.Check(grants, file(name), rawx.Read).Permitted() || rawx.Check(grants, file("/app/x"), rawx.Read).Permitted() {
			t.Errorf("%s: %+v", name, grants)
		}
	}
}

func TestFixForTheRootFolderDoesNotGrantAllBelowIt(t *testing.T) {
	fix := alone(sample(Enforce)).Decide([]Need{Access(rawx.Read, file("/"))}, Circumstances{}).Objections[0].Fix
	if !strings.HasSuffix(fix, " --path /. --allow read") {
		t.Errorf("got %s", fix)
	}
}

func TestAddingToAPolicyNeverTurnsAllowIntoDeny(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	patterns := []string{"/**", "/app/**", "/app/secrets/**", "/etc/*", "/app/main.go", "/**/.*"}
	pick := func() string { return patterns[random.IntN(len(patterns))] }
	for range 300 {
		p, held := sample(Enforce), []rebac.Permission{rebac.Use.On(rebac.Tool, "Bash")}
		wasAllowed := make([]bool, len(sampleNeeds))
		for range 5 {
			for i, c := range sampleNeeds {
				isAllowed := alone(p).Decide([]Need{c.need}, Circumstances{}).Verdict == Allow
				if wasAllowed[i] && !isAllowed || isAllowed && c.want != "" && c.want.IsFinal() {
					t.Fatalf("%+v under %+v: was allowed %v, now %v", c.need, p.Grants, wasAllowed[i], isAllowed)
				}
				wasAllowed[i] = isAllowed
			}
			p.Grants = append(p.Grants, pathGrant("more", rawx.Capabilities(random.IntN(16)), pick(), pick()))
			held = append(held, rebac.Use.On(rebac.Tool, []string{"*", "Ed*", "Read"}[random.IntN(3)]))
			p.Held = rebac.NewSet(held...)
		}
	}
}

func TestCommandRules(t *testing.T) {
	push := Command{Program: "git", Subcommand: []string{"push"}, Options: []string{"-f", "--force"}, Operands: []string{"origin", "main"}}
	remove := Command{Program: "rm", Options: []string{"-r", "-R", "--recursive", "-f", "--force"}, Operands: []string{"build"}}
	for _, c := range []struct {
		command Command
		rule    string
		want    bool
	}{
		{push, "git", true},
		{push, "git push -f", true},
		{push, "/usr/bin/git push main", true},
		{push, "git push origin ma*", true},
		{push, "git push main origin", false},
		{push, "git push --delete", false},
		{push, "git main", false},
		{push, "git --force=origin push", true},
		{push, "git push main --force=origin", true},
		{push, "git push --force=fork", false},
		{remove, "rm -rf", true},
		{remove, "rm -ri", false},
		{remove, "rmdir", false},
		{Command{Program: "find", Options: []string{"-delete"}}, "find -delete", true},
		{Command{Program: "terraform", Operands: []string{"destroy"}}, "terraform destroy", true},
		{Command{Program: "git", Subcommand: []string{"push"}, Open: true}, "git push --force", true},
		{Command{Program: "git", Subcommand: []string{"log"}, Open: true}, "git push --force", false},
		{Command{Program: "git", Open: true}, "git push --force", true},
	} {
		if got := c.command.Matches(c.rule); got != c.want {
			t.Errorf("%+v matches %q: got %v", c.command, c.rule, got)
		}
	}
}

func TestAnOutlineRefusesEveryPath(t *testing.T) {
	outline := NewOutline(Sources{Agent: sample(Observe)})
	if got := outline.Decide([]Need{Access(rawx.Read, file("/app/main.go"))}, Circumstances{}); got.Verdict != Deny {
		t.Errorf("got %+v", got)
	}
	if got := outline.Decide([]Need{Relation(rebac.Use.On(rebac.Tool, "Bash"))}, Circumstances{}); got.Verdict != Allow {
		t.Errorf("got %+v", got)
	}
}
