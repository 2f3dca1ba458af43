package programs

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// remoteHost returns the host in [USER@]HOST:PATH.
func remoteHost(text string) (string, bool) {
	host, _, found := strings.Cut(text, ":")
	if open, end := strings.IndexByte(text, '['), strings.Index(text, "]:"); open >= 0 && open < end && open <= len(host) {
		host = text[:end+1]
	}
	return host[strings.LastIndexByte(host, '@')+1:], found && host != "" && !strings.Contains(host, "/")
}

// connect records a connection to [USER@]HOST, which a port or path may follow.
func (r *run) connect(target word, capabilities rawx.Capabilities) {
	if _, rest, isURL := strings.Cut(target.Text, "://"); isURL {
		r.Record.Reach(r.Dir, target.With(rest), capabilities)
		return
	}
	host, _ := remoteHost(target.Text + ":")
	r.Record.Connect(r.Dir, target.With(host), capabilities)
}

// sshSettings judges -o, most of whose keys can run code or lead elsewhere, and the hosts that -J passes through.
func (r *run) sshSettings() {
	for _, setting := range r.values("-o") {
		key, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(setting.Text), " ", "="), "=")
		if !among("stricthostkeychecking batchmode connecttimeout serveraliveinterval serveralivecountmax loglevel user port identitiesonly passwordauthentication", key) {
			r.inline(setting)
		}
	}
	for _, jumps := range r.values("-J") {
		for jump := range strings.SplitSeq(jumps.Text, ",") {
			r.connect(jumps.With(jump), rawx.Action)
		}
	}
}

// ssh needs execute on the host: the command, or what is typed, runs there.
func ssh(r *run) {
	if len(r.operands) == 0 {
		return
	}
	host, rest := r.operands[0], r.operands[1:]
	// Options may follow the host too.
	r.options, r.operands = slices.Clip(r.options), nil
	r.parse(rest)
	r.judgeOptions()
	r.sshSettings()
	r.roles = handled
	r.connect(host, rawx.Execute)
}

// remoteCopy is scp and rsync.
func remoteCopy(r *run) {
	r.roles = handled
	r.sshSettings()
	if shell, ok := r.value("-e"); ok && shell.Text != "ssh" {
		r.inline(shell)
	}
	if len(r.operands) == 0 {
		return
	}
	sources, target := r.operands[:max(1, len(r.operands)-1)], r.operands[len(r.operands)-1]
	_, uploads := remoteHost(target.Text)
	if uploads {
		r.connect(target, rawx.Write)
	}
	// With one operand, or as a dry run, rsync only lists.
	lands := !uploads && len(r.operands) > 1 && (r.Name != "rsync" || !r.surely("-n"))
	tree := r.copiedTree()
	for _, source := range sources {
		name, landing := r.fetchSource(source, tree)
		if lands {
			r.receive(name, target, landing)
		}
	}
}

func (r *run) copiedTree() policy.Tree {
	tree := policy.Tree{FollowLinks: r.Name == "scp" || r.has("-L")}
	for _, glob := range r.values("--exclude") {
		if !glob.Known() || r.has("--include") {
			continue
		}
		name, foldersOnly := strings.CutSuffix(glob.Text, "/")
		tree.SkipFolders = append(tree.SkipFolders, name)
		if !foldersOnly {
			tree.Names = append(tree.Names, policy.NameFilter{Glob: name, Skip: true})
		}
	}
	return tree
}

// fetchSource records a source being read, here or on its host. It returns its path, and how it would be written here.
func (r *run) fetchSource(source word, tree policy.Tree) (name word, landing effects.Access) {
	access := effects.Read
	if r.has("--remove-source-files") {
		access = effects.Edit
	}
	if _, downloads := remoteHost(source.Text); downloads {
		r.connect(source, access.Capabilities)
		source.Text = source.Text[strings.LastIndexByte(source.Text, ':')+1:]
		return source, effects.Write.Below(policy.Tree{})
	}
	r.touch(source, access.Below(tree))
	if !r.isFolder(source) {
		return source, effects.Write
	}
	tree.Source, _ = r.Record.Locate(r.Dir, source)
	return source, effects.Write.Below(tree)
}

// receive records a source arriving on this machine.
func (r *run) receive(source, target word, landing effects.Access) {
	isRsync := r.Name == "rsync"
	intoFolder := r.isFolder(target) || strings.HasSuffix(target.Text, "/") || isRsync && r.isFolder(source)
	contentsOnly := isRsync && strings.HasSuffix(source.Text, "/")
	if intoFolder && !contentsOnly {
		target.Text += "/" + path.Base(source.Text)
	}
	r.touch(target, landing)
	if r.has("--delete") {
		r.touch(target, effects.Remove.Below(policy.Tree{}))
	}
	from, known := r.Record.Locate(r.Dir, source)
	if to, ok := r.Record.Locate(r.Dir, target); ok && known {
		r.Record.Copy(source.With(from), to)
	}
}
