package git

import (
	"path"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
)

// ProtectedConfig returns the patterns of the files, wherever they lie, that make git run code.
// Their folders are included, since replacing a folder replaces its files.
func ProtectedConfig() []string {
	return []string{
		"/**/.git", "/**/.git/hooks/**", "/**/.git/config", "/**/.git/**/config.worktree",
		"/**/.git/modules/**/hooks/**", "/**/.git/modules/**/config",
		// Git would obey these if a worktree's record lost its commondir.
		"/**/.git/worktrees/*/hooks/**", "/**/.git/worktrees/*/config",
		// These say where a work tree's config is, and which work trees "./" covers.
		"/**/.git/**/commondir", "/**/.git/worktrees/**/gitdir",
	}
}

// ProtectedIn is [ProtectedConfig] for a repository's folder of another name than .git, such as a bare one that has worktrees.
func ProtectedIn(folder string) (patterns []string) {
	for _, name := range []string{"hooks/**", "config", "config.worktree", "commondir"} {
		patterns = append(patterns, text.EscapeGlob(folder)+"/"+name, text.EscapeGlob(folder)+"/worktrees/*/"+name)
	}
	for _, name := range []string{"worktrees/*/gitdir", "modules/**/hooks/**", "modules/**/config", "worktrees/*/modules/**/{config,hooks/**}"} {
		patterns = append(patterns, text.EscapeGlob(folder)+"/"+name)
	}
	return patterns
}

// ConfigBelow returns where a repository's config would lie below a folder within a .git.
func ConfigBelow(folder string) []string {
	if !strings.Contains(strings.ToLower(folder), "/.git/") {
		return nil
	}
	return []string{folder + "/config", folder + "/name/config"}
}

// Part is a kind of protected file that git makes in the course of ordinary work.
type Part uint8

const (
	// OtherPart is anything else, such as a hook.
	OtherPart Part = iota
	// ConfigPart holds settings. Git replaces it by renaming its lock.
	ConfigPart
	// PointerPart names another folder of git's: a commondir, a gitdir, or a .git that is no folder.
	PointerPart
	// SamplePart is a sample hook, which git never runs.
	SamplePart
)

// LockSuffix ends the name under which git prepares a file's next content.
const LockSuffix = ".lock"

// PartOf tells by its name what a file of [ProtectedConfig] is.
func PartOf(name string) Part {
	folder, base := path.Split(name)
	switch {
	case strings.HasSuffix(folder, "/hooks/") && strings.HasSuffix(base, ".sample"):
		return SamplePart
	case strings.HasSuffix(folder, "/hooks/"):
		return OtherPart
	case base == "config", base == "config.worktree":
		return ConfigPart
	case base == ".git", base == "commondir", base == "gitdir":
		return PointerPart
	default:
		return OtherPart
	}
}

// PointerTarget returns the path that a pointer with this content names.
func PointerTarget(name, content string) (target string, ok bool) {
	if target, ok = strings.TrimRight(content, "\r\n"), true; path.Base(name) == ".git" {
		target, ok = strings.CutPrefix(target, "gitdir: ")
	}
	ok = ok && target != "" && target == strings.TrimSpace(target) && !strings.ContainsAny(target, "\x00\n")
	if !path.IsAbs(target) {
		// Uncleaned, since ".." after a link leads elsewhere than it seems to.
		target = path.Dir(name) + "/" + target
	}
	return target, ok
}

// IsMetadata reports whether name is the .git of the work tree at top, or a file in it that is no hook.
func IsMetadata(top, name string) bool {
	return !strings.Contains(name+"/", "/hooks/") && fspath.Within(path.Join(top, ".git"), name)
}
