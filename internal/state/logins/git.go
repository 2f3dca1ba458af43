package logins

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// GitConfig returns the person's global and system settings as they are in the project, where an includeIf may add some.
func (p Person) GitConfig(ctx context.Context) git.Config {
	return append(p.gitConfig(ctx, "--system"), p.gitConfig(ctx, "--global")...)
}

func (p Person) gitConfig(ctx context.Context, scope string) (config git.Config) {
	dir := cmp.Or(p.Project, "/")
	listing := p.output(ctx, dir, "", nil, "git", "config", scope, "--includes", "--list", "--show-origin", "--null")
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		file, setting := strings.TrimPrefix(fields[0], "file:"), git.Setting{Key: key, Value: value, NoValue: !hasValue}
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		if !p.IsWritable(file) {
			config = append(config, setting)
		}
	}
	return config
}

// SSHCommand returns the line of shell with which the person's git starts ssh. It is never a repository's.
func (p Person) SSHCommand(ctx context.Context) string {
	if line := cmp.Or(p.Getenv("GIT_SSH_COMMAND"), p.GitConfig(ctx).Get("core.sshcommand")); line != "" {
		return line
	}
	return text.ShellWord(cmp.Or(p.Getenv("GIT_SSH"), "ssh"))
}

// repositoryPath returns the part of a request's path that git was given as the repository's.
func repositoryPath(address *url.URL) string {
	path, _, _ := strings.Cut(strings.TrimPrefix(address.Path, "/"), "/info/")
	return strings.TrimSuffix(strings.TrimSuffix(path, "/git-upload-pack"), "/git-receive-pack")
}

// fromGit asks the person's credential helpers, in no repository and with no prompt.
func (p Person) fromGit(ctx context.Context, address *url.URL, isGit bool) Login {
	variables := []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_DIR=/dev/null",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_ASKPASS=", "SSH_ASKPASS=",
	}
	count := 0
	add := func(setting git.Setting) {
		if setting.NoValue {
			setting.Value = "true"
		}
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting.Value))
		count++
	}
	for _, setting := range p.GitConfig(ctx) {
		if strings.HasPrefix(setting.Key, "credential.") {
			add(setting)
		}
	}
	// A repository may choose among the installed helpers, as with `credential.helper store`, but give no command.
	for _, setting := range p.gitConfig(ctx, "--local") {
		if strings.HasPrefix(setting.Key, "credential.") && !strings.ContainsAny(setting.Value, "!/ \t;&|$`<>(\n") {
			add(setting)
		}
	}
	question := url.URL{Scheme: address.Scheme, Host: ForgeOf(address.Host)}
	if isGit {
		question.Path = "/" + repositoryPath(address)
	}
	if count == 0 {
		return Login{}
	}
	answer := map[string]string{}
	variables = append(variables, fmt.Sprint("GIT_CONFIG_COUNT=", count))
	for line := range strings.Lines(p.output(ctx, "/", "url="+question.String()+"\n\n", variables, "git", "credential", "fill")) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		answer[key] = value
	}
	if answer["username"]+answer["password"] == "" {
		return Login{}
	}
	return basic(answer["username"], answer["password"], "git's credential helper")
}
