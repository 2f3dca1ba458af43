// Package credentials learns the credentials that an agent's calls could print: those in secret files,
// in their versions in git's history and index, in the settings of git and of the toolchains, and in the environment.
//
// The home caches where the secret files are, and what git held. The files themselves are read afresh each time.
package credentials

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/toolchain"
)

// LargestFile is the size past which a secret file is not read.
const LargestFile = 4 << 20

// Sources say whose credentials to learn.
type Sources struct {
	Home string
	// Policy is nil where it cannot be read. Only the environment and git's config count then.
	Policy *policy.Policy
	// Session names the client's session. The tree is walked again for each new one.
	Session string
	// Dir is where the call runs, and Env its environment.
	Dir string
	Env []string
	// Patience, if set, cuts a walk short. The files that it did not reach count only if a whole walk has found them.
	Patience time.Duration
}

func (s Sources) getenv(name string) string {
	for _, variable := range slices.Backward(s.Env) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// InCall returns the credentials in the environment and in git's config.
func (s Sources) InCall() (known []secret.Credential) {
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		if found := secret.InVariable(name, value); found != nil && (s.Policy == nil || !s.Policy.Reveals(name)) {
			known = append(known, found...)
		}
	}
	here, _ := git.Find(s.Dir)
	return append(known, s.inGitConfig(here)...)
}

// InFiles returns the credentials in the secret files, in the toolchains' settings, and in the config and index of each repository in the projects.
func (s Sources) InFiles() (known []secret.Credential) {
	f := newFinder(s.Policy)
	found := s.index(f)
	for _, name := range found.currentFiles(f, s.Dir) {
		known = append(known, secret.InFile(name, readFile(name), s.Policy.Reveals)...)
	}
	for _, repo := range found.repositories(git.Repo{}) {
		known = append(known, secret.InText(git.ReadFile(repo.ConfigFile()))...)
		known = append(known, s.inIndex(f, repo)...)
	}
	return append(known, toolchain.Credentials(s.getenv, s.Policy.Reveals)...)
}

// inGitConfig finds the tokens in remotes' URLs, in the rules that rewrite them, and in extra headers.
func (s Sources) inGitConfig(repo git.Repo) (known []secret.Credential) {
	configs, err := repo.Configs("", s.getenv)
	if err != nil && repo.CommonDir != "" {
		return secret.InText(git.ReadFile(repo.ConfigFile()))
	}
	for _, setting := range slices.Concat(configs...) {
		// This only names a key, and every signed commit shows it.
		if setting.Key == "user.signingkey" {
			continue
		}
		known = append(known, secret.InText(setting.Key+" = "+setting.Value)...)
	}
	return known
}

// readFile returns the content of a secret file, or "" unless it is a regular one of a fair size. It never waits for a pipe.
func readFile(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > LargestFile {
		return ""
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, LargestFile)) // What cannot be read here, no call can print.
	return string(content)
}
