package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/gitrepo"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// isPlainSetting reports whether a config key, given this value, runs no code and leads git to no other file or host.
func isPlainSetting(key, value string) bool {
	key = strings.ToLower(key)
	section, _, _ := strings.Cut(key, ".")
	variable := key[strings.LastIndexByte(key, '.')+1:]
	switch {
	case !effects.Known(key):
		return false
	case section == "pager" || among("core.pager core.editor sequence.editor core.fsmonitor", key):
		return isIdleHelper(value)
	case section == "branch":
		return among("merge rebase description sort autosetupmerge autosetuprebase", variable)
	}
	return among("user author committer color advice column log status grep blame gc pack rerere i18n feature", section) && !among("ignorerevsfile recentobjectshook", variable) ||
		among(`core.autocrlf core.eol core.safecrlf core.filemode core.ignorecase core.quotepath core.abbrev core.whitespace core.longpaths core.commentchar
			core.sparsecheckout init.defaultbranch pull.rebase pull.ff push.default push.autosetupremote push.followtags fetch.prune merge.ff merge.conflictstyle
			rebase.autostash rebase.autosquash rebase.updaterefs commit.gpgsign commit.verbose tag.gpgsign tag.sort diff.renames diff.renamelimit diff.algorithm
			diff.noprefix diff.context diff.colormoved diff.mnemonicprefix format.pretty safe.directory http.postbuffer protocol.version`, key)
}

// gitSettings judges the -c options, which come before any subcommand.
func gitSettings(r *run) {
	for _, g := range r.options {
		if isGlobal := g.index < r.subcommandIndex || r.subcommandIndex == 0 && r.program.Subcommands != nil; !g.is("--config") && (!isGlobal || !g.is("-c")) {
			continue
		}
		if key, value, _ := strings.Cut(g.value.Text, "="); !isPlainSetting(key, value) {
			r.Record.Execute(r.Dir, policy.InlineCode, g.value.Source, "this setting can make git run code")
		}
	}
	// The options before the subcommand mean something else after it.
	r.options = slices.DeleteFunc(r.options, func(g given) bool { return g.index < r.subcommandIndex })
}

func (r *run) gitConfig() (gitrepo.Repo, gitrepo.Config) {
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
		if r.touch(file, effects.Edit); named || r.has("--global", "--system") {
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
	_, config := r.gitConfig()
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

func gitPush(r *run) {
	for _, refspec := range r.operands[min(1, len(r.operands)):] {
		if strings.HasPrefix(refspec.Text, "+") {
			r.implies("-f", "--force")
		}
		if strings.HasPrefix(strings.TrimPrefix(refspec.Text, "+"), ":") {
			r.implies("-d", "--delete")
		}
		// A rule names a branch, however the refspec spells it.
		if branch := strings.TrimPrefix(strings.TrimPrefix(refspec.Text[strings.IndexByte(refspec.Text, ':')+1:], "+"), "refs/heads/"); branch != refspec.Text {
			r.command.Operands = append(r.command.Operands, effects.Display(branch))
		}
	}
	if r.has("--force-with-lease", "--mirror") {
		r.implies("-f", "--force")
	}
	if repository, ok := r.value("--repo"); ok && len(r.operands) == 0 {
		r.operands = []word{repository}
	}
	r.remotes(rawx.Write)
}

func gitRemote(r *run) { r.remotes(rawx.Read) }

// remotes records access to the repository that the first operand names, or else to the default one.
func (r *run) remotes(capability rawx.Capabilities) {
	repo, config := r.gitConfig()
	pushes := capability == rawx.Write
	names := r.operands[:min(1, len(r.operands))]
	switch {
	case r.has("--multiple"):
		names = r.operands
	case !pushes && r.has("--all") || slices.Equal(r.command.Subcommand, []string{"remote", "update"}) && len(names) == 0:
		for _, setting := range config {
			if name, ok := strings.CutSuffix(setting.Key, ".url"); ok && strings.HasPrefix(name, "remote.") {
				names = append(slices.Clip(names), r.Word.With(name[len("remote."):]))
			}
		}
	case len(names) == 0:
		branch := "branch." + repo.Branch()
		name := cmp.Or(config.Get(branch+".remote"), "origin")
		if pushes {
			name = cmp.Or(config.Get(branch+".pushremote"), config.Get("remote.pushdefault"), name)
		}
		names = []word{r.Word.With(name)}
	}
	if r.Record.Redirected() {
		r.unknowablePath(r.Word, "the call itself changes the remotes")
	}
	for _, name := range names {
		urls := config.All("remote." + name.Text + ".url")
		if pushURLs := config.All("remote." + name.Text + ".pushurl"); pushes && pushURLs != nil {
			urls = pushURLs
		}
		if urls == nil {
			urls = []string{name.Text}
		}
		for _, url := range urls {
			rewritten, ok := config.Rewrite(url, "pushinsteadof")
			if !ok || !pushes {
				rewritten, _ = config.Rewrite(url, "insteadof")
			}
			r.repository(name.With(rewritten), capability)
		}
	}
}

// repository records access to a git URL.
func (r *run) repository(url word, capability rawx.Capabilities) {
	scheme, rest, hasScheme := strings.Cut(url.Text, "://")
	switch _, isRemote := remoteHost(url.Text); {
	case isRemoteHelper(url.Text):
		r.inline(url)
	case hasScheme && among("ssh git git+ssh ssh+git", scheme):
		r.Record.Fetch(r.Dir, url.With("https://"+rest), capability)
	case hasScheme:
		r.Record.Fetch(r.Dir, url, capability)
	case isRemote:
		r.connect(url, capability)
	default:
		r.touch(url, effects.Access{Capabilities: capability})
	}
}

func isRemoteHelper(url string) bool {
	transport, _, found := strings.Cut(url, "::")
	return found && !strings.ContainsAny(transport, "/[")
}

// gitRemoteURL is remote add and set-url, which only keep a URL for later.
func gitRemoteURL(r *run) {
	r.Record.Redirect()
	for _, url := range r.operands[min(1, len(r.operands)):] {
		if isRemoteHelper(url.Text) || !url.Known() || r.has("-f") {
			r.repository(url, rawx.Read)
		} else if strings.Contains(url.Text, "://") {
			r.Record.Suspect(r.Dir, url)
		}
	}
}

func gitClone(r *run) {
	if len(r.operands) == 0 {
		return
	}
	r.remotes(rawx.Read)
	url := r.operands[0]
	name := path.Base(strings.TrimSuffix(strings.TrimRight(url.Text[strings.LastIndexByte(url.Text, ':')+1:], "/"), "/.git"))
	target := url.With(strings.TrimSuffix(name, ".git"))
	if len(r.operands) > 1 {
		target = r.operands[1]
	}
	r.touch(target, effects.Change)
}
