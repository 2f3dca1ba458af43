package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

// A placeholder takes the name of absent protected config, for a sandbox that can protect only what exists.
// Git ignores it, so that a checkout can replace it and `git clean -fd` leaves it.
const (
	placeholderContent = "{\"mcpServers\": {}}\n"
	// placeholderName is the file that stands in for a folder, inside it.
	placeholderName = ".remit-placeholder"
)

// addPlaceholders returns the files that it made. Only the clients' files, which are dot files, get one.
func addPlaceholders(project string, names []string) (made []string, err error) {
	for _, name := range names {
		if !isAbsent(name) || !strings.Contains(strings.TrimPrefix(name, project), "/.") || isTracked(name) {
			continue
		}
		if filepath.Ext(name) != ".json" {
			name = filepath.Join(name, placeholderName)
		}
		if err := settings.WriteFile(name, placeholderContent); err != nil {
			return made, err
		}
		made = append(made, name)
		if err := ignorePlaceholder(project, name, true); err != nil {
			return made, err
		}
	}
	return made, nil
}

// removePlaceholder leaves a file that has become the person's own, and lets git see it.
func removePlaceholder(project, name string) (err error) {
	if content, _ := settings.ReadFile(name); content == placeholderContent && !isTracked(name) {
		err = os.Remove(name)
		for folder := filepath.Dir(name); strings.Contains(strings.TrimPrefix(folder, project), "/.") && os.Remove(folder) == nil; {
			folder = filepath.Dir(folder)
		}
	}
	return errors.Join(err, ignorePlaceholder(project, name, false))
}

func ignorePlaceholder(project, name string, isIgnored bool) error {
	file, isInProject := strings.CutPrefix(name, project+"/")
	if !isInProject {
		return nil
	}
	excludeFile, pattern, ok := git.Exclusion(project, file)
	if !ok {
		return nil
	}
	return settings.EditFile(excludeFile, func(content string) (string, error) {
		if content = withoutPattern(content, pattern); isIgnored {
			content = settings.WithLine(content, 0, pattern)
		}
		return content, nil
	})
}
