package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const sshOptions = "+46CqvB -i=read -F=code -J= -o= -c= "

var networkPrograms = []Program{
	{Names: "curl", Options: `+sSfLkviIgGN46#q0Z --silent --show-error --fail --fail-with-body --location --insecure --verbose --include --head --globoff --get --no-buffer
		--compressed --progress-bar --no-progress-meter --http1.0 --http1.1 --http2 --tlsv1.2 --tlsv1.3 --ipv4 --ipv6 --path-as-is --create-dirs --parallel -V!info -h!info
		--retry= --retry-delay= --retry-max-time= --retry-connrefused --retry-all-errors -m,--max-time= --connect-timeout= --max-redirs= --max-filesize= --limit-rate=
		--proto= --noproxy= -r,--range= -C,--continue-at= -A,--user-agent= -e,--referer= -u,--user= --oauth2-bearer= -X,--request= -H,--header= -w,--write-out= --url= --url-query=
		-d,--data,--data-ascii= --data-binary= --data-raw= --data-urlencode= --json= -F,--form= --form-string= -T,--upload-file=read -b,--cookie= -c,--cookie-jar=write
		-o,--output= -O,--remote-name --remote-name-all --output-dir= -J,--remote-header-name!execute -D,--dump-header=write --stderr=write --trace=write --trace-ascii=write
		--etag-save=write --etag-compare=read --libcurl=write --cacert=read --capath=list -E,--cert=read --key=read --netrc-file=read -n,--netrc -x,--proxy,--preproxy=
		--socks5,--socks5-hostname,--socks4= --doh-url=url -K,--config=names --unix-socket=edit!action --resolve=code --connect-to=code --variable=code -:,--next`, then: curl},
	{Names: "wget", Options: `+qvcNS46 -nv -nc --quiet --verbose --continue --timestamping --server-response --spider --show-progress --no-check-certificate --progress= -t,--tries=
		-T,--timeout= -w,--wait= -U,--user-agent= --header= --user= --password= --max-redirect= --method= --post-data,--body-data= --post-file,--body-file=read
		-O,--output-document=write -o,--output-file=write -a,--append-output=write -P,--directory-prefix= --load-cookies=read --save-cookies=write --ca-certificate=read
		-i,--input-file=names --config=names -e,--execute=code --use-askpass=code -r,--recursive -m,--mirror -np,--no-parent -l,--level= -H,--span-hosts!execute
		--content-disposition!execute`, then: wget},
	{Names: "ssh", Options: sshOptions + "+AaTtNnfxX -V!info -p= -l= -L= -R= -D= -E=write", traits: ordered | interpreter, then: ssh},
	{Names: "scp sftp", Options: sshOptions + "+rpO3 -P= -l= -S=code -b=names", then: remoteCopy},
	{Names: "rsync", Options: `-a,--archive -r,--recursive -L,--copy-links -n,--dry-run +vzhPqlptgoDucimxHW --verbose --compress --human-readable --progress --partial --quiet
		--update --checksum --stats --itemize-changes --ignore-existing --size-only --mkpath --info= --chmod= --bwlimit= --timeout= --exclude= --include= --exclude-from=read
		--delete,--delete-after,--delete-before,--delete-excluded --remove-source-files --log-file=write --files-from=names -e,--rsh= --rsync-path=code`, then: remoteCopy},
	{Names: "nc ncat netcat telnet", Options: "+zvnuN46 -w= -q= -e,--exec=shell -c,--sh-exec=shell", Operands: handled, traits: interpreter, then: func(r *run) {
		if len(r.operands) > 0 {
			r.Record.Connect(r.Dir, r.operands[0], rawx.Read|rawx.Action)
		}
	}},
	{Names: "socat", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "ping dig host nslookup", Options: "+46nq -c= -W= -t= -i= -f=names", Operands: handled, then: func(r *run) {
		for _, operand := range r.operands {
			if !strings.HasPrefix(operand.Text, "+") && !among("A AAAA MX NS TXT CNAME SOA", operand.Text) {
				r.Record.Connect(r.Dir, operand.With(strings.TrimPrefix(operand.Text, "@")), rawx.Read)
			}
		}
	}},
	gh, docker, kubectl,
}

// bodyCapabilities returns what a request needs on its host.
func bodyCapabilities(method word, sends bool) rawx.Capabilities {
	if sends || method.Text != "" && !among("GET HEAD OPTIONS", method.Text) {
		return rawx.Action
	}
	return rawx.Read
}

