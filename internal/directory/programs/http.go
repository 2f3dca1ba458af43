package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/rawx"
)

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
