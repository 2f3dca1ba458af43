package programs

import (
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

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
		if folder, rest, _ := strings.Cut(volume.Text, ":"); strings.ContainsAny(folder, "/."+effects.Hole) {
			access := effects.Edit
			if strings.HasSuffix(rest, ":ro") {
				access = effects.Read
			}
			r.touch(volume.With(folder), access.Below(policy.Tree{}))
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
			r.touch(operand, effects.Write.Below(policy.Tree{}))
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
