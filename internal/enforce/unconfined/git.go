package unconfined

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/git"
)

// gitRun is one run of the real git.
type gitRun struct {
	wrapper
	program string
	// options come before the subcommand, and command is the subcommand with its arguments.
	options, command []string
	// repo is zero until it has been found, and if there is none.
	repo   git.Repo
	config git.Config
}

// git runs git outside if nothing that it obeys is within the agent's reach, and otherwise in the sandbox.
func (e wrapper) git(args []string) (int, error) {
	g := gitRun{wrapper: e}
	g.options, g.command = git.SplitArguments(args)
	var env environment
	var err error
	if g.program, err = e.find("git"); err == nil {
		env, err = g.secure()
	}
	part := strings.Join(append([]string{"git"}, g.command[:min(1, len(g.command))]...), " ")
	switch {
	case errors.Is(err, errNotFound), errors.Is(err, errNoRepository):
		return 0, err
	case err != nil:
		return e.confined(part, untrusted("git", args), e.env, err)
	}
	reason := g.checkoutReason()
	if reason == nil {
		return e.outside(g.program, slices.Concat(g.options, git.WithoutCheckout(g.command)), env)
	}
	if err := g.refuseHalfAPull(); err != nil {
		return 0, err
	}
	g.fetchLargeFiles(env)
	return e.confined(part, sandbox.Call{Argv: append([]string{"git"}, args...)}, e.unpinned(), reason)
}

// secure ties the run to the repository that it has checked, and returns its environment. An error says why it must stay in.
func (g *gitRun) secure() (environment, error) {
	switch {
	case len(g.command) == 0 || g.command[0] == "init":
		// There is no repository yet to obey.
		return g.plainEnvironment(), nil
	case g.command[0] == "clone":
		return g.secureClone()
	case git.IsServer(g.command[0]):
		return g.plainEnvironment(), g.pinRemote()
	}
	if err := g.pinRepository(); err != nil {
		return nil, err
	}
	if err := g.readConfig(); err != nil {
		return nil, err
	}
	// Git names no folder where there is no repository, or where core.hooksPath is empty to turn hooks off.
	hooks, _ := g.ask("rev-parse", "--path-format=absolute", "--git-path", "hooks")
	hooks = strings.TrimSuffix(hooks, "\n")
	standIns, err := g.standInsFor(hooks)
	if err != nil {
		return nil, err
	}
	helpers, err := g.ask("--exec-path")
	if err != nil {
		return nil, err
	}
	// Git looks in its exec path first, also for git, so this brings each one that it starts back here.
	return g.env.withLent("GIT_EXEC_PATH", g.Folder).withLent("PATH", g.safePath(strings.TrimSuffix(helpers, "\n"))).
		with(hooksVariable, hooks).
		withSettings(append(g.confinedDrivers(),
			git.Setting{Key: "core.hooksPath", Value: standIns},
			git.Setting{Key: "core.fsmonitor", Value: "false"},
			// A submodule's git would be confined, and fail the whole fetch for want of keys.
			git.Setting{Key: "fetch.recurseSubmodules", Value: "false"},
		)), nil
}

// secureClone keeps the files that a clone checks out from being run by the user's hooks and filters.
// The gits that it starts do not come back here: they would be confined, as the new repository is within reach.
func (g *gitRun) secureClone() (environment, error) {
	if err := g.readConfig(git.NoRepository); err != nil {
		return nil, err
	}
	settings := g.confinedDrivers()
	// With neither of these there are no hooks, and Git LFS must be able to install its own.
	if g.config.Get(git.HooksKey) != "" || g.config.Get("init.templatedir") != "" || g.env["GIT_TEMPLATE_DIR"] != "" {
		settings = append(settings, git.Setting{Key: "core.hooksPath", Value: os.DevNull})
	}
	return g.env.withLent("PATH", g.safePath()).withSettings(settings), nil
}

func (g *gitRun) plainEnvironment() environment { return g.env.with("PATH", g.safePath()) }

// ask returns what git prints for a question that runs no other program, whatever the config says.
func (g *gitRun) ask(question ...string) (string, error) {
	command := exec.Command(g.program, slices.Concat(g.options, []string{"--no-pager"}, question)...)
	command.Env = g.plainEnvironment().list()
	answer, err := command.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("git says %q", strings.TrimSpace(string(failure.Stderr)))
	}
	return string(answer), err
}
