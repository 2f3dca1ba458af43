// Package credentials learns the credentials that an agent's calls could print: those in secret files,
// in their versions in git's history, in git's config and in the environment.
//
// The home caches where the secret files are, and what the history held. The files themselves are read afresh each time.
package credentials

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
)

// largestFile is the size past which a secret file is not read.
const largestFile = 4 << 20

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
}

func (s Sources) getenv(name string) string {
	for _, variable := range slices.Backward(s.Env) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// Masker returns a masker of all the credentials, and waits for the history to be searched. With an error it still knows the rest.
func (s Sources) Masker() (*secret.Masker, error) {
	known, err := s.Load(s.SearchHistory)
	return secret.NewMasker(known), err
}

// Load returns the credentials. If the history has grown it first calls search, which is to run [Sources.SearchHistory]
// in this process or another. An error says which history was not searched, and comes with all that is known.
func (s Sources) Load(search func() error) (known []secret.Credential, err error) {
	for _, variable := range s.Env {
		if name, value, _ := strings.Cut(variable, "="); s.Policy == nil || !s.Policy.Reveals(name) {
			known = append(known, secret.InVariable(name, value)...)
		}
	}
	here, _ := git.Find(s.Dir)
	known = append(known, s.inGitConfig(here)...)
	if s.Policy == nil {
		return known, nil
	}
	f := newFinder(s.Policy)
	found := s.index(f)
	for _, name := range found.currentFiles(f, s.Dir) {
		known = append(known, secret.InFile(name, ReadFile(name), s.Policy.Reveals)...)
	}
	for _, repo := range found.repositories(here) {
		if repo.CommonDir != here.CommonDir {
			known = append(known, secret.InText(git.ReadFile(repo.ConfigFile()))...)
		}
		h := s.history(f, repo)
		if !h.isCurrent() && search != nil {
			err, search = search(), nil
			h = s.history(f, repo)
		}
		if known = append(known, h.credentials...); h.failure != "" {
			err = errors.Join(err, errors.New(repo.Top+": "+h.failure))
		}
	}
	return known, err
}

// inGitConfig finds the tokens in remotes' URLs, in the rules that rewrite them, and in extra headers.
func (s Sources) inGitConfig(repo git.Repo) (known []secret.Credential) {
	configs, err := repo.Configs("", s.getenv)
	if err != nil && repo.CommonDir != "" {
		return secret.InText(git.ReadFile(repo.ConfigFile()))
	}
	for _, setting := range slices.Concat(configs...) {
		known = append(known, secret.InText(setting.Key+" = "+setting.Value)...)
	}
	return known
}

// ReadFile returns the content of a secret file, or "" unless it is a regular one of a fair size. It never waits for a pipe.
func ReadFile(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return ""
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, largestFile)) // What cannot be read here, no call can print.
	return string(content)
}
