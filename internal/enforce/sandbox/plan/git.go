package plan

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// isGitMetadata reports whether name is a project's .git, or a file in it that is no hook.
func isGitMetadata(projects []string, name string) bool {
	return !strings.Contains(name+"/", "/hooks/") && slices.ContainsFunc(projects, func(project string) bool {
		return fspath.Within(path.Join(project, ".git"), name)
	})
}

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
	excludeFile := path.Join(repo.CommonDir, "info", "exclude")
	if info, err := os.Lstat(excludeFile); err == nil && info.Mode().IsRegular() {
		switch enclosing := p.Enclosing(excludeFile); enclosing.Kind {
		case Bind:
			p.put(Mount{Path: excludeFile, Kind: Overlay, Text: git.ReadFile(excludeFile) + "\n" + ignoreRules(masked)})
		case Overlay:
			p.put(Mount{Path: excludeFile, Kind: Overlay, Text: enclosing.Text + ignoreRules(masked)})
		default:
		}
	}
	// A mask has its file's size and time, so a git that compares no more than those finds a tracked one unchanged.
	tracked, _ := repo.Tracked()
	if p.GitConfig == nil && slices.ContainsFunc(tracked, func(name string) bool { return slices.Contains(masked, name) }) {
		p.GitConfig = [][2]string{{"core.checkStat", "minimal"}, {"core.trustctime", "false"}}
	}
}

func ignoreRules(names []string) string {
	var rules strings.Builder
	escapeBlanks := strings.NewReplacer(" ", `\ `, "\n", "?")
	for _, name := range names {
		rules.WriteString("/" + escapeBlanks.Replace(text.EscapeGlob(name)) + "\n")
	}
	return rules.String()
}
