package plan

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/git"
)

// forGit returns the plan with what keeps git from tripping over the files of some work trees that it cannot open.
func (p *Plan) forGit(workTrees []string) *Plan {
	adapted := *p
	adapted.Mounts = slices.Clone(p.Mounts)
	for _, top := range workTrees {
		adapted.accommodateGit(top)
	}
	return &adapted
}

// gitInputs changes when [Plan.forGit] could give another result for the same plan. An index is large, so it goes by size.
func gitInputs(workTrees []string) string {
	var inputs strings.Builder
	for _, top := range workTrees {
		if repo, found := git.At(top); found {
			inputs.WriteString(git.ReadFile(repo.ExcludeFile()))
			if index, err := os.Stat(path.Join(repo.GitDir, "index")); err == nil {
				fmt.Fprintln(&inputs, index.Size())
			}
		}
	}
	return inputs.String()
}

func (p *Plan) accommodateGit(project string) {
	repo, found := git.At(project)
	var masked []string
	for _, mount := range p.Mounts {
		if name, inside := strings.CutPrefix(mount.Path, project+"/"); inside && (mount.IsHiding() || mount.Kind == Placeholder) {
			masked = append(masked, name)
		}
	}
	if !found || len(masked) == 0 {
		return
	}
	// Untracked ones are ignored, or `git add -A` would fail on them and `git clean` try to remove them.
	excludeFile := repo.ExcludeFile()
	if info, err := os.Lstat(excludeFile); err == nil && info.Mode().IsRegular() {
		switch enclosing := p.Enclosing(excludeFile); enclosing.Kind {
		case Bind:
			p.put(Mount{Path: excludeFile, Kind: Overlay, Text: git.ReadFile(excludeFile) + "\n" + git.IgnoreLines(masked)})
		case Overlay:
			p.put(Mount{Path: excludeFile, Kind: Overlay, Text: enclosing.Text + git.IgnoreLines(masked)})
		default:
		}
	}
	// A mask has its file's size and time, so a git that compares no more than those finds a tracked one unchanged.
	// If the index cannot be read, any file may be tracked.
	isMasked := func(name string) bool { _, found := slices.BinarySearch(masked, name); return found }
	if index, err := repo.Index(); err != nil || slices.ContainsFunc(index.Files, isMasked) || slices.ContainsFunc(masked, index.IsSparse) {
		p.GitConfig = git.MinimalStatCheck()
	}
}

func isGitMetadata(projects []string, name string) bool {
	return slices.ContainsFunc(projects, func(project string) bool { return git.IsMetadata(project, name) })
}
