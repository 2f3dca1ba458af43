package install

import (
	"path/filepath"
	"strings"
)

const agentVariable = "REMIT_AGENT_ID"

// variableFile is a text file in which a client finds variables for the agent's commands.
type variableFile struct {
	// name is relative to the project.
	name string
	// add returns the content with the agent's id set.
	add func(project, content, agent string) (string, error)
}

func setsAgent(line string) bool { return strings.Contains(line, agentVariable) }

func (f *variableFile) set(project, agent string) error {
	return editFile(filepath.Join(project, f.name), func(content string) (string, error) {
		return f.add(project, withoutLines(content, setsAgent), agent)
	})
}

func (f *variableFile) unset(project string) error {
	return editFile(filepath.Join(project, f.name), func(content string) (string, error) {
		return withoutLines(content, setsAgent), nil
	})
}