func curl(r *run) {
	r.roles = handled
	sends := false
	for _, g := range r.options {
		text := g.value.Text
		switch {
		case g.is("-X"):
			sends = sends || bodyCapabilities(g.value, false) != rawx.Read
		case g.is("-F"):
			if _, content, _ := strings.Cut(text, "="); strings.HasPrefix(content, "@") || strings.HasPrefix(content, "<") || strings.HasPrefix(content, "\x00") || strings.Contains(content, "=@") {
				name, _, _ := strings.Cut(content, ";")
				if strings.ContainsAny(name, `",`) || strings.Contains(content, "=@") || name[0] == 0 {
					name = "@" + effects.Anything
				}
				r.judge("read", g.value.With(name[1:]))
			}
		case g.is("--data-urlencode") || g.is("--url-query"):
			if at := strings.IndexAny(text, "=@\x00"); at >= 0 && text[at] != '=' {
				r.atFile(g.value.With(text[at:]))
			}
		case g.is("-w") && strings.Contains(text, "%output"):
			r.unknowablePath(g.value, "")
		case g.is("-d") || g.is("--data-binary") || g.is("--json") || g.is("-H") || g.is("-w"):
			r.atFile(g.value)
		case g.is("-b") && !strings.Contains(text, "="):
			r.judge("read", g.value)
		case g.is("-x") || g.is("--socks5"):
			r.Record.Fetch(r.Dir, g.value.With(strings.TrimLeft(text[strings.Index(text, "//")+1:], "/")), rawx.Action)
		case g.is("-n"):
			r.touch(effects.Literal(r.Shell.Getenv("HOME")+"/.netrc"), effects.Read)
		}
	}
	sends = sends || r.has("-T", "-F", "--form-string") || r.has("-d", "--data-binary", "--data-raw", "--data-urlencode", "--json") && (!r.surely("-G", "--get") || r.has("-:"))
	folder, _ := r.value("--output-dir")
	save := func(w word) {
		if folder.Text != "" {
			w.Text = folder.Text + "/" + w.Text
		}
		if r.touch(w, effects.Write); strings.Contains(w.Text, "#") {
			r.unknowablePath(w, "curl fills in the name")
		}
	}
	for _, output := range r.values("-o") {
		if output.Text != "-" {
			save(output)
		}
	}
	for _, upload := range r.values("-T") {
		if strings.ContainsAny(upload.Text, "{[") {
			r.unknowablePath(upload, "curl expands the name")
		}
	}
	for _, url := range slices.Concat(r.operands, r.values("--url")) {
		if r.Record.Fetch(r.Dir, url, bodyCapabilities(word{}, sends)); r.has("-O", "--remote-name-all") {
			save(remoteName(url))
		}
	}
}

// atFile records a value that names a file if it starts with "@".
func (r *run) atFile(value word) {
	if name, ok := strings.CutPrefix(value.Text, "@"); ok {
		r.judge("read", value.With(name))
	} else if strings.HasPrefix(value.Text, effects.Anything) {
		r.unknowablePath(value, "it could name a file")
	}
}

// remoteName returns the name that a download is saved under.
func remoteName(url word) word {
	name, _, _ := strings.Cut(url.Text, "#")
	name, _, _ = strings.Cut(name, "?")
	if _, name, _ = strings.Cut(name[strings.Index(name, "//")+2:], "/"); strings.ContainsAny(name, "{[%") {
		return url.With(effects.Anything)
	}
	_, name = path.Split(name)
	return url.With(cmp.Or(name, "index.html"))
}

func wget(r *run) {
	r.roles = handled
	method, _ := r.value("--method")
	folder, _ := r.value("-P")
	for _, url := range r.operands {
		r.Record.Fetch(r.Dir, url, bodyCapabilities(method, r.has("--post-data", "--post-file")))
		if !r.has("-O", "--spider") {
			r.touch(url.With(cmp.Or(folder.Text, ".")+"/"+remoteName(url).Text), effects.Write)
		}
	}
}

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
		r.Record.Fetch(r.Dir, target.With("https://"+rest), capabilities)
		return
	}
	host, _ := remoteHost(target.Text + ":")
	r.Record.Connect(r.Dir, target.With(host), capabilities)
}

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
	tree := policy.Tree{FollowLinks: r.Name == "scp" || r.has("-L")}
	for _, glob := range r.values("--exclude") {
		if name := strings.TrimSuffix(glob.Text, "/"); glob.Known() && !r.has("--include") {
			if tree.SkipFolders = append(tree.SkipFolders, name); name == glob.Text {
				tree.Names = append(tree.Names, policy.NameFilter{Glob: name, Skip: true})
			}
		}
	}
	_, uploads := remoteHost(target.Text)
	if uploads {
		r.connect(target, rawx.Write)
	}
	for _, source := range sources {
		access, landing := effects.Read, effects.Write
		if r.has("--remove-source-files") {
			access = effects.Edit
		}
		if _, downloads := remoteHost(source.Text); downloads {
			r.connect(source, access.Capabilities)
			source.Text = source.Text[strings.LastIndexByte(source.Text, ':')+1:]
			landing = landing.Below(policy.Tree{})
		} else if r.touch(source, access.Below(tree)); r.isFolder(source) {
			from := tree
			from.Source, _ = r.Record.Locate(r.Dir, source)
			landing = landing.Below(from)
		}
		if uploads || len(r.operands) == 1 || r.Name == "rsync" && r.surely("-n") {
			continue
		}
		place := target
		if (r.isFolder(target) || r.isFolder(source) && r.Name == "rsync" || strings.HasSuffix(target.Text, "/")) && (r.Name != "rsync" || !strings.HasSuffix(source.Text, "/")) {
			place.Text += "/" + path.Base(source.Text)
		}
		if r.touch(place, landing); r.has("--delete") {
			r.touch(place, effects.Remove.Below(policy.Tree{}))
		}
		from, known := r.Record.Locate(r.Dir, source)
		if to, ok := r.Record.Locate(r.Dir, place); ok && known {
			r.Record.Copy(source.With(from), to)
		}
	}
}
