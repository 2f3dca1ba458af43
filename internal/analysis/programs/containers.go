package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const containerOptions = `+ditTP --detach --interactive --tty --rm --init --read-only --no-deps -e,--env= --env-file=read -p,--publish= -w,--workdir= -u,--user= -l,--label= -m,--memory=
	--name= --network= --platform= --entrypoint=code --restart= --cpus= --pull= --add-host= -v,--volume= --mount= --label-file=read --cidfile=write
	--privileged!execute --cap-add=code --device=code --device-cgroup-rule=code --security-opt=code --pid=code --userns=code --volumes-from=code --use-api-socket!execute`

const lookOptions = "+aqft --all --quiet --follow --timestamps --no-trunc --no-stream --format= --filter= -n,--tail= --since= --until="

var dockerLook = Program{Names: "ps images logs inspect version info stats top port history ls", Options: lookOptions, Operands: handled, Needs: rawx.Read}

// Most of docker's commands are also written after the kind of thing that they are for.
var docker = Program{Names: "docker podman", Options: "-v!info -D,--debug -H,--host=code -c,--context= --config=code", each: compose, Subcommands: []Program{
	{Names: "ps", aliases: "container ls,container list,container ps", Options: lookOptions, Operands: handled, Needs: rawx.Read},
	{Names: "images", aliases: "image ls,image list", Options: lookOptions, Operands: handled, Needs: rawx.Read},
	{Names: "logs", aliases: "container logs", Options: lookOptions, Operands: handled, Needs: rawx.Read},
	{Names: "stats", aliases: "container stats", Options: lookOptions, Operands: handled, Needs: rawx.Read},
	{Names: "history", aliases: "image history", Options: lookOptions, Operands: handled, Needs: rawx.Read},
	{Names: "inspect", aliases: "container inspect,image inspect", Options: lookOptions, Operands: handled, Needs: rawx.Read},
	dockerLook,
	{Names: "run", aliases: "container run", Options: containerOptions, Needs: rawx.Action, traits: wrapper, then: container},
	{Names: "create", aliases: "container create", Options: containerOptions, Needs: rawx.Action, traits: wrapper, then: container},
	{Names: "exec", aliases: "container exec", Options: containerOptions, Needs: rawx.Action, traits: wrapper, then: container},
	{Names: "build", aliases: "image build,builder build,buildx build,buildx b", Options: "-t,--tag= -f,--file=script --build-arg= --target= --platform= --secret=code --ssh=code --allow=code --iidfile=write --metadata-file=write -o,--output=maybe --build-context=keyed", Operands: "source", Needs: rawx.Action, Loads: "Dockerfile"},
	{Names: "cp", aliases: "container cp", Options: "+aLq", Needs: rawx.Action, then: containerCopy},
	{Names: "save", aliases: "image save", Options: "-o,--output=write", Operands: handled, Needs: rawx.Action},
	{Names: "export", aliases: "container export", Options: "-o,--output=write", Operands: handled, Needs: rawx.Action},
	{Names: "load", aliases: "image load", Options: "-i,--input=read", Operands: handled, Needs: rawx.Action},
	{Names: "import", aliases: "image import", Operands: "source...", Needs: rawx.Action},
	{Names: "push", aliases: "image push", Operands: handled, Needs: rawx.Action},
	{Names: "pull", aliases: "image pull", Operands: handled, Needs: rawx.Action},
	{Names: "tag", aliases: "image tag", Operands: handled, Needs: rawx.Action},
	{Names: "rmi", aliases: "image rm,image remove,image rmi", Options: "-f,--force", Operands: handled, Needs: rawx.Action},
	{Names: "rm", aliases: "container rm,container remove", Options: "-f,--force -v,--volumes", Operands: handled, Needs: rawx.Action},
	{Names: "kill", aliases: "container kill", Operands: handled, Needs: rawx.Action},
	{Names: "stop", aliases: "container stop", Operands: handled, Needs: rawx.Action},
	{Names: "start", aliases: "container start", Operands: handled, Needs: rawx.Action},
	{Names: "restart", aliases: "container restart", Operands: handled, Needs: rawx.Action},
	{Names: "commit", aliases: "container commit", Operands: handled, Needs: rawx.Action},
	{Names: "volume", Subcommands: []Program{dockerLook, {Names: "create", Options: "-o,--opt=code -d,--driver= --label=", Operands: handled, Needs: rawx.Action}}},
	// These can mount any folder, by what a file or an image says.
	{Names: "bake", aliases: "buildx bake,buildx f,builder bake", Operands: "maybe...", Needs: rawx.Action | rawx.Execute},
	{Names: "plugin service stack", Subcommands: []Program{dockerLook, {Names: "*", Operands: "maybe...", Needs: rawx.Action | rawx.Execute}}},
	{Names: "container image builder buildx", Subcommands: []Program{dockerLook}},
	{Names: "compose", Options: composeOptions, Loads: composeFiles, Subcommands: composeSubcommands},
}}

const (
	composeOptions = "-f,--file=read -p,--project-name= --profile= --env-file=read --project-directory=dir"
	composeFiles   = "compose.yaml compose.yml docker-compose.yaml docker-compose.yml"
)

var composeSubcommands = []Program{
	dockerLook,
	{Names: "run exec", Options: containerOptions, Needs: rawx.Action, Loads: composeFiles, traits: wrapper, then: container},
	{Names: "config", aliases: "convert", Options: "-q,--quiet --services --volumes --images --profiles --format= -o,--output=write", Operands: handled, Needs: rawx.Read},
	{Names: "down", Options: "-v,--volumes", Operands: handled, Needs: rawx.Action},
}

