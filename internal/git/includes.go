package git

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/text"
)

// condition is that of an includeIf section in a file.
type condition struct{ text, file string }

// outcome is whether a condition holds.
type outcome int

const (
	unmet outcome = iota
	met
	// undecided depends on what Remit cannot see, such as git's version.
	undecided
)

func outcomeOf(holds bool) outcome {
	if holds {
		return met
	}
	return unmet
}

// Includes returns the file that a setting in a config file includes, on whatever condition.
func (s Setting) Includes(file, home string) (string, bool) {
	if section, _, variable := splitKey(s.Key); !among("include includeif", section) || variable != "path" {
		return "", false
	}
	// The path is not cleaned, since ".." may follow a link.
	if rest, inHome := strings.CutPrefix(s.Value, "~/"); inHome {
		return home + "/" + rest, true
	}
	if path.IsAbs(s.Value) {
		return s.Value, true
	}
	dir, _ := path.Split(file)
	return dir + s.Value, true
}

// included returns the existing file that a setting has git read, or "".
func (c *configReader) included(setting Setting, file string) (string, error) {
	section, test, variable := splitKey(setting.Key)
	if setting.Key != "include.path" && (section != "includeif" || test == "" || variable != "path") {
		return "", nil
	}
	result, cond := met, condition{test, file}
	if test != "" {
		var err error
		if result, err = c.evaluate(cond); result == unmet || err != nil {
			return "", err
		}
	}
	home := c.getenv("HOME")
	target, _ := setting.Includes(file, home)
	if setting.NoValue || !path.IsAbs(target) || !canExpand(setting.Value, home) {
		return "", fmt.Errorf("the file that %s = %q includes cannot be found", setting.Key, setting.Value)
	}
	if !mayExist(target) || result == undecided && !c.assume(cond) {
		return "", nil
	}
	return target, nil
}

// canExpand reports whether a path starts with neither another user's home nor git's own prefix.
func canExpand(name, home string) bool {
	return !strings.HasPrefix(name, "%(prefix)/") && (!strings.HasPrefix(name, "~") || strings.HasPrefix(name, "~/") && home != "")
}

// assume returns the outcome that this pass takes for an undecided condition.
func (c *configReader) assume(cond condition) bool {
	holds, isAssumed := c.assumed[cond]
	if !isAssumed && c.open == nil {
		c.open = &cond
	}
	return holds
}

func (c *configReader) evaluate(cond condition) (outcome, error) {
	if pattern, ok := strings.CutPrefix(cond.text, "hasconfig:remote.*.url:"); ok {
		c.wantsURLs = true
		return outcomeOf(slices.ContainsFunc(c.urls, func(url string) bool { return wildmatch(pattern, url, false) })), nil
	}
	switch keyword, pattern, _ := strings.Cut(cond.text, ":"); keyword {
	case "gitdir", "gitdir/i":
		return c.matchFolder(c.repo.GitDir, pattern, cond.file, keyword == "gitdir/i")
	case "worktree", "worktree/i":
		result, err := c.matchFolder(c.repo.Top, pattern, cond.file, keyword == "worktree/i")
		if result == met {
			// An older git does not know the keyword.
			result = undecided
		}
		return result, err
	case "onbranch":
		if c.branch == AnyBranch {
			return undecided, nil
		}
		return outcomeOf(c.branch != "" && wildmatch(withContents(pattern), c.branch, false)), nil
	default:
		// A newer git may know the keyword.
		return undecided, nil
	}
}

func (c *configReader) matchFolder(folder, pattern, file string, foldCase bool) (outcome, error) {
	if folder == "" {
		return unmet, nil
	}
	folder, err := realPath(folder)
	if err != nil {
		return unmet, err
	}
	if pattern, err = c.folderPattern(pattern, file); err != nil {
		return unmet, err
	}
	if wildmatch(pattern, folder, foldCase) {
		return met, nil
	}
	// Git also tries the path by which the shell entered the folder, which may go through a link that the pattern names.
	literal := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
	if dir, _ := path.Split(literal); path.IsAbs(dir) {
		if target, err := realPath(dir); err == nil && wildmatch(text.EscapeGlob(target)+pattern[len(dir)-1:], folder, foldCase) {
			return undecided, nil
		}
	}
	return unmet, nil
}

// folderPattern completes the pattern of a gitdir or worktree condition.
func (c *configReader) folderPattern(pattern, file string) (string, error) {
	home := c.getenv("HOME")
	switch {
	case !canExpand(pattern, home) || strings.HasPrefix(pattern, "./") && file == "":
		return "", fmt.Errorf("the folder %q of an includeIf cannot be found", pattern)
	case strings.HasPrefix(pattern, "~/"):
		home, err := realPath(home)
		return withContents(home + pattern[1:]), err
	case strings.HasPrefix(pattern, "./"):
		file, err := realPath(file)
		dir, _ := path.Split(file)
		return withContents(text.EscapeGlob(dir) + pattern[2:]), err
	case path.IsAbs(pattern):
		return withContents(pattern), nil
	default:
		return withContents("**/" + pattern), nil
	}
}

// withContents has a pattern that ends in a slash match all that is below it.
func withContents(pattern string) string {
	if strings.HasSuffix(pattern, "/") {
		return pattern + "**"
	}
	return pattern
}
