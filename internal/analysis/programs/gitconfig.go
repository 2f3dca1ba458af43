package programs

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// isPlainSetting reports whether a config key, given this value, runs no code and leads git to no other file or host.
func isPlainSetting(key, value string) bool {
	return effects.Known(key) && (git.IsPlainKey(key) || git.NamesOptionalProgram(key) && git.IsIdleProgram(value))
}

// gitSettings judges the -c options that come before any subcommand, and those of clone, and notes where the repository is.
func gitSettings(r *run) {
	isBefore := func(g given) bool { return g.index < r.subcommandIndex }
	for _, g := range r.options {
		isGlobal := isBefore(g) || r.subcommandIndex == 0 && r.program.Subcommands != nil
		switch {
		case isGlobal && g.is("--git-dir"):
			r.gitDir = g.value.Text
		case isGlobal && g.is("-C") && g.value.Text != "":
			// Dir also follows --work-tree, which does not move the search.
			start, located := r.Record.Locate(r.gitStart, g.value)
			if r.gitStart = start; !located {
				r.gitStart = effects.Anything
			}
		}
		isSetting := g.is("--config") || isGlobal && g.is("-c")
		if key, value, _ := strings.Cut(g.value.Text, "="); isSetting && !isPlainSetting(key, value) {
			r.Record.Execute(r.Dir, policy.InlineCode, g.value.Source, "this setting can make git run code")
		}
	}
	// The options before the subcommand mean something else after it.
	r.options, r.latest = slices.DeleteFunc(r.options, isBefore), slices.DeleteFunc(r.latest, isBefore)
}

// withGitEnvironment runs a lookup in git's files with the variables that git gets. If the lookup
// fails, or rests on a value that is not known, git could do anything, and that is recorded.
func (r *run) withGitEnvironment(cause word, lookUp func(git.Getenv) error) {
	unknown := ""
	err := lookUp(func(name string) string {
		value := r.Shell.Getenv(name)
		if name == "GIT_DIR" {
			value = cmp.Or(r.gitDir, value)
		}
		if !effects.Known(value) {
			unknown = name
			return ""
		}
		return value
	})
	if unknown != "" {
		r.unknowablePath(cause, "git's config depends on "+unknown+", which cannot be known")
	} else if err != nil {
		r.unknowablePath(cause, err.Error())
	}
}

// onEachBranch runs a lookup in git's repository for each branch that may be checked out by now.
func (r *run) onEachBranch(cause word, lookUp func(repo git.Repo, branch string, getenv git.Getenv) error) {
	r.withGitEnvironment(cause, func(getenv git.Getenv) error {
		dir, ok := r.Record.Locate(r.gitStart, effects.Literal("."))
		if !ok {
			return errors.New("the repository cannot be known")
		}
		repo, err := git.Discover(dir, getenv)
		if err != nil {
			return err
		}
		for _, branch := range append([]string{repo.Branch(getenv)}, r.Record.CheckedOut()...) {
			if err := lookUp(repo, branch, getenv); err != nil {
				return err
			}
		}
		return nil
	})
}

func gitConfig(r *run) {
	operands, verb := r.operands, ""
	if len(operands) > 0 && among("get list set unset edit rename-section remove-section", operands[0].Text) {
		verb, operands = operands[0].Text, operands[1:]
	}
	wholesale := r.has("-e", "--remove-section", "--rename-section") || among("edit rename-section remove-section", verb)
	unsets := r.has("--unset", "--unset-all") || verb == "unset"
	reads := !wholesale && !unsets && (r.surely("--get", "--get-all", "--get-regexp", "--get-urlmatch", "-l") || verb == "get" || verb == "list" || len(operands) < 2)
	file, named := r.value("-f")
	switch repo, inRepo := r.repo(); {
	case named:
	case r.has("--global"):
		file = r.Word.With(git.UserConfig(r.Shell.Getenv))
	case r.has("--system"):
		file = r.Word.With(git.SystemConfig)
	case inRepo:
		file = r.Word.With(repo.ConfigFile())
	default:
		file = r.Word.With(".git/config")
	}
	switch {
	case reads && named:
		r.touch(file, effects.Read)
	case reads:
		r.needs = rawx.Read
	case wholesale || len(operands) == 0 || !isPlainSetting(operands[0].Text, joinWords(operands[1:]).Text):
		file.Source = joinWords(r.operands).Source
		access := effects.Edit
		if isKnown := effects.Known(joinWords(operands).Text); isKnown && !wholesale && unsets && len(operands) == 1 {
			access.Setting = git.CanonicalKey(operands[0].Text)
		} else if isKnown && !wholesale && !unsets && len(operands) == 2 {
			access.Setting = git.SettingText(operands[0].Text, operands[1].Text)
		}
		r.touch(file, access)
		if named || r.has("--global", "--system") {
			// Self-protection knows only the repository's own file.
			r.Record.Execute(r.Dir, policy.InlineCode, file.Source, "this setting can make git run code")
		}
	case named || r.has("--global", "--system"):
		r.touch(file, effects.Edit)
	default:
		r.needs = changes
	}
}

// gitAlias judges what a subcommand that git does not have stands for.
func gitAlias(r *run) {
	if len(r.operands) == 0 || !r.operands[0].Known() {
		return
	}
	name := r.operands[0]
	var aliases []string
	mayBeProgram := false
	r.onEachBranch(name, func(repo git.Repo, branch string, getenv git.Getenv) error {
		configs, err := repo.Configs(branch, getenv)
		for _, config := range configs {
			found := config.Aliases(name.Text)
			aliases, mayBeProgram = append(aliases, found...), mayBeProgram || len(found) == 0
		}
		return err
	})
	if len(aliases) == 0 {
		return
	}
	if r.gitDir != "" {
		r.unknowablePath(name, "an alias is not followed into another repository")
	}
	slices.Sort(aliases)
	for _, alias := range slices.Compact(aliases) {
		code, isShell := strings.CutPrefix(alias, "!")
		if mayBeProgram = mayBeProgram || isShell; !isShell {
			code = "git " + alias
		}
		r.shell(name.With(code+` "$@"`), Child{Args: r.operands})
	}
	if !mayBeProgram {
		r.needs, r.roles = 0, handled
	}
}
