package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/remit/internal/client/settings"
)

// addAgent takes care that Gemini CLI loads only the nearest .env file:
// a new one must not hide the file that holds the user's API key.
func addAgent(project, content, agent string) (string, error) {
	if _, err := os.Stat(filepath.Join(project, envFile)); err != nil {
		path, hidden := nearestEnvFile(project)
		if strings.Contains(hidden, "GEMINI_") || strings.Contains(hidden, "GOOGLE_") {
			return "", fmt.Errorf("a new %s would hide the settings in %s: copy them there and install again", envFile, path)
		}
	}
	return settings.WithLine(content, 0, settings.AgentVariable+"="+strconv.Quote(agent)), nil
}

func nearestEnvFile(project string) (path, content string) {
	folders := []string{project}
	for folder := project; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		folders = append(folders, filepath.Dir(folder))
	}
	if home, err := settings.UserFolder(homeVariable, ""); err == nil {
		folders = append(folders, home)
	}
	for _, folder := range folders {
		for _, name := range []string{envFile, ".env"} {
			if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
				return filepath.Join(folder, name), string(content)
			}
		}
	}
	return "", ""
}
