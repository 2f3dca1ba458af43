package git

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// ConfigChange is a new content for a repository's config file, from a program that is not trusted.
type ConfigChange struct {
	File          string
	Before, After string
	// IsProjects is set for the project's own repository, which is pushed with the person's keys.
	IsProjects bool
	// Remotes are the URLs at which that may be given a remote. A push runs the hooks of one that is a folder.
	Remotes []string
}

func (c ConfigChange) mayReach(url string) bool {
	return !IsRemoteHelper(url) && (!c.IsProjects || slices.Contains(c.Remotes, url))
}

// Risks returns the settings, as "key=value" or as "key" for a removal, by which the change could make git run code or work elsewhere.
func (c ConfigChange) Risks() (risks []string, err error) {
	before, beforeErr := parseConfig(c.Before)
	after, err := parseConfig(c.After)
	if beforeErr != nil || err != nil {
		return nil, fmt.Errorf("the config cannot be read: %w", cmp.Or(err, beforeErr))
	}
	isHarmless := func(s Setting) bool { return c.isHarmless(s, before, after) }
	oldRest, newRest := slices.DeleteFunc(slices.Clone(before), isHarmless), slices.DeleteFunc(slices.Clone(after), isHarmless)
	changed := map[string]bool{}
	for _, s := range newRest {
		if !slices.Contains(oldRest, s) {
			changed[s.Key], risks = true, append(risks, SettingText(s.Key, s.Value))
		}
	}
	for _, s := range oldRest {
		if !slices.Contains(newRest, s) && !changed[s.Key] {
			changed[s.Key], risks = true, append(risks, s.Key)
		}
	}
	// The others must keep their order, since the last of a key's values counts, and an include sets any key.
	isChanged := func(s Setting) bool { return changed[s.Key] }
	if !slices.Equal(slices.DeleteFunc(oldRest, isChanged), slices.DeleteFunc(newRest, isChanged)) {
		return nil, errors.New("it reorders settings that can make git run code")
	}
	return risks, nil
}

// SettingText returns "key=value", with the key as git's config has it.
func SettingText(key, value string) string { return CanonicalKey(key) + "=" + value }

// CanonicalKey puts a key's section and variable in lower case.
func CanonicalKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return strings.ToLower(key)
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

func (c ConfigChange) isHarmless(s Setting, before, after Config) bool {
	section, name, variable := splitKey(s.Key)
	isKnown := func() bool {
		return slices.ContainsFunc(before, func(old Setting) bool {
			return old.Value == s.Value && (old.Key == s.Key || isRemoteURL(old.Key))
		})
	}
	switch {
	case isRemoteURL(s.Key):
		return isKnown() || c.mayReach(s.Value)
	case section == "branch" && among("remote pushremote", variable), s.Key == "remote.pushdefault":
		return s.Value == "." || slices.Contains(after.subsections("remote"), s.Value) || isKnown() || c.mayReach(s.Value)
	case section == "remote" && variable == "mirror":
		// It makes a plain push force and delete, which no rule on commands would see.
		return !c.IsProjects || !s.NoValue && !isTrue(s.Value)
	case section == "remote" && name != "":
		return among("fetch tagopt prune prunetags promisor partialclonefilter followremotehead skipdefaultupdate skipfetchall gh-resolved", variable)
	case section == "submodule" && variable == "update":
		return among("checkout rebase merge none", s.Value)
	case section == "submodule" && among("branch ignore shallow fetchjobs", variable):
		return true
	case s.Key == "core.worktree":
		repo, found := At(join(path.Dir(c.File), s.Value))
		return isKnown() || found && repo.GitDir == path.Dir(c.File)
	case section == "lfs":
		return among("repositoryformatversion access locksverify", variable)
	case NamesOptionalProgram(s.Key):
		return IsIdleProgram(s.Value)
	default:
		return IsPlainKey(s.Key) || IsInert(s.Key) && s.Key != SigningKey ||
			among(`extensions.worktreeconfig extensions.relativeworktrees extensions.partialclone core.sharedrepository core.untrackedcache
				receive.denynonfastforwards maintenance.auto core.compression core.commitgraph core.preloadindex core.trustctime core.checkstat
				merge.renames merge.renamelimit merge.log merge.autostash rebase.forkpoint commit.cleanup apply.whitespace
				fetch.prunetags fetch.parallel fetch.writecommitgraph checkout.defaultremote worktree.guessremote`, s.Key)
	}
}

func isRemoteURL(key string) bool {
	return strings.HasPrefix(key, "remote.") && (strings.HasSuffix(key, ".url") || strings.HasSuffix(key, ".pushurl"))
}

// IsIdleProgram reports whether a pager, editor or monitor that is set to a value does nothing.
func IsIdleProgram(value string) bool { return value == "" || among("cat true false :", value) }
