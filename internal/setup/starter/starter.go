// Package starter writes a first policy for a project: one that drops a
// client's needless prompts and keeps those that matter.
package starter

import (
	_ "embed"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"example.com/remit/internal/client"
	"example.com/remit/internal/git"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

//go:embed remit.yaml.tmpl
var source string

// facts fill in the template.
type facts struct {
	Agent, Origin string
	Temporary     []string
	HasBrowser    bool
	// Notes, Skills and Credentials are the clients' own files.
	Notes, Skills, Credentials []string
	toolchain
	Sandbox *confinement
	Linked  linked
	// Repository is nil if git needs nothing outside the project and its worktrees.
	Repository *repository
}

// Options are what the project's files do not tell.
type Options struct {
	// Browser is set if one of the project's MCP servers drives a browser.
	Browser bool
}

// Policy returns the starter remit.yaml for the project in dir.
func Policy(dir, agent string, options Options) ([]byte, error) {
	l := layoutOf(dir)
	f := facts{Agent: agent, HasBrowser: options.Browser, Temporary: temporaryFolders(), toolchain: toolchainOf(l), Linked: l.linked()}
	f.Notes, f.Skills, f.Credentials = client.Notes(), client.Skills(), client.Credentials()
	f.Sandbox, f.Repository = confinementOf(l), repositoryAround(dir)
	if remote, err := git.OriginURL(dir); err == nil {
		f.Origin = remoteHost(remote)
	}
	parsed, err := template.New("remit.yaml").Funcs(template.FuncMap{"scalar": text.YAMLScalar, "list": text.YAMLList}).Parse(source)
	if err != nil {
		return nil, err
	}
	var policy strings.Builder
	err = parsed.Execute(&policy, f)
	return []byte(policy.String()), err
}

// AgentName names an agent after its project's folder, with a number if that
// name is taken. It is never "main", which would be a superadmin.
func AgentName(dir string, taken []string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(dir)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '_'
	})
	base := strings.Join(words, "-")
	if base == "" || base == "main" {
		base = "dev"
	}
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	return name
}

func temporaryFolders() []string {
	patterns := []string{"/tmp/**"}
	switch own := filepath.Clean(os.TempDir()); {
	case runtime.GOOS == "darwin":
		patterns = append(patterns, "/var/folders/*/*/T/**")
	case filepath.IsAbs(own) && !strings.HasPrefix(own+"/", "/tmp/") && !project.IsTooWide(own):
		patterns = append(patterns, below(own))
	}
	return patterns
}

// below returns the pattern for all that is in a folder, with ~ where that lets colleagues share it.
func below(folder string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, ok := strings.CutPrefix(folder, home+"/"); ok {
			return "~/" + text.EscapeGlob(rest) + "/**"
		}
	}
	return text.EscapeGlob(folder) + "/**"
}

// remoteHost returns the host of a git remote, or "" if the remote is a folder.
func remoteHost(remote string) string {
	name, _, hasColon := strings.Cut(remote, ":") // [user@]host:path
	name = name[strings.LastIndex(name, "@")+1:]
	if parsed, err := url.Parse(remote); err == nil && strings.Contains(remote, "://") {
		name = parsed.Hostname()
	} else if strings.Contains(remote, "://") {
		return ""
	}
	host, err := rawx.ParseHost(name)
	if !hasColon || err != nil || strings.Contains(host.Name, "*") {
		return ""
	}
	return host.Name
}
