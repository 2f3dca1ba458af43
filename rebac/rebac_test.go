package rebac_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/relindex"
	"example.com/remit/rebac"
)

// permission reads "relation type:id".
func permission(text string) (p rebac.Permission) {
	if err := p.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return p
}

// holding returns the set of permissions that text lists, with commas between them.
func holding(text string) rebac.Set {
	var held []rebac.Permission
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' }) {
		held = append(held, permission(strings.TrimSpace(item)))
	}
	return rebac.NewSet(held...)
}

var resolutions = []struct {
	// via is empty for a denial.
	held, asked, via string
}{
	{"", "use tool:Read", ""},
	{"use tool:Read, admin system:*", "use tool:Read", "admin system:*"},
	{"use tool:*, use tool:Read", "use tool:Read", "use tool:Read"},
	{"use tool:Re*, use tool:*", "use tool:Read", "use tool:*"},
	{"use toolgroup:read-only, use tool:R*, use tool:Re*, use tool:Rea1*", "use tool:Read", "use tool:Re*"},
	{"use toolgroup:read-only", "use tool:Read", "use toolgroup:read-only"},
	{"use toolgroup:*", "use tool:Bash", "use toolgroup:*"},
	{"use toolgroup:*", "use tool:mcp__github__search", ""},
	{"use toolgroup:read-only", "use tool:Edit", ""},
	{"use toolgroup:read-only, use tool:R*", "use tool:*", ""},
	{"use tool:*", "use tool:*", "use tool:*"},
	{"use tool:Read", "use tool:read", ""},
	{"access session:dev-*", "access session:dev-", "access session:dev-*"},
	{"access session:dev-*", "access session:dev", ""},
	{"access session:*", "modify session:dev", ""},
	{"execute group:*", "execute executable:git", ""},
	{"execute executable:git", "execute executable:gitk", ""},
	{"write_contacts system:*, admin system:, admin system:x*", "use tool:Read", ""},
}

func TestResolutionOrder(t *testing.T) {
	for _, c := range resolutions {
		answer := holding(c.held).Check(permission(c.asked))
		if answer.Allowed() != (c.via != "") || answer.Allowed() && answer.Via().String() != c.via {
			t.Errorf("%+v: got %t via %v", c, answer.Allowed(), answer.Via())
		}
	}
	if (rebac.Set{}).Check(permission("use tool:Read")).Allowed() {
		t.Error("the zero Set holds something")
	}
}

func TestCheckDoesNotAllocate(t *testing.T) {
	for _, c := range resolutions {
		set, asked := holding(c.held), permission(c.asked)
		if allocations := testing.AllocsPerRun(10, func() { set.Check(asked) }); allocations != 0 {
			t.Errorf("%+v: %v allocations", c, allocations)
		}
	}
}

func TestToolGroups(t *testing.T) {
	want := map[string]string{
		"read-only": "Read Glob Grep WebFetch WebSearch LSP ToolSearch",
		"write":     "Edit Write NotebookEdit",
		"execute":   "Bash Task TaskOutput TaskStop",
		"plan":      "EnterPlanMode ExitPlanMode AskUserQuestion TodoWrite",
		"teams":     "TeamCreate TeamDelete SendMessage",
		"navigate":  "EnterWorktree Skill",
	}
	if len(rebac.Tools()) != 23 || len(rebac.ToolGroups()) != len(want) {
		t.Errorf("the tools are %v, in the groups %v", rebac.Tools(), rebac.ToolGroups())
	}
	for group, members := range want {
		set := holding("use toolgroup:" + group)
		allowed := slices.DeleteFunc(rebac.Tools(), func(tool string) bool { return !set.Check(rebac.Use.On(rebac.Tool, tool)).Allowed() })
		if strings.Join(allowed, " ") != members || !slices.Equal(allowed, rebac.ToolsInGroup(group)) {
			t.Errorf("%s allows %v", group, allowed)
		}
	}
}

func TestTemplates(t *testing.T) {
	for name, want := range map[string]struct {
		count         int
		allows, omits string
	}{
		"sdk-tools":        {23, "use tool:LSP", "use tool:mcp__a__b"},
		"all-tools":        {1, "use tool:mcp__a__b", "execute executable:ls"},
		"tool-groups":      {6, "use tool:Skill", "use tool:mcp__a__b"},
		"safe-executables": {72, "execute executable:prettier", "execute executable:rm"},
		"full-access":      {2, "execute executable:rm", "execute group:daemon"},
	} {
		permissions, err := rebac.Template(name)
		for _, p := range permissions {
			err = errors.Join(err, p.Validate())
		}
		set := rebac.NewSet(permissions...)
		if err != nil || len(permissions) != want.count || !set.Check(permission(want.allows)).Allowed() || set.Check(permission(want.omits)).Allowed() {
			t.Errorf("%s gives %v, %v", name, permissions, err)
		}
	}
	if _, err := rebac.Template("root"); err == nil || !strings.Contains(err.Error(), strings.Join(rebac.Templates(), ", ")) {
		t.Errorf("an unknown template gives %v", err)
	}
}

