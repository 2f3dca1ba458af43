package programs

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	ghShared = `-R,--repo= --json= -q,--jq= --template= --hostname= -h,--help `
	ghLists  = `-L,--limit= -s,--state,--status= -S,--search= -A,--author= -a,--assignee= -l,--label= -B,--base= -H,--head= -b,--branch= -e,--event= -u,--user= -j,--job=
		-i,--interval= -c,--comments --commit= --workflow= --attempt= --owner= --language= --sort= --order= --created= --updated= --milestone= --match= --filename= --extension=
		--color= --ref= --draft --all --watch --required --fail-fast --log --log-failed --exit-status --compact --name-only --patch --merged --yaml -v,--verbose -w,--web!action`
	ghChanges = `-t,--title,--subject= -b,--body= -F,--body-file,--notes-file=read -T=read -B,--base= -H,--head= -l,--label= -a,--assignee= -n,--notes= -c,--comment=? --reason=
		--description= --homepage= --source=list --add-label= --remove-label= --reviewer= -d,--delete-branch --draft -s,--squash -m,--merge -r,--rebase --admin --auto --fill -y,--yes`
)

// ghVerbs describes what may follow a noun such as "pr" or "issue".
var ghVerbs = []Program{
	{Names: "view", Options: ghLists, Operands: handled, then: ghReads},
	{Names: "list", aliases: "ls", Options: ghLists, Operands: handled, then: ghReads},
	{Names: "status checks diff watch get", Options: ghLists, Operands: handled, then: ghReads},
	{Names: "checkout", aliases: "co", Options: "-b,--branch= -f,--force --detach", Operands: handled, Needs: hooked, then: ghReads},
	{Names: "clone", Operands: "text change=.", then: func(r *run) {
		ghReads(r)
		if r.dashes >= 0 {
			r.inline(r.Word) // What follows is for git.
		}
	}},
	{Names: "download", Options: "-n,--name= -p,--pattern= -D,--dir=dir -O,--output=write --clobber", Operands: handled, Needs: hooked, then: ghReads},
	{Names: "create", aliases: "new", Options: ghChanges, Operands: "source...", then: ghActs},
	{Names: "merge", Options: ghChanges, Operands: handled, then: ghActs},
	{Names: "delete", aliases: "remove", Options: ghChanges, Operands: handled, then: ghActs},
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
	{Names: "api", Options: "-X,--method= -f,--raw-field= -F,--field=field -H,--header= --input=read -t= -p,--preview= --cache= --paginate --slurp --silent --verbose -i,--include", Operands: handled, then: ghAPI},
	{Names: "auth", traits: inherits, Subcommands: []Program{
		{Names: "status", Options: "-a,--active", then: ghReads},
		{Names: "token", Needs: rawx.Action, then: ghActs},
	}},
	{Names: "extension", aliases: "ext,extensions", Operands: "maybe...", Needs: rawx.Action, then: ghRunsCode},
	{Names: "codespace", aliases: "cs", Operands: "maybe...", Needs: rawx.Action, then: ghRunsCode},
	{Names: "alias config", Operands: "maybe...", Needs: rawx.Action, then: ghRunsCode},
	{Names: "help version completion", Operands: handled},
	{Names: "*", Operands: "maybe...", Needs: rawx.Action, then: ghActs},
}}

func ghReads(r *run) { r.github(web.Meaning{Capability: rawx.Read}) }

// ghRunsCode is for the nouns of which every verb but a look can start any program.
func ghRunsCode(r *run) {
	if len(r.operands) == 0 || !among("list ls get", r.operands[0].Text) {
		r.needs = rawx.Execute
	}
}

func ghActs(r *run) { r.github(web.Meaning{Capability: rawx.Action}) }

// github records access to the hosts that a gh command names, or else to the default one.
// If the meaning has no requests, they are for the repositories that the command works on.
func (r *run) github(meaning web.Meaning) {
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
	host, hasHost := r.value("--hostname")
	host = r.Word.With(cmp.Or(host.Text, r.Shell.Getenv("GH_HOST"), "github.com"))
	named := r.ghRepository(repository, host, meaning)
	if target, ok := r.ghTarget(); ok && r.ghRepository(target, host, meaning) {
		// After an option it may be a mere value, as one verb's flag takes a value for another.
		before := r.Args[slices.Index(r.Args[1:], target)]
		named = named || !strings.HasPrefix(before.Text, "-")
	}
	if hasHost || !named {
		for _, repo := range r.ghDefaultRepos(host.Text) {
			r.askGitHub(host.With("https://"+host.Text), repo, meaning)
		}
	}
}

