package git

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Transfer is a command's choice of the repositories to exchange commits with.
type Transfer struct {
	// Names are remotes, groups of them, or URLs. With none, and without All, git takes its default.
	Names []string
	// All adds every remote.
	All    bool
	Pushes bool
}

// URLs returns every URL that a transfer may reach while a branch is checked out.
// One that a helper program serves has the form of [IsRemoteHelper].
func (r Repo) URLs(transfer Transfer, branch string, getenv Getenv) ([]string, error) {
	configs, err := r.Configs(branch, getenv)
	var urls []string
	for _, config := range configs {
		for _, name := range config.remotesOf(transfer, branch) {
			if file := r.oldRemoteFile(name); file != "" && config.Get("remote."+name+".url") == "" {
				return nil, fmt.Errorf("git takes the remote from %s", file)
			}
			urls = append(urls, config.urlsOf(name, transfer.Pushes)...)
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls), err
}

// CloneURLs returns every URL that `git clone` may reach when it clones url into the absolute folder top.
// Git reads the config as the new repository has it, and not that of the one around the working directory.
func CloneURLs(url, top string, isBare bool, getenv Getenv) (urls []string, err error) {
	repo := Repo{Top: top, GitDir: top + "/.git", CommonDir: top + "/.git"}
	if isBare {
		repo = Repo{GitDir: top, CommonDir: top}
	}
	reader := configReader{repo: repo, branch: AnyBranch, getenv: getenv, pending: Config{{Key: "remote.origin.url", Value: url}}}
	configs, err := reader.readAll()
	for _, config := range configs {
		urls = append(urls, config.rewritten(url))
	}
	slices.Sort(urls)
	return slices.Compact(urls), err
}

// oldRemoteFile returns the file, if any, that defines a remote in the way that came before the config.
func (r Repo) oldRemoteFile(name string) string {
	for _, folder := range oldRemoteFolders() {
		file := r.CommonDir + "/" + folder + "/" + name
		if r.GitDir != "" && !strings.Contains(name, "/") && name != "." && name != ".." && mayExist(file) {
			return file
		}
	}
	return ""
}

func oldRemoteFolders() []string { return []string{"remotes", "branches"} }

func (c Config) remotesOf(transfer Transfer, branch string) (names []string) {
	for _, name := range transfer.Names {
		members := strings.Fields(strings.Join(c.All("remotes."+name), " "))
		// Not every subcommand takes a group before a remote of the same name.
		if len(members) == 0 || slices.Contains(c.subsections("remote"), name) {
			names = append(names, name)
		}
		names = append(names, members...)
	}
	isDefault := len(transfer.Names) == 0 && !transfer.All
	if transfer.All || isDefault && !transfer.Pushes && c.isOn("fetch.all") {
		names = append(names, c.subsections("remote")...)
	}
	if !isDefault {
		return names
	}
	branches := []string{branch}
	if branch == AnyBranch {
		branches = append(branches, c.subsections("branch")...)
	}
	for _, branch := range branches {
		names = append(names, c.defaultRemote(branch, transfer.Pushes))
	}
	return names
}

func (c Config) defaultRemote(branch string, pushes bool) string {
	name := "origin"
	if remotes := c.subsections("remote"); len(remotes) == 1 {
		name = remotes[0]
	}
	name = cmp.Or(c.Get("branch."+branch+".remote"), name)
	if pushes {
		return cmp.Or(c.Get("branch."+branch+".pushremote"), c.Get("remote.pushdefault"), name)
	}
	return name
}

// urlsOf returns the URLs of a remote. A name that has none is a URL itself.
func (c Config) urlsOf(name string, pushes bool) (urls []string) {
	if helper := c.Get("remote." + name + ".vcs"); helper != "" {
		return []string{helper + "::" + c.Get("remote."+name+".url")}
	}
	// An empty value starts a list afresh, except in a git before 2.46. So both readings count.
	if pushURLs := c.All("remote." + name + ".pushurl"); pushes && pushURLs != nil {
		for _, url := range pushURLs {
			if url != "" {
				urls = append(urls, c.rewritten(url))
			}
		}
		if pushURLs[len(pushURLs)-1] != "" {
			return urls
		}
	}
	listed := c.All("remote." + name + ".url")
	if len(listed) == 0 || listed[len(listed)-1] == "" {
		listed = append(listed, name)
	}
	for i, url := range listed {
		if isFirst := i == 0 || listed[i-1] == ""; url == "" || !pushes && !isFirst {
			continue
		}
		if forPush, ok := c.rewrite(url, "pushinsteadof"); ok && pushes {
			urls = append(urls, forPush)
		} else {
			urls = append(urls, c.rewritten(url))
		}
	}
	return urls
}

func (c Config) rewritten(url string) string {
	url, _ = c.rewrite(url, "insteadof")
	return url
}

// rewrite applies the longest url.BASE.VARIABLE that starts a URL. Of equal ones, that of the base which came first wins.
func (c Config) rewrite(url, variable string) (string, bool) {
	rewritten, longest, winner := url, -1, 0
	order := map[string]int{}
	for i, setting := range c {
		section, base, name := splitKey(setting.Key)
		if section != "url" || name != variable {
			continue
		}
		order[base] = cmp.Or(order[base], i+1)
		rest, matches := strings.CutPrefix(url, setting.Value)
		if matches && cmp.Or(len(setting.Value)-longest, winner-order[base]) > 0 {
			rewritten, longest, winner = base+rest, len(setting.Value), order[base]
		}
	}
	return rewritten, longest >= 0
}

// PushedBranches returns the names to which a push of some refspecs sends commits, while a branch is checked out.
// A name that is not a branch's in full may be a tag's.
func (r Repo) PushedBranches(refspecs []string, branch string, getenv Getenv) (names []string, isKnown bool) {
	configs, err := r.Configs(branch, getenv)
	isMapped := func(c Config) bool {
		return c.isOn("push.followtags") || !among("simple current", cmp.Or(c.Get("push.default"), "simple")) ||
			slices.ContainsFunc(c.subsections("remote"), func(name string) bool { return c.Get("remote."+name+".push") != "" || c.isOn("remote."+name+".mirror") })
	}
	if err != nil || slices.ContainsFunc(configs, isMapped) {
		return nil, false
	}
	if len(refspecs) == 0 {
		refspecs = []string{"HEAD"}
	}
	for _, refspec := range refspecs {
		name := strings.TrimPrefix(refspec[strings.IndexByte(refspec, ':')+1:], "+")
		if name == "HEAD" || name == "@" {
			name = branch
		}
		if name == "" || name == AnyBranch || name == "tag" || strings.Contains(name, "*") || strings.HasPrefix(name, "heads/") || strings.HasPrefix(name, "tags/") {
			return nil, false
		}
		names = append(names, strings.TrimPrefix(name, "refs/heads/"))
	}
	return names, true
}

// Remotes returns each remote's name with each URL that a push to it reaches.
func (r Repo) Remotes(getenv Getenv) iter.Seq2[string, string] {
	configs, _ := r.Configs(r.Branch(getenv), getenv) // Git says what is wrong there.
	return func(yield func(name, url string) bool) {
		for _, config := range configs {
			for _, name := range config.subsections("remote") {
				for _, url := range config.urlsOf(name, true) {
					if !yield(name, url) {
						return
					}
				}
			}
		}
	}
}
