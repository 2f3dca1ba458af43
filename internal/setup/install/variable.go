package install

import (
	"path/filepath"
	"strings"

	"example.com/remit/internal/client/settings"
)

func setsAgent(line string) bool { return strings.Contains(line, settings.AgentVariable) }

func setAgent(f *settings.VariableFile, project, agent string) error {
	return settings.EditFile(filepath.Join(project, f.Name), func(content string) (string, error) {
		return f.Add(project, settings.WithoutLines(content, setsAgent), agent)
	})
}

func unsetAgent(f *settings.VariableFile, project string) error {
	return settings.EditFile(filepath.Join(project, f.Name), func(content string) (string, error) {
		return settings.WithoutLines(content, setsAgent), nil
	})
}
