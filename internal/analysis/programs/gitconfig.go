package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// isPlainSetting reports whether a config key, given this value, runs no code and leads git to no other file or host.
func isPlainSetting(key, value string) bool {
	return effects.Known(key) && (git.IsPlainKey(key) || git.NamesOptionalProgram(key) && isIdleHelper(value))
}

// gitSettings judges the -c options that come before any subcommand, and those of clone.
func gitSettings(r *run) {
	isBefore := func(g given) bool { return g.index < r.subcommandIndex }
	for _, g := range r.options {
		isGlobal := isBefore(g) || r.subcommandIndex == 0 && r.program.Subcommands != nil
		isSetting := g.is("--config") || isGlobal && g.is("-c")
		if key, value, _ := strings.Cut(g.value.Text, "="); isSetting && !isPlainSetting(key, value) {
			r.Record.Execute(r.Dir, policy.InlineCode, g.value.Source, "this setting can make git run code")
		}
	}
	// The options before the subcommand mean something else after it.
	r.options, r.latest = slices.DeleteFunc(r.options, isBefore), slices.DeleteFunc(r.latest, isBefore)
}

// repoConfig returns the repository around the working directory, and the settings that git would read there.
func (r *run) repoConfig() (git.Repo, git.Config) {
	repo, _ := r.repo()
	return repo, repo.Config(r.Shell.Getenv("HOME"), r.Shell.Getenv("XDG_CONFIG_HOME"))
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
		file = r.Word.With(r.Shell.Getenv("HOME") + "/.gitconfig")
	case r.has("--system"):
		file = r.Word.With("/etc/gitconfig")
	case inRepo:
		file = r.Word.With(repo.CommonDir + "/config")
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
		r.touch(file, effects.Edit)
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
	_, config := r.repoConfig()
	name := r.operands[0]
	alias := config.Get("alias." + strings.ToLower(name.Text))
	if alias == "" {
		return
	}
	code, isShell := strings.CutPrefix(alias, "!")
	if !isShell {
		code, r.needs, r.roles = "git "+alias, 0, handled
	}
	r.shell(name.With(code+` "$@"`), Child{Args: r.operands})
}
