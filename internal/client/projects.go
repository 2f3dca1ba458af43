package client

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/text"
)

// ExpandProject replaces [adapter.Project], in absolute path patterns, with the name of each folder
// that a client keeps for the projects. Anywhere but directly in a client's store it is an ordinary name.
func ExpandProject(patterns, projects []string, userHome string) []string {
	const placeholder = "/" + adapter.Project + "/"
	if len(projects) == 0 || !slices.ContainsFunc(patterns, func(p string) bool { return strings.Contains(p+"/", placeholder) }) {
		return patterns
	}
	var expanded []string
	for _, pattern := range patterns {
		var names []string
		before, after, found := strings.Cut(pattern+"/", placeholder)
		if folder, wildcards := text.SplitGlob(before); found && wildcards == "" {
			names = projectFolders(folder, projects, userHome)
		}
		if len(names) == 0 {
			expanded = append(expanded, pattern)
		}
		for _, name := range names {
			expanded = append(expanded, path.Join(before, text.EscapeGlob(name), after))
		}
	}
	return expanded
}

// projectFolders knows a client's store by its last name, which a variable that moves it
// leaves as it is, or else as the target of a link in the usual place.
func projectFolders(folder string, projects []string, userHome string) []string {
	return collect(func(c *adapter.Client) []string {
		store := c.Paths.Projects
		if store == nil {
			return nil
		}
		if path.Base(folder) == path.Base(store.Folder) {
			return store.Names(folder, projects)
		}
		if usual := path.Join(userHome, store.Folder); isSameFile(folder, usual) {
			return store.Names(usual, projects)
		}
		return nil
	})
}

func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
