package unconfined

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/rawx"
)

var errNoRepository = errors.New("there is no repository")

func errMade(repository string) error {
	return fmt.Errorf("a program could have written the config of %s, which is not the project's repository", repository)
}

// pinRemote names the folder that a server is to open with no link in the way.
func (g *gitRun) pinRemote() error {
	target := &g.command[len(g.command)-1]
	if rest, inHome := strings.CutPrefix(*target, "~/"); inHome {
		*target = filepath.Join(g.env["HOME"], rest)
	}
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
	return fmt.Errorf("%w at %s", errNoRepository, *target)
}

// pinRepository checks the repository that git finds now, and keeps git from finding another that appears later.
func (g *gitRun) pinRepository() error {
	// Git stops at the first part that there is none of: a bare repository has no top.
	answer, failure := g.ask("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel")
	parts := append(strings.Split(answer, "\n"), "", "")
	repo := git.Repo{GitDir: parts[0], CommonDir: parts[1], Top: parts[2]}
	switch {
	case repo.GitDir == "" && failure != nil && slices.Contains([]string{"push", "pull", "fetch"}, g.command[0]):
		return fmt.Errorf("%w to use here: %w", errNoRepository, failure)
	case repo.GitDir == "":
		g.options = append(g.options, git.NoRepository)
		return nil
	case !filepath.IsAbs(repo.GitDir) || !filepath.IsAbs(repo.CommonDir):
		return errors.New("git is older than 2.31, or the repository's name holds a line break")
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
	switch {
	case !g.reach.mayHaveMade(repo.CommonDir) && !g.reach.mayHaveMade(repo.GitDir):
		return nil
	case !g.reach.isProject(repo):
		return errMade(repo.GitDir)
	}
	// The project's config and hooks are protected, and the rest of its repository is the agent's to write.
	if err := errors.Join(repo.RefuseLinks(), repo.RefuseOldRemotes()); err != nil {
		return err
	}
	return g.refuseUnreadableAlternates()
}

// refuseUnreadableAlternates fails if git could push or copy the commits of a repository that is closed to the agent.
func (g *gitRun) refuseUnreadableAlternates() error {
	if !g.repo.HasAlternates() {
		return nil
	}
	// This also lists the alternates' own alternates.
	answer, err := g.ask("-c", "core.quotePath=false", "count-objects", "-v")
	for line := range strings.SplitSeq(answer, "\n") {
		if folder, isAlternate := strings.CutPrefix(line, "alternate: "); isAlternate {
			// Links could be planted in a folder that the agent can write.
			resolved, err := filepath.EvalSymlinks(folder)
			if err != nil || !filepath.IsAbs(folder) || !g.reach.permits(rawx.Read, resolved) || g.reach.mayWrite(resolved) {
				return fmt.Errorf("git borrows objects from %s, which is not granted for reading alone", folder)
			}
		}
	}
	return err
}
