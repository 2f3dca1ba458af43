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
		if ghReads(r); r.dashes >= 0 {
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

const containerOptions = `+ditTP --detach --interactive --tty --rm --init --read-only --no-deps -e,--env= --env-file=read -p,--publish= -w,--workdir= -u,--user= -l,--label= -m,--memory=
	--name= --network= --platform= --entrypoint=code --restart= --cpus= --pull= --add-host= -v,--volume= --mount=code --privileged!execute`

var dockerLook = Program{Names: "ps images logs inspect version info stats top port history ls", Options: `+aqft --all --quiet --follow --timestamps --no-trunc --no-stream --format= --filter=
	-n,--tail= --since= --until=`, Operands: handled, Needs: rawx.Read}

var docker = Program{Names: "docker podman", Options: "-v!info -D,--debug -H,--host=code -c,--context= --config=code", Subcommands: []Program{
	dockerLook,
	{Names: "run create", Options: containerOptions, Needs: rawx.Action, traits: wrapper, then: container},
	{Names: "exec", Options: containerOptions, Needs: rawx.Action, traits: wrapper, then: container},
	{Names: "build", Options: "-t,--tag= -f,--file=script --build-arg= --target= --platform= --secret=code -o,--output=maybe", Operands: "source", Needs: rawx.Action, Loads: "Dockerfile"},
	{Names: "cp", Options: "+aLq", Needs: rawx.Action, then: containerCopy},
	{Names: "save export", Options: "-o,--output=write", Operands: handled, Needs: rawx.Action},
	{Names: "push", Operands: handled, Needs: rawx.Action},
	{Names: "container image", Subcommands: []Program{
		dockerLook,
		{Names: "run create exec", Options: containerOptions, Needs: rawx.Action, traits: wrapper, then: container},
		{Names: "cp", Options: "+aLq", Needs: rawx.Action, then: containerCopy},
	}},
	{Names: "compose", Options: composeOptions, Loads: composeFiles, Subcommands: composeSubcommands},
}}

const (
	composeOptions = "-f,--file=script -p,--project-name= --profile= --env-file=read --project-directory=dir"
	composeFiles   = "compose.yaml compose.yml docker-compose.yaml docker-compose.yml"
)

var composeSubcommands = []Program{
	dockerLook,
	{Names: "run exec", Options: containerOptions, Needs: rawx.Action, Loads: composeFiles, traits: wrapper, then: container},
	{Names: "down", Options: "-v,--volumes", Operands: handled, Needs: rawx.Action},
}

// container judges what a container is given: the folders that it mounts, and a command.
func container(r *run) {
	r.roles = handled
	for _, volume := range r.values("-v") {
		if folder, rest, _ := strings.Cut(volume.Text, ":"); strings.ContainsAny(folder, "/.\x00") {
			access := effects.Edit
			if strings.HasSuffix(rest, ":ro") {
				access = effects.Read
			}
			r.touch(volume.With(folder), access.Below(everything))
		}
	}
	if len(r.operands) > 1 {
		r.inline(joinWords(r.operands[1:]))
	} else if r.Stdin.Given {
		r.codeOnStdin()
	}
}

// containerCopy is cp between this machine and a container, whose side has a colon.
func containerCopy(r *run) {
	r.roles = handled
	for i, operand := range r.operands {
		if _, inContainer := remoteHost(operand.Text); inContainer {
			continue
		}
		if i == 0 {
			r.judge("tree", operand)
		} else {
			r.touch(operand, effects.Write.Below(everything))
		}
	}
}

var kubectl = Program{Names: "kubectl oc", Options: `-n,--namespace= --context= --kubeconfig=code -s,--server=url -o,--output= -l,--selector= -c,--container= -A,--all-namespaces
	--all --force`, traits: inherits, Subcommands: []Program{
	{Names: "get describe top explain version api-resources events", Options: "-w,--watch --show-labels --sort-by= --field-selector= --client -f,--filename=tree", Operands: handled, Needs: rawx.Action},
	{Names: "logs", Options: "-f,--follow -p,--previous --tail= --since=", Operands: handled, Needs: rawx.Action},
	{Names: "exec run debug attach", Operands: handled, Needs: rawx.Action | rawx.Execute},
	{Names: "cp", Needs: rawx.Action, then: containerCopy},
	{Names: "apply", Options: kubectlFiles, Operands: handled, Needs: rawx.Action},
	{Names: "delete", Options: kubectlFiles, Operands: handled, Needs: rawx.Action},
	{Names: "*", Options: kubectlFiles, Operands: "maybe...", Needs: rawx.Action},
}}

const kubectlFiles = "-f,--filename=source -k,--kustomize=tree --from-file=source --from-env-file=read"