func TestEveryRelationAndTypeCanBeGranted(t *testing.T) {
	for _, text := range []string{
		"admin system:*", "use tool:Bash", "use toolgroup:write", "execute group:whatsapp.group", "execute group:service", "execute executable:git",
		"access session:agent:dev:main", "modify session:dev-*", "write_contacts system:*", "read_own_contacts system:*",
		"read_tagged_contacts system:leads", "read_contact contact:5511999999999", "view agent:main",
		"modify cron:1", "modify trigger:1", "member team:ops",
	} {
		relation, object, _ := strings.Cut(text, " ")
		p, err := rebac.ParsePermission(relation, object)
		if err = errors.Join(err, p.Validate()); err != nil || p.String() != text {
			t.Errorf("%s gives %v, %v", text, p, err)
		}
	}
}

func TestMalformedPermissions(t *testing.T) {
	for text, want := range map[string]string{
		"access session:*-dev": "single * at the end", "execute group:a*b": "single * at the end", "use tool:**": "single * at the end",
		"use tool:": "empty id", "use Bash": "type:id", "use tools:Bash": "use system, group", "run tool:Bash": "use admin, use",
		"use toolgroup:all": "use read-only", "use tool:a\nb": "control character",
	} {
		relation, object, _ := strings.Cut(text, " ")
		if _, err := rebac.ParsePermission(relation, object); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	for text, isSubject := range map[string]bool{"agent:dev": true, "team:ops": true, "agent:*": false, "tool:Bash": false, "dev": false} {
		if _, err := rebac.ParseSubject(text); (err == nil) != isSubject {
			t.Errorf("the subject %s gives %v", text, err)
		}
	}
}

func TestCommonMistakes(t *testing.T) {
	for wrong, meant := range map[string]string{
		"execute system:daemon":            "execute group:daemon",
		"admin group:daemon":               "execute group:daemon",
		"admin system:daemon":              "execute group:daemon",
		"execute group:git":                "execute executable:git",
		"execute system:git":               "execute executable:git",
		"execute executable:daemon":        "execute group:daemon",
		"use executable:git":               "execute executable:git",
		"use group:git":                    "execute executable:git",
		"execute tool:Bash":                "use tool:Bash",
		"write_contacts contact:1":         "write_contacts system:*",
		"read_tagged_contacts contact:vip": "read_tagged_contacts system:vip",
		"use system:*":                     "use tool:*",
	} {
		if mistake, _ := errors.AsType[*rebac.MistakeError](permission(wrong).Validate()); mistake == nil || mistake.Meant.String() != meant {
			t.Errorf("%s: got %+v, want %s", wrong, mistake, meant)
		}
	}
}

func TestScopeRules(t *testing.T) {
	dev := rebac.Caller{Agent: "dev", SessionName: "mine", SessionKey: "agent:dev:1"}
	lead := rebac.ContactInfo{ID: "55", Tags: []string{"vip", "leads"}, Agents: []string{"sales"}}
	one := func(requirement rebac.Requirement) []rebac.Requirement { return []rebac.Requirement{requirement} }
	run := func(group, subcommand, operand string) []rebac.Requirement {
		return dev.RunCommand(rebac.Command{Group: group, Subcommand: subcommand, Operand: operand})
	}
	const adminOnly = "admin system:*"
	for name, c := range map[string]struct {
		requirements []rebac.Requirement
		// Each of these meets the requirements, or does not; "|" parts them.
		enough, short string
	}{
		"own session by name":  {one(dev.AccessSession("mine")), "", "-"},
		"own session by key":   {one(dev.ModifySession("agent:dev:1")), "", "-"},
		"unnamed session":      {one(rebac.Caller{}.AccessSession("")), adminOnly, ""},
		"access a session":     {one(dev.AccessSession("ops-1")), "access session:ops-*", "|modify session:*"},
		"modify a session":     {one(dev.ModifySession("ops-1")), "modify session:ops-1", "access session:*"},
		"read a contact":       {one(dev.ReadContact(lead)), "write_contacts system:*|read_tagged_contacts system:leads|read_contact contact:55", "|read_own_contacts system:*|read_tagged_contacts system:x|read_contact contact:5"},
		"read own contact":     {one(dev.ReadContact(rebac.ContactInfo{ID: "1", Agents: []string{"dev"}})), "read_own_contacts system:*", "|read_tagged_contacts system:*"},
		"view itself":          {one(dev.ViewAgent("dev")), "", "-"},
		"view another":         {one(dev.ViewAgent("main")), "view agent:main", "|view agent:dev"},
		"own trigger":          {one(dev.TouchOwned("dev")), "", "-"},
		"another's trigger":    {one(dev.TouchOwned("ops")), adminOnly, "modify trigger:*"},
		"ownerless trigger":    {one(rebac.Caller{}.TouchOwned("")), adminOnly, ""},
		"admin group":          {run("daemon", "restart", ""), "execute group:daemon|execute group:daemon_restart|execute group:dae*", "|execute group:daemon_logs"},
		"unknown group":        {run("novel", "", ""), "execute group:novel", ""},
		"open group":           {run("whatsapp.dm", "send", "x"), "", "-"},
		"resource group":       {run("cron", "add", "x"), "", "-"},
		"permissions":          {run("permissions", "grant", ""), adminOnly, "execute group:*"},
		"list sessions":        {run("sessions", "list", ""), "", "-"},
		"send to a session":    {run("sessions", "send", "ops"), "access session:ops", "execute group:sessions"},
		"reset a session":      {run("sessions", "reset", "ops"), "modify session:ops", "access session:ops"},
		"list contacts":        {run("contacts", "list", ""), "execute group:contacts", "write_contacts system:*"},
		"block a contact":      {run("contacts", "block", "55"), "execute group:contacts, write_contacts system:*", "execute group:contacts|write_contacts system:*"},
		"show another's setup": {run("agents", "show", "main"), "execute group:agents_show, view agent:*", "execute group:agents"},
	} {
		meets := func(held string) bool {
			return !slices.ContainsFunc(c.requirements, func(r rebac.Requirement) bool { _, met := holding(held).Meets(r); return !met })
		}
		for held := range strings.SplitSeq(c.enough+"|"+adminOnly, "|") {
			if !meets(held) {
				t.Errorf("%s: %q is not enough", name, held)
			}
		}
		for held := range strings.SplitSeq(c.short, "|") {
			if held != "-" && meets(held) {
				t.Errorf("%s: %q is enough", name, held)
			}
		}
	}
}

func encoded(set rebac.Set) []byte { return relindex.Append(nil, &set) }

func checkEverything(data []byte) {
	var set rebac.Set
	if relindex.View(data, &set) == nil {
		for _, c := range resolutions {
			set.Check(permission(c.asked))
		}
	}
}

func TestAStoredSetThatIsDamaged(t *testing.T) {
	data := encoded(holding("use tool:Read, use tool:Ba*, use toolgroup:write, access session:dev-*, execute group:*"))
	for at := range data {
		if relindex.View(data[:at], new(rebac.Set)) == nil {
			t.Errorf("the first %d bytes pass for a set", at)
		}
		for _, flip := range []byte{0x01, 0x80, 0xff} {
			damaged := slices.Clone(data)
			damaged[at] ^= flip
			checkEverything(damaged)
		}
	}
	if relindex.View(append(data, 0), new(rebac.Set)) == nil {
		t.Error("trailing bytes pass")
	}
}

func FuzzAStoredSetNeverPanics(f *testing.F) {
	for _, c := range resolutions {
		f.Add(encoded(holding(c.held)))
	}
	f.Fuzz(func(_ *testing.T, data []byte) { checkEverything(data) })
}

func FuzzPermission(f *testing.F) {
	f.Add("use", "tool:Bash")
	f.Add("member", "system:a:b*")
	f.Fuzz(func(t *testing.T, relation, object string) {
		p, err := rebac.ParsePermission(relation, object)
		if err != nil {
			return
		}
		if permission(p.String()) != p || !rebac.NewSet(p).Check(p).Allowed() {
			t.Errorf("%q does not survive being written, or does not allow itself", p)
		}
		if mistake, _ := errors.AsType[*rebac.MistakeError](p.Validate()); mistake != nil && mistake.Meant == rebac.Superadmin() {
			t.Errorf("the slip %q is corrected to superadmin", p)
		}
	})
}
