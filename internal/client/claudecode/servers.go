package claudecode

import (
	"errors"
	"path/filepath"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

const sharedServers = ".mcp.json"

// serverFiles are the shared file, and the person's own list for the project, where `claude mcp add` writes.
func serverFiles(dir string) ([]settings.ServerFile, error) {
	user, err := settings.UserFolder(folderVariable, "")
	if err != nil {
		return nil, err
	}
	top, _ := git.MainCheckout(dir)
	shared, sharedErr := settings.LoadServers(filepath.Join(dir, sharedServers), settings.Dialect{BOM: true}, "mcpServers")
	own, ownErr := settings.LoadServers(filepath.Join(user, ".claude.json"), settings.Dialect{BOM: true}, "projects", top, "mcpServers")
	return append(shared, own...), errors.Join(sharedErr, ownErr)
}
