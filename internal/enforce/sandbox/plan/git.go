package plan

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/git"
)

// accommodateGit keeps git from tripping over the files of a project that it cannot open.
func (p *Plan) accommodateGit(project string) {
	repo, found := git.At(project)
	var masked []string
	for _, mount := range p.Mounts {
		if name, inside := strings.CutPrefix(mount.Path, project+"/"); inside && (mount.Kind == Mask || mount.Kind == Placeholder) {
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
	if index, err := repo.Index(); err != nil || slices.ContainsFunc(masked, index.MayTrack) {
		p.GitConfig = git.MinimalStatCheck()
	}
}

func isGitMetadata(projects []string, name string) bool {
	return slices.ContainsFunc(projects, func(project string) bool { return git.IsMetadata(project, name) })
}
