package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/rawx"
)

// bodyCapabilities returns what a request needs on its host.
func bodyCapabilities(method word, sends bool) rawx.Capabilities {
	if sends || changesState(method) {
		return rawx.Action
	}
	return rawx.Read
}

func changesState(method word) bool {
	return method.Text != "" && !among("GET HEAD OPTIONS", method.Text)
}

func curl(r *run) {
	r.roles = handled
	for _, g := range r.options {
		r.curlOption(g)
	}
	folder, _ := r.value("--output-dir")
	save := func(w word) {
		if folder.Text != "" {
			w.Text = folder.Text + "/" + w.Text
		}
		r.touch(w, effects.Write)
		if strings.Contains(w.Text, "#") {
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
	capabilities := r.curlCapabilities()
	for _, url := range slices.Concat(r.operands, r.values("--url")) {
		r.Record.Fetch(r.Dir, url, capabilities)
		if r.has("-O", "--remote-name-all") {
			save(remoteName(url))
		}
	}
}

// curlCapabilities returns what each of the requests needs on its host.
func (r *run) curlCapabilities() rawx.Capabilities {
	if slices.ContainsFunc(r.values("-X"), changesState) {
		return rawx.Action
	}
	// -G puts the data in the URL, but only up to the next --next.
	inQuery := r.surely("-G", "--get") && !r.has("--next")
	hasData := r.has("-d", "--data-binary", "--data-raw", "--data-urlencode", "--json")
	return bodyCapabilities(word{}, r.has("-T", "-F", "--form-string") || hasData && !inQuery)
}

// curlOption records the file or proxy that an option's value may name.
func (r *run) curlOption(g given) {
	switch text := g.value.Text; {
	case g.is("-F"):
		r.formField(g.value)
	case g.is("--data-urlencode") || g.is("--url-query"):
		if at := strings.IndexAny(text, "=@"+effects.Hole); at >= 0 && text[at] != '=' {
			r.atFile(g.value.With(text[at:]))
		}
	case g.is("-w") && strings.Contains(text, "%output"):
		r.unknowablePath(g.value, "")
	case g.is("-d") || g.is("--data-binary") || g.is("--json") || g.is("-H") || g.is("-w"):
		r.atFile(g.value)
	case g.is("-b") && !strings.Contains(text, "="):
		r.judge("read", g.value)
	case g.is("-x") || g.is("--socks5"):
		r.Record.Reach(r.Dir, g.value.With(withoutScheme(text)), rawx.Action)
	case g.is("-n"):
		r.touch(effects.Literal(r.Shell.Getenv("HOME")+"/.netrc"), effects.Read)
	}
}

// formField records the file in NAME=@FILE or NAME=<FILE. A list of files, a quoted one and headers=@FILE are not followed.
func (r *run) formField(field word) {
	_, content, _ := strings.Cut(field.Text, "=")
	name, _, _ := strings.Cut(content, ";")
	namesFile := strings.HasPrefix(name, "@") || strings.HasPrefix(name, "<")
	switch {
	case strings.HasPrefix(content, effects.Hole), strings.Contains(content, "=@"), namesFile && strings.ContainsAny(name, `",`):
		r.judge("read", field.With(effects.Anything))
	case namesFile:
		r.judge("read", field.With(name[1:]))
	}
}

func withoutScheme(url string) string {
	if _, rest, found := strings.Cut(url, "//"); found {
		return rest
	}
	return url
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
	_, name, _ = strings.Cut(withoutScheme(name), "/")
	if strings.ContainsAny(name, "{[%") {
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
		if !r.has("-O") && !r.surely("--spider") {
			r.touch(url.With(cmp.Or(folder.Text, ".")+"/"+remoteName(url).Text), effects.Write)
		}
	}
}
