// Package logins finds the person's logins where their own tools keep them. It runs outside the sandbox.
package logins

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"example.com/remit/rawx"
)

// patience leaves a person time to unlock a keyring.
const patience = time.Minute

// Person says where to look. Nothing that an agent could have written is read or run.
type Person struct {
	Env []string
	// Project is the folder whose own settings count too, or "".
	Project string
	// Find returns a program on PATH that no agent can replace, or "".
	Find func(name string) string
	// IsWritable reports whether an agent could have written a file.
	IsWritable func(name string) bool
	// IsRegistry reports whether the person lends their login on a host for more than some repositories.
	IsRegistry func(host rawx.Resource) bool
}

// Login is the value of an Authorization header.
type Login struct {
	Header string
	// Secrets are the parts of it that no agent may see.
	Secrets []string
	// Source says where it was found, for a person to read.
	Source string
}

func basic(user, password, source string) Login {
	pair := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	// Some forges take a token as the user's name.
	if password == "" || password == "x-oauth-basic" {
		password = user
	}
	return Login{"Basic " + pair, []string{pair, password}, source}
}

func token(scheme, value, source string) Login {
	return Login{scheme + " " + value, []string{value}, source}
}

// Getenv returns one of the person's variables.
func (p Person) Getenv(name string) (value string) {
	for _, variable := range p.Env {
		if found, is := strings.CutPrefix(variable, name+"="); is {
			value = found
		}
	}
	return value
}

// read returns a file's content, or "".
func (p Person) read(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(name) || p.IsWritable(name) {
		return ""
	}
	content, _ := os.ReadFile(name) // What cannot be read holds no login.
	return strings.TrimPrefix(string(content), "\ufeff")
}

func (p Person) inHome(name string) string { return filepath.Join(p.Getenv("HOME"), name) }

func (p Person) inConfig(name string) string {
	return filepath.Join(cmp.Or(p.Getenv("XDG_CONFIG_HOME"), p.inHome(".config")), name)
}

// output returns what a program prints in a folder, or "" if it fails.
func (p Person) output(ctx context.Context, dir, input string, variables []string, name string, arguments ...string) string {
	program := p.Find(name)
	if program == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir, command.Stdin, command.WaitDelay = dir, strings.NewReader(input), time.Second
	command.Env = append(append([]string{}, p.Env...), variables...)
	printed, err := command.Output()
	if err != nil {
		return ""
	}
	return string(printed)
}

// Scope returns the start of a URL on which the answer of [Person.Logins] depends.
func Scope(address *url.URL, isGit bool) string {
	scope := address.Scheme + "://" + address.Host
	if isGit {
		scope += "/" + repositoryPath(address)
	}
	return scope
}

// Logins returns the way to choose among the person's logins, by its path, for a URL of the same [Scope].
// Git's requests get git's own login. Others get the first of a package manager's, gh's and git's.
func (p Person) Logins(ctx context.Context, address *url.URL, isGit bool) func(path string) Login {
	ofGit := func() Login {
		if login := p.fromNetrc(address); login.Header != "" {
			return login
		}
		return p.fromGit(ctx, address, isGit)
	}
	if isGit {
		login := ofGit()
		return func(string) Login { return login }
	}
	byPath := p.fromRegistries(address)
	var general Login
	if len(byPath) == 0 {
		if general = p.fromGH(ctx, address); general.Header == "" {
			general = ofGit()
		}
	}
	return func(path string) Login {
		login, longest := general, -1
		for prefix, found := range byPath {
			if strings.HasPrefix(path+"/", prefix) && len(prefix) > longest {
				login, longest = found, len(prefix)
			}
		}
		return login
	}
}

// isPrivate reports whether a request crosses no network in the clear. Only a login that names such a URL is sent to another.
func isPrivate(address *url.URL) bool {
	literal, _ := netip.ParseAddr(address.Hostname())
	return address.Scheme == "https" || address.Hostname() == "localhost" || literal.IsLoopback()
}

func (p Person) fromNetrc(address *url.URL) Login {
	name := cmp.Or(p.Getenv("NETRC"), p.inHome(".netrc"))
	words := strings.Fields(p.read(name))
	entry := map[string]string{}
	for i := 0; i+1 < len(words) && isPrivate(address); i++ {
		switch words[i] {
		case "default":
			clear(entry)
		case "machine":
			clear(entry)
			fallthrough
		case "login", "password":
			entry[words[i]] = strings.Trim(words[i+1], `"`)
			i++
		}
		if strings.EqualFold(entry["machine"], address.Hostname()) && entry["login"] != "" && entry["password"] != "" {
			return basic(entry["login"], entry["password"], name)
		}
	}
	return Login{}
}
