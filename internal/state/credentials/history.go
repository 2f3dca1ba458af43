package credentials

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// history is what has been found in one repository's commits.
type history struct {
	file cacheFile
	// watched are the files that change when a ref does, and stamps how each stood before the last search.
	watched, stamps []string
	// tips are the commits whose ancestors have been searched.
	tips        []string
	credentials []secret.Credential
	// failure is why the last search did not end. It is tried again when a ref changes, or in another session.
	failure string
	// isMoot is set if no pattern bears on the repository.
	isMoot bool
}

// keyOf returns the parts of the policy on which the credentials in a repository depend, or nil if it can hold none.
func (s Sources) keyOf(f *finder, repo git.Repo) (key []string) {
	for _, pattern := range f.patterns {
		// A work tree of the agent's may lie inside the main one, and comes and goes.
		literal, _ := text.SplitGlob(pattern.Glob)
		isOfOtherTree := slices.ContainsFunc(s.Policy.Projects(), func(project string) bool {
			return !fspath.Within(project, repo.Top) && fspath.Within(project, literal) && git.IsLinkedWorktree(project)
		})
		if (fspath.Within(repo.Top, literal) || fspath.Within(path.Join("/", literal), repo.Top)) && !isOfOtherTree {
			key = append(key, fmt.Sprint(pattern.List, pattern.Glob))
		}
	}
	if _, err := os.Lstat(repo.GitDir + "/HEAD"); key == nil || err != nil {
		return nil
	}
	revealed := slices.DeleteFunc(s.Policy.Listed(func(r policy.Rules) []string { return r.Secrets.Reveal }), func(key string) bool { return !s.Policy.Reveals(key) })
	return append(key, revealed...)
}

// history returns what the home has cached of a repository, for the patterns that bear on it.
func (s Sources) history(f *finder, repo git.Repo) history {
	key := s.keyOf(f, repo)
	if key == nil {
		return history{isMoot: true}
	}
	h := history{file: newCacheFile(s.Home, "history", append(key, repo.CommonDir))}
	if lists := h.file.read(5); lists != nil && len(lists[4]) == 2 {
		h.watched, h.stamps, h.tips, h.credentials, h.failure = lists[0], lists[1], lists[2], fromPairs(lists[3]), lists[4][0]
		if h.failure != "" && lists[4][1] != s.Session {
			h.watched = nil
		}
	}
	return h
}

func (h history) save(session string) error {
	return h.file.write(h.watched, h.stamps, h.tips, asPairs(h.credentials), []string{h.failure, session})
}

func (h history) isCurrent() bool {
	return h.isMoot || h.watched != nil && slices.Equal(stampsOf(h.watched), h.stamps)
}

func stampsOf(names []string) []string {
	stamps := make([]string, len(names))
	for i, name := range names {
		if info, err := os.Stat(name); err == nil {
			stamps[i] = formatTime(info.ModTime())
		}
	}
	return stamps
}

// Histories are those of the projects' repositories, and of the one that a call runs in.
type Histories struct {
	sources Sources
	finder  *finder
	repos   []git.Repo
	// loaded is nil before the first Load.
	loaded []history
}

// Histories reads none of them yet.
func (s Sources) Histories() *Histories {
	f := newFinder(s.Policy)
	here, _ := git.Find(s.Dir)
	return &Histories{sources: s, finder: f, repos: s.index(f).repositories(here)}
}

// IsCurrent reports whether the latest Load gave all that there is to find. It costs a look at each folder of refs.
func (h *Histories) IsCurrent() bool {
	return len(h.loaded) == len(h.repos) && !slices.ContainsFunc(h.loaded, func(one history) bool { return !one.isCurrent() })
}

// Load returns the credentials that searches have found so far. An error says which history git could not read.
func (h *Histories) Load() (known []secret.Credential, err error) {
	h.loaded = nil
	for _, repo := range h.repos {
		one := h.sources.history(h.finder, repo)
		if known = append(known, one.credentials...); one.failure != "" {
			err = errors.Join(err, errors.New(repo.Top+": "+one.failure))
		}
		h.loaded = append(h.loaded, history{watched: one.watched, stamps: one.stamps, isMoot: one.isMoot})
	}
	return known, err
}

// Search searches the commits that are new since the last search, and caches what it finds for Load.
// It waits for any other process that is at it, and may run beside the other methods.
func (h *Histories) Search() (err error) {
	for _, repo := range h.repos {
		if one := h.sources.history(h.finder, repo); !one.isCurrent() {
			err = errors.Join(err, one.file.locked(func() error { return h.sources.update(h.finder, repo) }))
		}
	}
	return err
}

func (s Sources) update(f *finder, repo git.Repo) error {
	h := s.history(f, repo)
	if h.isCurrent() {
		return nil
	}
	h.watched, h.failure = repo.RefFolders(), ""
	h.stamps = stampsOf(h.watched)
	if err := h.search(f, git.Objects{Program: GitProgram(s.Policy, s.getenv("PATH")), Repo: repo}); err != nil {
		h.failure = err.Error()
	}
	return h.save(s.Session)
}

func (h *history) search(f *finder, objects git.Objects) error {
	ctx := context.Background()
	tips, err := objects.Tips(ctx)
	if err != nil {
		return err
	}
	isSecret := map[string]bool{}
	versions, err := objects.Versions(ctx, tips, h.tips, func(name string) bool {
		answer, isKnown := isSecret[name]
		if !isKnown {
			answer = f.isSecretIn(objects.Repo, name)
			isSecret[name] = answer
		}
		return answer
	})
	seen := map[secret.Credential]bool{}
	for _, credential := range h.credentials {
		seen[credential] = true
	}
	err = errors.Join(err, objects.Read(ctx, versions, LargestFile, func(version git.Version, content string) {
		for _, credential := range secret.InFile(version.Path, content, f.policy.Reveals) {
			if !seen[credential] {
				// The copy lets go of the file's content.
				credential = secret.Credential{Before: strings.Clone(credential.Before), Value: strings.Clone(credential.Value)}
				h.credentials, seen[credential] = append(h.credentials, credential), true
			}
		}
	}))
	if err == nil {
		h.tips = tips
	}
	return err
}

// GitProgram returns the first git on a PATH that the agent could not have put there, or else the system's.
func GitProgram(p *policy.Policy, searchPath string) string {
	isWritable := func(folder string) bool {
		need := policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: path.Join(folder, policy.AnyName)})
		return !p.Objects(need, policy.Circumstances{Confinement: policy.InSandbox()})
	}
	for _, folder := range filepath.SplitList(searchPath) {
		program, err := filepath.EvalSymlinks(filepath.Join(folder, "git"))
		// A version manager's shim is a link to a program of another name.
		if err != nil || !filepath.IsAbs(folder) || filepath.Base(program) != "git" || isWritable(folder) || isWritable(filepath.Dir(program)) {
			continue
		}
		if _, err := exec.LookPath(program); err == nil {
			return program
		}
	}
	return "/usr/bin/git"
}
