package git

import (
	"slices"
	"strings"
)

// IsPlainKey reports whether a key, whatever it is set to, runs no code and leads git to no other file or host.
func IsPlainKey(key string) bool {
	key = strings.ToLower(key)
	section, _, variable := splitKey(key)
	if section == "branch" {
		return among("merge rebase description sort autosetupmerge autosetuprebase", variable)
	}
	return among("user author committer color advice column log status grep blame gc pack rerere i18n feature", section) && !among("ignorerevsfile recentobjectshook signingkey", variable) ||
		among(`core.autocrlf core.eol core.safecrlf core.filemode core.ignorecase core.quotepath core.abbrev core.whitespace core.longpaths core.commentchar
			core.sparsecheckout init.defaultbranch pull.rebase pull.ff push.default push.autosetupremote push.followtags fetch.prune merge.ff merge.conflictstyle
			rebase.autostash rebase.autosquash rebase.updaterefs commit.gpgsign commit.verbose tag.gpgsign tag.sort diff.renames diff.renamelimit diff.algorithm
			diff.noprefix diff.context diff.colormoved diff.mnemonicprefix format.pretty safe.directory http.postbuffer protocol.version`, key)
}

// NamesOptionalProgram reports whether a key names a pager, editor or monitor, which a value such as "false" switches off.
func NamesOptionalProgram(key string) bool {
	key = strings.ToLower(key)
	section, _, _ := splitKey(key)
	return section == "pager" || among("core.pager core.editor sequence.editor core.fsmonitor", key)
}

// IsInert reports whether a setting makes git run no program, whatever its value. It knows
// the settings that are usual in a repository, and takes any other to run one.
func IsInert(key string) bool {
	section, _, variable := splitKey(key)
	switch section {
	case "user", "index":
		return true
	case "branch":
		// A merge strategy is a program on PATH.
		return variable != "mergeoptions"
	case "pull", "push":
		return slices.Contains([]string{"rebase", "ff", "default", "autosetupremote"}, variable)
	case "remote", "submodule":
		return slices.Contains([]string{"url", "pushurl", "fetch", "active"}, variable)
	case "extensions":
		return variable == "objectformat" || variable == "refstorage"
	case "core":
		return slices.Contains([]string{
			"repositoryformatversion", "filemode", "bare", "logallrefupdates", "worktree", "ignorecase", "symlinks",
			"precomposeunicode", "sparsecheckout", "sparsecheckoutcone", "splitindex",
		}, variable)
	default:
		return false
	}
}

// namesDriver reports whether a key names a filter, a driver or a configured hook.
func namesDriver(key string) bool {
	if section, name, variable := splitKey(key); name != "" {
		key = section + ".*." + variable
	}
	return among("filter.*.clean filter.*.smudge filter.*.process merge.*.driver diff.*.textconv diff.*.command diff.external hook.*.command", key)
}

// MinimalStatCheck returns the settings, as key and value, under which git takes a file for unchanged if its size and time are.
func MinimalStatCheck() [][2]string {
	return [][2]string{{"core.checkStat", "minimal"}, {"core.trustctime", "false"}}
}

// splitKey parts a key at its first and last dots.
func splitKey(key string) (section, subsection, variable string) {
	section, rest, _ := strings.Cut(key, ".")
	dot := strings.LastIndexByte(rest, '.')
	return section, rest[:max(dot, 0)], rest[dot+1:]
}

// among reports whether word is one of those in a list that blanks separate.
func among(list, word string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}
