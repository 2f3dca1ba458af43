package logins

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// gitConfig returns the person's global and system settings as they are in the project, where an includeIf may add some.
func (p Person) gitConfig() git.Config {
	config, _ := p.repo().PersonalConfig(p.Getenv, p.IsWritable) // Git itself says what is wrong with it.
	return config
}

// repo returns the project's repository, or the zero Repo.
func (p Person) repo() (repo git.Repo) {
	if p.Project != "" {
		repo, _ = git.Find(p.Project)
	}
	return repo
}

// SSHCommand returns the line of shell with which the person's git starts ssh. It is never a repository's.
func (p Person) SSHCommand() string {
	if line := cmp.Or(p.Getenv("GIT_SSH_COMMAND"), p.gitConfig().Get("core.sshcommand")); line != "" {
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
	for _, setting := range p.gitConfig() {
		if strings.HasPrefix(setting.Key, "credential.") {
			add(setting)
		}
	}
	// A repository may choose among the installed helpers, as with `credential.helper store`, but give no command.
	var own git.Config
	if repo := p.repo(); repo.GitDir != "" && !p.IsWritable(repo.ConfigFile()) {
		own, _ = repo.OwnConfig() // Git itself says what is wrong with it.
	}
	for _, setting := range own {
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
