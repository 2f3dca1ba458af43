package git

import (
	"path"
	"slices"
	"strings"
)

// SubmoduleURLs returns the URLs of the submodules that are set up, after insteadOf, and those of theirs.
// With listed, it adds those that only .gitmodules names so far.
func (r Repo) SubmoduleURLs(listed bool, getenv Getenv) (urls []string, err error) {
	modules, err := readConfigFile(r.Top + "/.gitmodules")
	if err != nil || r.Top == "" || modules == nil {
		return nil, err
	}
	branch := r.Branch(getenv)
	configs, err := r.Configs(branch, getenv)
	for _, name := range modules.subsections("submodule") {
		for _, config := range configs {
			url := config.Get("submodule." + name + ".url")
			if url == "" && listed {
				url = resolveRelative(modules.Get("submodule."+name+".url"), config.Get("remote."+config.defaultRemote(branch, false)+".url"))
			}
			if url != "" {
				urls = append(urls, config.rewritten(url))
			}
		}
		folder := path.Join(r.Top, modules.Get("submodule."+name+".path"))
		if inner, isFound := Find(folder); isFound && inner.Top == folder && strings.HasPrefix(folder, r.Top+"/") {
			deeper, _ := inner.SubmoduleURLs(listed, getenv) // Git says what is wrong there.
			urls = append(urls, deeper...)
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls), err
}

// resolveRelative takes a submodule's URL that starts with ./ or ../ from that of its superproject.
func resolveRelative(url, base string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	base = strings.TrimSuffix(base, "/") + "/"
	for url = path.Clean(url); strings.HasPrefix(url, "../") && base != ""; url = url[len("../"):] {
		base = base[:strings.LastIndexAny(base[:len(base)-1], "/:")+1]
	}
	return base + url
}

// Submodules returns the repositories of those that are checked out, and of theirs.
func (r Repo) Submodules() (repos []Repo) {
	modules, _ := readConfigFile(r.Top + "/.gitmodules") // Git says what is wrong there.
	for _, name := range modules.subsections("submodule") {
		folder := path.Join(r.Top, modules.Get("submodule."+name+".path"))
		if inner, isFound := Find(folder); isFound && r.Top != "" && inner.Top == folder && strings.HasPrefix(folder, r.Top+"/") {
			repos = append(append(repos, inner), inner.Submodules()...)
		}
	}
	return repos
}