// compose judges the files that describe a project. To check them is only to read them, unless they lead to other files.
func compose(r *run) {
	if r.Name != "docker-compose" && slices.Index(r.command.Subcommand, "compose") != 0 {
		return
	}
	var files []word
	for _, g := range r.options {
		if g.role == "read" && g.is("--file") {
			files = append(files, g.value)
		}
	}
	if r.program.Names == "config" && r.leadsBeyond(files) {
		r.needs |= rawx.Action
	}
	for _, file := range files {
		if r.needs&rawx.Action != 0 {
			r.script(file)
		}
	}
}

// leadsBeyond reports whether compose, given these files, may read others and print what they hold.
func (r *run) leadsBeyond(files []word) bool {
	if len(files) == 0 {
		for name := range strings.FieldsSeq(composeFiles + " " + strings.ReplaceAll(composeFiles, ".y", ".override.y")) {
			files = append(files, effects.Literal(name))
		}
		// With none here, it looks in the folders above.
		if !slices.ContainsFunc(files[:len(files)/2], r.mayExist) || r.Shell.Getenv("COMPOSE_FILE") != "" {
			return true
		}
	}
	return r.Record.Fills() || slices.ContainsFunc(files, func(file word) bool {
		if !file.Known() || file.Text == "-" || strings.Contains(file.Text, "://") || r.mayExist(file.With(path.Dir(file.Text)+"/.env")) {
			return true
		}
		// YAML can spell a key with escapes and tags.
		return r.mayExist(file) && slices.ContainsFunc([]string{"_file", "include", "extends", `\`, "!", effects.Hole}, func(sign string) bool {
			return strings.Contains(r.content(file), sign)
		})
	})
}

// container judges what a container is given: the folders that it mounts, and a command.
func container(r *run) {
	r.roles = handled
	for _, volume := range r.values("-v") {
		if parts := strings.Split(volume.Text, ":"); strings.ContainsAny(parts[0], "/."+effects.Hole) && (len(parts) > 1 || !volume.Known()) {
			r.mount(volume.With(parts[0]), len(parts) > 2 && slices.Contains(strings.Split(parts[2], ","), "ro"))
		}
	}
	for _, mount := range r.values("--mount") {
		r.mountByFields(mount)
	}
	if len(r.operands) > 1 {
		r.inline(joinWords(r.operands[1:]))
	} else if r.Stdin.Given {
		r.codeOnStdin()
	}
}

func (r *run) mount(folder word, isReadOnly bool) {
	access := effects.Edit
	if isReadOnly {
		access = effects.Read
	}
	r.touch(folder, access.Below(policy.Tree{}))
}

// mountByFields judges a value such as type=bind,source=.,target=/app.
func (r *run) mountByFields(mount word) {
	fields := map[string]string{"type": "volume"}
	for field := range strings.SplitSeq(mount.Text, ",") {
		key, value, hasValue := strings.Cut(field, "=")
		if !hasValue {
			value = "true"
		}
		key = strings.ToLower(strings.TrimSpace(key))
		fields[cmp.Or(map[string]string{"src": "source", "ro": "readonly"}[key], key)] = value
	}
	switch kind := fields["type"]; {
	case !mount.Known() || strings.ContainsAny(mount.Text, "\"\n") || fields["volume-opt"] != "" || !among("bind volume tmpfs", kind):
		r.inline(mount)
	case kind == "bind":
		r.mount(mount.With(fields["source"]), among("true 1", fields["readonly"]))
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
			r.touch(operand, effects.Write.Below(policy.Tree{}))
		}
	}
}

var kubectl = Program{Names: "kubectl oc", Options: `-n,--namespace= --context= --kubeconfig=code -s,--server=url -o,--output= -l,--selector= -c,--container= -A,--all-namespaces
	--all --force`, traits: inherits, each: kubectlReads, Subcommands: []Program{
	{Names: "get describe top explain version api-resources events", Options: "-w,--watch --show-labels --sort-by= --field-selector= --client -f,--filename=tree", Operands: handled, Needs: rawx.Action},
	{Names: "logs", Options: "-f,--follow -p,--previous --tail= --since=", Operands: handled, Needs: rawx.Action},
	{Names: "exec run debug attach", Operands: handled, Needs: rawx.Action | rawx.Execute},
	{Names: "cp", Needs: rawx.Action, then: containerCopy},
	{Names: "apply", Options: kubectlFiles, Operands: handled, Needs: rawx.Action},
	{Names: "delete", Options: kubectlFiles, Operands: handled, Needs: rawx.Action},
	{Names: "*", Options: kubectlFiles, Operands: "maybe...", Needs: rawx.Action},
}}

const kubectlFiles = "-f,--filename=source -k,--kustomize=tree --from-file=keyed --from-env-file=read"

// kubectlReads records the template in -o go-template-file=FILE and its like, and the manifests in a folder.
func kubectlReads(r *run) {
	for _, format := range r.values("-o") {
		if _, file, found := strings.Cut(format.Text, "file="); found {
			r.judge("read", format.With(file))
		}
	}
	for _, name := range r.values("--filename") {
		for folder := range strings.SplitSeq(name.Text, ",") {
			if r.mayExist(name.With(folder)) {
				r.touch(name.With(folder), effects.Read.Below(policy.Tree{Types: []string{"*.json", "*.yaml", "*.yml"}, OpenLinks: true}))
			}
		}
	}
}
