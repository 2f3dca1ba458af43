package plan

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/rawx"
)

// gitPatience bounds the wait for git, during which no new file is hidden.
const gitPatience = 2 * time.Second

// gitAdapter keeps git from tripping over the files that are hidden, and from taking a stand-in for a change.
type gitAdapter struct {
	workTrees []string
	program   func() string
	// repos hold a hidden file, and tracked has the mounts of those that git knows. Both are as of the latest plan.
	repos   []git.Repo
	tracked map[string]Mount
	// contents holds what git has been asked for: nil if no content would pass for unchanged.
	contents map[git.Version]*string
}

func newGitAdapter(p *policy.Policy) *gitAdapter {
	return &gitAdapter{workTrees: p.WorkTrees(), program: sync.OnceValue(func() string { return credentials.GitProgram(p, os.Getenv("PATH")) })}
}

// inputs changes when adapt could give another result for the same plan.
func (g *gitAdapter) inputs() string {
	var inputs strings.Builder
	for _, top := range g.workTrees {
		repo, _ := git.At(top)
		inputs.WriteString(repo.GitDir)
	}
	for _, repo := range g.repos {
		inputs.WriteString(git.ReadFile(repo.ExcludeFile()))
		if index, err := os.Stat(repo.IndexFile()); err == nil {
			fmt.Fprintln(&inputs, index.Size(), index.ModTime().UnixNano())
		}
	}
	return inputs.String()
}

// adapt returns the plan as git needs it, and the inputs that it was made from.
func (g *gitAdapter) adapt(original *Plan) (adapted *Plan, inputs string) {
	p := *original
	p.Mounts = slices.Clone(p.Mounts)
	hidden, repoOf := map[git.Repo][]string{}, map[string]git.Repo{}
	g.repos, g.tracked = nil, map[string]Mount{}
	for _, mount := range p.Mounts {
		if !mount.IsHiding() && mount.Kind != Placeholder {
			continue
		}
		repo := findRepo(path.Dir(mount.Path), repoOf)
		if repo.Top == "" || !p.Enclosing(repo.IndexFile()).Access.Contains(rawx.Read) {
			continue
		}
		if hidden[repo] == nil {
			g.repos = append(g.repos, repo)
		}
		hidden[repo] = append(hidden[repo], strings.TrimPrefix(mount.Path[len(repo.Top):], "/"))
	}
	inputs = g.inputs()
	known := g.contents
	g.contents = map[git.Version]*string{}
	for _, repo := range g.repos {
		p.ignore(repo, hidden[repo])
		g.showTracked(&p, repo, hidden[repo], known)
	}
	return &p, inputs
}

// findRepo is [git.Find] for many folders, most of which share their parents.
func findRepo(folder string, known map[string]git.Repo) git.Repo {
	repo, isKnown := known[folder]
	if !isKnown {
		if _, isTop := git.At(folder); isTop || folder == "/" {
			repo, _ = git.Find(folder)
		} else {
			repo = findRepo(path.Dir(folder), known)
		}
		known[folder] = repo
	}
	return repo
}

// ignore has git pass over those of some files that are untracked, or `git add -A` would take them and `git clean` try to remove them.
func (p *Plan) ignore(repo git.Repo, names []string) {
	excludeFile := repo.ExcludeFile()
	if info, err := os.Lstat(excludeFile); err == nil && info.Mode().IsRegular() {
		switch enclosing := p.Enclosing(excludeFile); enclosing.Kind {
		case Bind:
			p.put(Mount{Path: excludeFile, Kind: Overlay, Text: git.ReadFile(excludeFile) + "\n" + git.IgnoreLines(names)})
		case Overlay:
			p.put(Mount{Path: excludeFile, Kind: Overlay, Text: enclosing.Text + git.IgnoreLines(names)})
		default:
		}
	}
}

// showTracked has git find no change in those of some hidden files that it tracks. The names are sorted.
func (g *gitAdapter) showTracked(p *Plan, repo git.Repo, names []string, known map[git.Version]*string) {
	entries, err := repo.Entries(repo.IndexFile(), func(e git.Entry) bool {
		i, found := slices.BinarySearch(names, e.Path)
		return found || e.IsSparse && i < len(names) && strings.HasPrefix(names[i], e.Path)
	})
	var versions []git.Version
	if p.Enclosing(repo.CommonDir + "/objects/" + policy.AnyName).Access.Contains(rawx.Read) {
		for _, e := range entries {
			if e.IsPlain && p.Enclosing(path.Join(repo.Top, e.Path)).Kind == StandIn {
				versions = append(versions, git.Version{Path: e.Path, ID: e.ID()})
			}
		}
	}
	contents, shown := g.read(repo, versions, known), map[string]*string{}
	for _, e := range entries {
		if shown[e.Path] = nil; contents[e.Path] != nil {
			if content, ok := e.CheckedOut(*contents[e.Path]); ok {
				shown[e.Path] = &content
			}
		}
	}
	sparse := slices.DeleteFunc(entries, func(e git.Entry) bool { return !e.IsSparse })
	for _, name := range names {
		// If the index cannot be read, any file may be tracked.
		content, isTracked := shown[name]
		if err == nil && !isTracked && !slices.ContainsFunc(sparse, func(e git.Entry) bool { return strings.HasPrefix(name, e.Path) }) {
			continue
		}
		mount := p.Enclosing(path.Join(repo.Top, name))
		if content != nil {
			// Git will note this time in its index, where it must not vouch for the real file.
			mount.Kind, mount.Text, mount.Modified = Committed, *content, mount.Modified-int64(time.Second)
		} else {
			// A mask has its file's size and time, so a git that compares no more than those finds it unchanged.
			if p.GitConfig = git.MinimalStatCheck(); mount.Kind == StandIn {
				mount = Mount{Path: mount.Path, Kind: Mask}
			}
		}
		p.put(mount)
		g.tracked[mount.Path] = mount
	}
}

// read returns the contents of some versions by path. It leaves out those that git would pass through a filter, such as git-crypt's.
func (g *gitAdapter) read(repo git.Repo, versions []git.Version, known map[git.Version]*string) map[string]*string {
	contents := map[string]*string{}
	versions = slices.DeleteFunc(versions, func(version git.Version) bool {
		content, isKnown := known[version]
		if isKnown {
			contents[version.Path], g.contents[version] = content, content
		}
		return isKnown
	})
	if len(versions) == 0 {
		return contents
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	objects := git.Objects{Program: g.program(), Repo: repo}
	unfiltered, err := objects.Unfiltered(ctx, versions)
	if err == nil {
		err = objects.Read(ctx, unfiltered, credentials.LargestFile, func(version git.Version, content string) { contents[version.Path] = &content })
	}
	for _, version := range versions {
		if err == nil {
			g.contents[version] = contents[version.Path]
		}
	}
	return contents
}

func isGitMetadata(projects []string, name string) bool {
	return slices.ContainsFunc(projects, func(project string) bool { return git.IsMetadata(project, name) })
}
