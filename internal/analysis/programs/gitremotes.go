package programs

import (
	"cmp"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/git"
	"example.com/remit/rawx"
)

func gitPush(r *run) {
	for _, refspec := range r.operands[min(1, len(r.operands)):] {
		if strings.HasPrefix(refspec.Text, "+") {
			r.implies("-f", "--force")
		}
		if strings.HasPrefix(strings.TrimPrefix(refspec.Text, "+"), ":") {
			r.implies("-d", "--delete")
		}
		// A rule names a branch, however the refspec spells it.
		destination := refspec.Text[strings.IndexByte(refspec.Text, ':')+1:]
		if branch := strings.TrimPrefix(strings.TrimPrefix(destination, "+"), "refs/heads/"); branch != refspec.Text {
			r.command.Operands = append(r.command.Operands, effects.Display(branch))
		}
	}
	if r.has("--force-with-lease", "--mirror") {
		r.implies("-f", "--force")
	}
	if repository, _ := r.value("--repo"); r.surely("--repo") && len(r.operands) == 0 {
		r.operands = []word{repository}
	}
	r.remotes(rawx.Write)
}

func gitRemote(r *run) { r.remotes(rawx.Read) }

// remotes records access to the repository that the first operand names, or else to the default one.
func (r *run) remotes(capability rawx.Capabilities) {
	repo, config := r.repoConfig()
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
	case git.IsRemoteHelper(url.Text):
		r.inline(url)
	case hasScheme && git.IsNativeScheme(scheme):
		r.Record.Fetch(r.Dir, url.With("https://"+rest), capability)
	case hasScheme:
		r.Record.Fetch(r.Dir, url, capability)
	case isRemote:
		r.connect(url, capability)
	default:
		r.touch(url, effects.Access{Capabilities: capability})
	}
}

// gitRemoteURL is remote add and set-url, which only keep a URL for later.
func gitRemoteURL(r *run) {
	r.Record.Redirect()
	for _, url := range r.operands[min(1, len(r.operands)):] {
		if git.IsRemoteHelper(url.Text) || !url.Known() || r.has("-f") {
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
	target := url.With(git.CloneFolder(url.Text))
	if len(r.operands) > 1 {
		target = r.operands[1]
	}
	r.touch(target, effects.Change)
}
