package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
)

// projectFolders reads Gemini CLI's own register. A name cannot be worked out,
// since projects whose folders are named alike are numbered in the order of first use.
func projectFolders(store string, projects []string) (names []string) {
	var register struct {
		Projects map[string]string `json:"projects"`
	}
	content, err := os.ReadFile(filepath.Join(filepath.Dir(store), "projects.json"))
	if err != nil || json.Unmarshal(content, &register) != nil {
		return nil
	}
	for dir, name := range register.Projects {
		isOurs := slices.ContainsFunc(projects, func(project string) bool { return fspath.Within(project, dir) })
		if isOurs && name != "" && !strings.ContainsAny(name, "./") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
