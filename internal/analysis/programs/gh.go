package programs

import (
	"cmp"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/rawx"
)

const (
	ghShared = `-R,--repo= --json= -q,--jq= --template= --hostname= -h,--help `
	ghLists  = `-L,--limit= -s,--state,--status= -S,--search= -A,--author= -a,--assignee= -l,--label= -B,--base= -H,--head= -b,--branch= -e,--event= -u,--user= -j,--job=
		-i,--interval= -c,--comments --commit= --workflow= --attempt= --owner= --language= --sort= --order= --created= --updated= --milestone= --match= --filename= --extension=
		--color= --ref= --draft --all --watch --required --fail-fast --log --log-failed --exit-status --compact --name-only --patch --merged --yaml -v,--verbose -w,--web!action`
	ghChanges = `-t,--title,--subject= -b,--body= -F,--body-file,--notes-file=read -T=read -B,--base= -H,--head= -l,--label= -a,--assignee= -n,--notes= -c,--comment=? --reason=
		--description= --homepage= --source=list --add-label= --remove-label= --reviewer= -d,--delete-branch,--draft -s,--squash -m,--merge -r,--rebase --admin --auto --fill -y,--yes`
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

// github records access to the hosts that a gh command names, or else to the default one.
func (r *run) github(capabilities rawx.Capabilities) {
	// Beside other options it could be a value, and for some verbs -h takes one itself.
	if len(r.options) == 1 && len(r.unknown) == 0 && r.has("--help") && among("-h --help", r.Args[len(r.Args)-1].Text) {
		return
	}
	// It asks git about the working directory.
	r.touch(r.Word.With("."), effects.Access{Capabilities: rawx.Read, Suspected: effects.Known(r.Dir)})
	// What gh is told cannot go beyond its host, except by naming a file to send.
	r.unknowable = slices.DeleteFunc(r.unknowable, func(w word) bool { return !strings.Contains(w.Text, effects.Anything) })

	repository, ok := r.value("-R")
	if !ok {
		repository = r.Word.With(r.Shell.Getenv("GH_REPO"))
	}
	named := r.repositoryHost(repository, capabilities)
	if target, ok := r.ghTarget(); ok && r.repositoryHost(target, capabilities) {
		// After an option it may be a mere value, as one verb's flag takes a value for another.
		before := r.Args[slices.Index(r.Args[1:], target)]
		named = named || !strings.HasPrefix(before.Text, "-")
	}
	if host, ok := r.value("--hostname"); ok || !named {
		r.Record.Connect(r.Dir, r.Word.With(cmp.Or(host.Text, r.Shell.Getenv("GH_HOST"), "github.com")), capabilities)
	}
}

// ghTarget returns the operand that a verb acts on, if it could name a host.
func (r *run) ghTarget() (word, bool) {
	operands := r.operands
	if r.program.Names == "*" {
		operands = operands[min(1, len(operands)):] // The verb itself.
	}
	if len(operands) == 0 || strings.HasPrefix(operands[0].Text, "https://api.github.com/") {
		return word{}, false
	}
	isURL := strings.HasPrefix(operands[0].Text, "http") && strings.Contains(operands[0].Text, "://")
	return operands[0], isURL || slices.Index(r.command.Subcommand, "repo") == 0
}

// repositoryHost records access to the host in a URL, git@HOST:PATH or HOST/OWNER/NAME, and reports whether there is one.
func (r *run) repositoryHost(repository word, capabilities rawx.Capabilities) bool {
	switch text := repository.Text; {
	case strings.Contains(text, "://") || strings.HasPrefix(text, "git@"):
		r.connect(repository, capabilities)
	case strings.Count(text, "/") > 1:
		host, _, _ := strings.Cut(text, "/")
		r.Record.Connect(r.Dir, repository.With(host), capabilities)
	default:
		return false
	}
	return true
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
