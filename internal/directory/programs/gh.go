package programs

import (
	"cmp"
	"slices"
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/rawx"
)

const (
	ghShared = `-R,--repo= --json= -q,--jq= --template= --hostname= -h,--help `
	ghLists  = `-L,--limit= -s,--state,--status= -S,--search= -A,--author= -a,--assignee= -l,--label= -B,--base= -H,--head= -b,--branch= -e,--event= -u,--user= -j,--job=
		-i,--interval= -c,--comments --commit= --workflow= --attempt= --owner= --language= --sort= --order= --created= --updated= --milestone= --match= --filename= --extension=
		--color= --ref= --draft --all --watch --required --fail-fast --log --log-failed --exit-status --compact --name-only --patch --merged --yaml -v,--verbose -w,--web!action`
	ghChanges = `-t,--title,--subject= -b,--body= -F,--body-file,--notes-file=read -T=read -B,--base= -H,--head= -l,--label= -a,--assignee= -n,--notes= -c,--comment=? --reason=
		--add-label= --remove-label= --reviewer= -d,--delete-branch,--draft -s,--squash -m,--merge -r,--rebase --admin --auto --fill -y,--yes`
)

// ghVerbs describes what may follow a noun such as "pr" or "issue".
var ghVerbs = []Program{
	{Names: "view", Options: ghLists, Operands: handled, then: ghReads},
	{Names: "list ls", Options: ghLists, Operands: handled, then: ghReads},
	{Names: "status checks diff watch get", Options: ghLists, Operands: handled, then: ghReads},
	{Names: "checkout co", Options: "-b,--branch= -f,--force --detach", Operands: handled, Needs: hooked, then: ghReads},
	{Names: "clone", Operands: "text change=.", then: func(r *run) {
		ghReads(r)
		if r.dashes >= 0 {
			r.inline(r.Word) // What follows is for git.
		}
	}},
	{Names: "download", Options: "-n,--name= -p,--pattern= -D,--dir=dir -O,--output=write --clobber", Operands: handled, Needs: hooked, then: ghReads},
	{Names: "create new", Options: ghChanges, Operands: "source...", then: ghActs},
	{Names: "merge", Options: ghChanges, Operands: handled, then: ghActs},
	{Names: "delete", Options: ghChanges, Operands: handled, then: ghActs},
	{Names: "*", Options: ghChanges, Operands: "source...", then: ghActs},
}

var gh = Program{Names: "gh", Options: ghShared, traits: inherits, Subcommands: []Program{
	{Names: "pr", Subcommands: ghVerbs},
	{Names: "issue", Subcommands: ghVerbs},
	{Names: "repo", Subcommands: ghVerbs},
	{Names: "run", Subcommands: ghVerbs},
	{Names: "workflow", Subcommands: ghVerbs},
	{Names: "release", Subcommands: ghVerbs},
	{Names: "gist", Subcommands: ghVerbs},
	{Names: "label", Subcommands: ghVerbs},
	{Names: "secret", Options: "-f,--env-file=read", traits: inherits, Subcommands: ghVerbs},
	{Names: "variable", Options: "-f,--env-file=read", traits: inherits, Subcommands: ghVerbs},
	{Names: "search status", Options: ghLists, Operands: handled, then: ghReads},
	{Names: "api", Options: "-X,--method= -f,--raw-field= -F,--field= -H,--header= --input=read -t= -p,--preview= --cache= --paginate --slurp --silent --verbose -i,--include", Operands: handled, then: ghAPI},
	{Names: "auth", Subcommands: []Program{
		{Names: "status", Options: "-a,--active", then: ghReads},
		{Names: "token", Needs: rawx.Action, then: ghActs},
	}},
	{Names: "alias extension config codespace", Operands: "maybe...", Needs: rawx.Action, then: func(r *run) {
		if len(r.operands) == 0 || !among("list ls get", r.operands[0].Text) {
			r.needs = rawx.Execute
		}
	}},
	{Names: "help version completion", Operands: handled},
	{Names: "*", Operands: "maybe...", Needs: rawx.Action, then: ghActs},
}}

func ghReads(r *run) { r.github(rawx.Read) }

func ghActs(r *run) { r.github(rawx.Action) }

// github records access to the host that a gh command names, or else to the default one.
func (r *run) github(capabilities rawx.Capabilities) {
	if r.has("--help") {
		return
	}
	// It asks git about the working directory.
	r.touch(r.Word.With("."), effects.Access{Capabilities: rawx.Read, Suspected: effects.Known(r.Dir)})
	host, _ := r.value("--hostname")
	if repo, _ := r.value("-R"); strings.Count(repo.Text, "/") > 1 && !strings.Contains(repo.Text, "://") {
		host.Text, _, _ = strings.Cut(repo.Text, "/")
	}
	for _, url := range slices.Concat(r.operands[:min(1, len(r.operands))], r.values("-R")) {
		if strings.HasPrefix(url.Text, "http") && strings.Contains(url.Text, "://") && !strings.HasPrefix(url.Text, "https://api.github.com/") {
			r.Record.Fetch(r.Dir, url, capabilities)
			return
		}
	}
	r.Record.Connect(r.Dir, r.Word.With(cmp.Or(host.Text, r.Shell.Getenv("GH_HOST"), "github.com")), capabilities)
	// What gh is told cannot go beyond its host, except by naming a file to send.
	r.unknowable = slices.DeleteFunc(r.unknowable, func(w word) bool { return !strings.Contains(w.Text, effects.Anything) })
}

func ghAPI(r *run) {
	method, _ := r.value("-X")
	method.Text = strings.ToUpper(method.Text)
	sends := r.has("--input") || method.Text == "" && r.has("-f", "-F")
	for _, field := range r.values("-F") {
		_, value, _ := strings.Cut(field.Text, "=")
		r.atFile(field.With(value))
	}
	// A GraphQL query is sent by POST, but only a mutation changes anything.
	if len(r.operands) == 1 && r.operands[0].Text == "graphql" && !r.has("--input") {
		sends = slices.ContainsFunc(slices.Concat(r.values("-f"), r.values("-F")), func(field word) bool {
			return strings.Contains(field.Text, "mutation") || strings.HasPrefix(field.Text, "query=@") || field.Open() || strings.HasPrefix(field.Text, "query=") && !field.Known()
		})
	}
	r.github(bodyCapabilities(method, sends))
}