// askGitHub records a gh command's requests to a host, for a repository if it is known.
func (r *run) askGitHub(host word, repo string, meaning web.Meaning) {
	if meaning.Requests == nil {
		request := policy.Request{Repo: repo}
		leavesRefs := among("pr issue label", r.ghNoun()) && !r.has("--delete-branch") && !among("merge update-branch develop revert", r.ghVerb())
		if meaning.Capability != rawx.Read && !leavesRefs {
			request.Branch = policy.AnyBranch
		}
		meaning.Requests = []policy.Request{request}
	}
	for _, request := range meaning.Requests {
		// The path that gh sends depends on the kind of host.
		request.Route, request.Repo = "", strings.Replace(request.Repo, ghPlaceholder, repo, 1)
		r.Record.Ask(r.Dir, host, meaning.Capability, request)
	}
}

func (r *run) ghNoun() string {
	return strings.Join(r.command.Subcommand[:min(1, len(r.command.Subcommand))], "")
}

// ghVerb returns the word after the noun, which is an operand if it has no description of its own.
func (r *run) ghVerb() string {
	if r.program.Names == "*" && len(r.operands) > 0 {
		return r.operands[0].Text
	}
	return strings.Join(r.command.Subcommand[min(1, len(r.command.Subcommand)):], " ")
}

// ghPlaceholder stands for the current repository in the path of `gh api`.
const ghPlaceholder = "{owner}/{repo}"

// ghDefaultRepos returns those that gh may choose on a host by the project's remotes, or "" alone if that is not known.
func (r *run) ghDefaultRepos(host string) (repos []string) {
	noun := r.ghNoun()
	isOfAccount := !among("pr issue repo run workflow release label secret variable api", noun) || noun == "repo" && among("create new list fork", r.ghVerb())
	if repo, inRepo := r.repo(); inRepo && !isOfAccount && !r.Record.Redirected() {
		urls, _ := repo.URLs(git.Transfer{All: true}, repo.Branch(r.Shell.Getenv), r.Shell.Getenv)
		for _, url := range urls {
			if origin, path := git.SplitURL(url); strings.HasSuffix(origin, "/"+host) || strings.HasSuffix(origin, "@"+host) {
				repos = append(repos, web.RepoAt(path))
			}
		}
	}
	if repos == nil {
		return []string{""}
	}
	return repos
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

// ghRepository records access to a URL, git@HOST:PATH, HOST/OWNER/NAME or OWNER/NAME, and reports whether a word is one of those.
func (r *run) ghRepository(repository, host word, meaning web.Meaning) bool {
	origin, path := git.SplitURL(repository.Text)
	switch slashes := strings.Count(path, "/"); {
	case strings.Contains(repository.Text, "://") || strings.HasPrefix(repository.Text, "git@"):
	case slashes > 1:
		origin, path, _ = strings.Cut(repository.Text, "/")
		origin = "https://" + origin
	case slashes == 1:
		origin, path = "https://"+host.Text, repository.Text
	default:
		return false
	}
	repo := ""
	if names := strings.SplitN(path, "/", 3); len(names) > 1 && effects.Known(names[0]+names[1]) {
		repo = web.RepoAt(names[0] + "/" + names[1])
	}
	r.askGitHub(repository.With(origin), repo, meaning)
	return true
}

func ghAPI(r *run) {
	method, _ := r.value("-X")
	method.Text = strings.ToUpper(method.Text)
	for _, field := range r.values("-F") {
		_, value, _ := strings.Cut(field.Text, "=")
		r.atFile(field.With(value))
	}
	var body []word
	if r.has("--input") || method.Text != "GET" && r.has("-f", "-F") {
		body = r.ghBody()
	}
	request := webRequest(method.Text, body)
	request.Header = headerOf(r.values("-H"))
	if len(r.operands) == 1 {
		path, _, _ := strings.Cut(strings.ReplaceAll(r.operands[0].Text, effects.Number, "0"), "?")
		path = strings.Replace(strings.TrimPrefix(path, "https://api.github.com"), ":owner/:repo", ghPlaceholder, 1)
		if effects.Known(path) && !strings.Contains(path, "://") {
			request.URL = &url.URL{Path: "/" + strings.TrimPrefix(path, "/")}
		}
	}
	r.github(request.Meaning())
}

// ghBody returns what `gh api graphql` sends for its fields. A variable that is not known is left out, so it names no repository.
func (r *run) ghBody() []word {
	query, variables := "", map[string]string{}
	for _, field := range slices.Concat(r.values("-f"), r.values("-F")) {
		switch name, value, _ := strings.Cut(field.Text, "="); {
		case r.has("--input") || field.Open() || !effects.Known(name) || name == "query" && (query != "" || !field.Known()):
			return unknownBody()
		case name == "query":
			query = value
		case field.Known() && !strings.ContainsAny(value, "@{"):
			variables[name] = value
		}
	}
	body, _ := json.Marshal(struct { // Strings cannot fail.
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{query, variables})
	return []word{effects.Literal(string(body))}
}
