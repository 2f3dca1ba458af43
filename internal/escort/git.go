package escort

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/gitrepo"
	"example.com/remit/internal/sandbox"
)

// gitRun is one run of the real git.
type gitRun struct {
	escort
	program string
	// options come before the subcommand, and command is the subcommand with its arguments.
	options, command []string
	// repo is zero until it has been found, and if there is none.
	repo   gitrepo.Repo
	config gitrepo.Config
}

// git runs git outside if nothing that it obeys is within the agent's reach, and otherwise in the sandbox.
func (e escort) git(args []string) (int, error) {
	g := gitRun{escort: e}
	g.options, g.command = splitGitArguments(args)
	var env environment
	var err error
	if g.program, err = e.find("git"); err == nil {
		env, err = g.secure()
	}
	switch {
	case err != nil:
		return e.confined(untrusted("git", args), e.env, err)
	case g.changesWorkTree():
		if err := g.refuseHalfAPull(); err != nil {
			return 0, err
		}
		g.fetchLargeFiles(env)
		return e.confined(sandbox.Call{Argv: append([]string{"git"}, args...)}, e.unpinned(), errChangesWorkTree)
	default:
		return e.outside(g.program, slices.Concat(g.options, withoutCheckout(g.command)), env)
	}
}

func splitGitArguments(args []string) (options, command []string) {
	takeValues := []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--super-prefix", "--attr-source", "--shallow-file"}
	end := 0
	for ; end < len(args) && strings.HasPrefix(args[end], "-"); end++ {
		if slices.Contains(takeValues, args[end]) {
			end++
		}
	}
	end = min(end, len(args))
	return slices.Clone(args[:end]), slices.Clone(args[end:])
}

// isServer reports whether a subcommand is the far end of a fetch or push, which git starts itself for a remote that is a folder.
func isServer(subcommand string) bool {
	return subcommand == "receive-pack" || subcommand == "upload-pack" || subcommand == "upload-archive"
}

// secure ties the run to the repository that it has checked, and returns its environment. An error says why it must stay in.
func (g *gitRun) secure() (environment, error) {
	switch {
	case len(g.command) == 0 || g.command[0] == "clone" || g.command[0] == "init":
		// There is no repository yet to obey.
		return g.plainEnvironment(), nil
	case isServer(g.command[0]):
		return g.plainEnvironment(), g.secureRemote()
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
	return g.env.withLent("GIT_EXEC_PATH", g.Folder).withLent("PATH", strings.TrimSuffix(helpers, "\n")+":"+g.safePath()).
		with(hooksVariable, hooks).
		withSettings(append(confinedDrivers(g.config),
			gitrepo.Setting{Key: "core.hooksPath", Value: standIns},
			gitrepo.Setting{Key: "core.fsmonitor", Value: "false"},
			// A submodule's git would be confined, and fail the whole fetch for want of keys.
			gitrepo.Setting{Key: "fetch.recurseSubmodules", Value: "false"},
		)), nil
}

func (g *gitRun) plainEnvironment() environment { return g.env.with("PATH", g.safePath()) }

// ask returns what git prints for a question that runs no other program, whatever the config says.
func (g *gitRun) ask(question ...string) (string, error) {
	command := exec.Command(g.program, slices.Concat(g.options, []string{"--no-pager"}, question)...)
	command.Env = g.plainEnvironment().list()
	answer, err := command.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("git %s: %s", question[0], strings.TrimSpace(string(failure.Stderr)))
	}
	return string(answer), err
}

// secureRemote names the folder that a server is to open with no link in the way.
func (g *gitRun) secureRemote() error {
	target := &g.command[len(g.command)-1]
	for _, candidate := range []string{*target, *target + ".git"} {
		resolved, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		if *target, err = filepath.Abs(resolved); err != nil || g.reach.mayHaveMade(*target) {
			return errMade(*target)
		}
		return nil
	}
	return fmt.Errorf("there is no repository at %s", *target)
}

func errMade(repository string) error {
	return fmt.Errorf("a program could have written the config of %s, which is not the project's repository", repository)
}

// pinRepository checks the repository that git finds now, and keeps git from finding another that appears later.
func (g *gitRun) pinRepository() error {
	// Git stops at the first part that there is none of: a bare repository has no top.
	answer, _ := g.ask("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel")
	parts := append(strings.Split(answer, "\n"), "", "")
	repo := gitrepo.Repo{GitDir: parts[0], CommonDir: parts[1], Top: parts[2]}
	switch {
	case repo.GitDir == "":
		g.options = append(g.options, "--git-dir="+os.DevNull)
		return nil
	case !filepath.IsAbs(repo.GitDir) || !filepath.IsAbs(repo.CommonDir):
		return errors.New("git is older than 2.31, or the repository's name holds a line break")
	case !g.reach.isProject(repo) && (g.reach.mayHaveMade(repo.CommonDir) || g.reach.mayHaveMade(repo.GitDir)):
		return errMade(repo.GitDir)
	}
	g.repo, g.options = repo, append(g.options, "--git-dir="+repo.GitDir)
	if repo.Top != "" {
		g.options = append(g.options, "--work-tree="+repo.Top)
	} else {
		g.env = g.env.with("GIT_IMPLICIT_WORK_TREE", "0")
	}
	if repo.GitDir != repo.CommonDir {
		g.env = g.env.withLent("GIT_COMMON_DIR", repo.CommonDir)
	}
	return nil
}

// readConfig fails if the agent could have written one of git's config files.
func (g *gitRun) readConfig() error {
	// An old way to name a remote, which no verdict sees and no sandbox protects.
	for _, folder := range []string{"remotes", "branches"} {
		if files, _ := os.ReadDir(filepath.Join(g.repo.CommonDir, folder)); len(files) > 0 && g.repo.GitDir != "" {
			return fmt.Errorf("git takes remotes from %s, which the agent can write", filepath.Join(g.repo.CommonDir, folder))
		}
	}
	answer, err := g.ask("config", "--list", "--show-origin", "--null")
	for fields := strings.Split(answer, "\x00"); len(fields) > 2; fields = fields[2:] {
		file, isFile := strings.CutPrefix(fields[0], "file:")
		key, value, _ := strings.Cut(fields[1], "\n")
		// A work tree's own file is protected only once it exists.
		isWorktrees := file == filepath.Join(g.repo.GitDir, "config.worktree")
		if isFile && g.reach.mayWrite(file) || isWorktrees && !gitrepo.IsInert(key) {
			return fmt.Errorf("git takes settings from %s, which the agent can write", filepath.Clean(file))
		}
		g.config = append(g.config, gitrepo.Setting{Key: key, Value: value})
	}
	return err
}
