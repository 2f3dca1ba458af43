package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/web"
	"example.com/remit/rawx"
)

// webRequest returns a request with a method, which is the usual one if it is "", and with a body if there is one.
func webRequest(method string, body []word) web.Request {
	request := web.Request{Method: cmp.Or(method, "GET")}
	if body != nil {
		request.Method = cmp.Or(method, "POST")
		request.Body = func() []byte {
			if len(body) > 1 || !body[0].Known() || strings.HasPrefix(body[0].Text, "@") {
				return nil
			}
			return []byte(body[0].Text)
		}
	}
	return request
}

// unknownBody is one that the command does not spell out.
func unknownBody() []word { return []word{effects.Literal(effects.Anything)} }

// headerOf returns the headers that options give as "Name: value".
func headerOf(lines []word) map[string][]string {
	header := map[string][]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(strings.ToLower(line.Text), ":")
		parts := strings.Split(name, "-")
		for i, part := range parts {
			parts[i] = strings.ToUpper(part[:min(1, len(part))]) + part[min(1, len(part)):]
		}
		name = strings.Join(parts, "-")
		header[name] = append(header[name], strings.TrimSpace(value))
	}
	return header
}

func curl(r *run) {
	r.roles = handled
	for _, g := range r.options {
		r.curlOption(g)
	}
	// Each part of the call between two --next has a folder of its own.
	folders, outputs := []string{""}, map[word][]int{}
	for _, g := range r.options {
		switch part := len(folders) - 1; {
		case g.is("--next"):
			folders = append(folders, "")
		case g.is("--output-dir"):
			folders[part] = g.value.Text + "/"
		case g.is("-o") && g.value.Text != "-":
			outputs[g.value] = append(outputs[g.value], part)
		}
	}
	save := func(folder string, w word) {
		r.touch(w.With(folder+w.Text), effects.Write)
		if strings.Contains(folder+w.Text, "#") {
			r.unknowablePath(w, "curl fills in the name")
		}
	}
	for _, output := range r.values("-o") {
		for _, part := range outputs[output] {
			save(folders[part], output)
		}
	}
	for _, upload := range r.values("-T") {
		if strings.ContainsAny(upload.Text, "{[") {
			r.unknowablePath(upload, "curl expands the name")
		}
	}
	requests := r.curlRequests()
	for _, url := range slices.Concat(r.operands, r.values("--url")) {
		for _, request := range requests {
			r.Record.Send(r.Dir, url, request)
		}
		if r.has("-O", "--remote-name-all") {
			for _, folder := range folders {
				save(folder, remoteName(url))
			}
		}
	}
}

// curlRequests returns those that curl may make for each URL. With --next, any of its options may be for any of them.
func (r *run) curlRequests() (requests []web.Request) {
	var body []word
	// -G puts the data in the URL, but only up to the next --next.
	if !r.surely("-G", "--get") || r.has("--next") {
		body = slices.Concat(r.values("-d"), r.values("--data-binary"), r.values("--data-raw"), r.values("--json"))
		if r.has("--data-urlencode") || body != nil && r.has("--next") {
			body = unknownBody()
		}
	}
	if r.has("-T", "-F", "--form-string") {
		body = unknownBody()
	}
	methods := r.values("-X")
	if methods == nil {
		methods = []word{{}}
	}
	for _, method := range methods {
		request := webRequest(method.Text, body)
		request.Header = headerOf(r.values("-H"))
		requests = append(requests, request)
	}
	return requests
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
	case g.is("-E"):
		file, _, _ := strings.Cut(text, ":") // A password may follow.
		r.judge("read", g.value.With(file))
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
	body := r.values("--post-data")
	if r.has("--post-file") {
		body = unknownBody()
	}
	for _, url := range r.operands {
		r.Record.Send(r.Dir, url, webRequest(strings.ToUpper(method.Text), body))
		if !r.has("-O") && !r.surely("--spider") {
			r.touch(url.With(cmp.Or(folder.Text, ".")+"/"+remoteName(url).Text), effects.Write)
		}
	}
}
