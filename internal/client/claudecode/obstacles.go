package claudecode

import (
	"path/filepath"
	"runtime"
	"slices"

	"example.com/remit/internal/client/settings"
)

func findObstacles(project string, _ settings.Entry) ([]settings.Obstacle, error) {
	user, err := settings.UserFolder(folderVariable, ".claude")
	if err != nil {
		return nil, err
	}
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	managedFiles, _ := filepath.Glob(filepath.Join(managed, "managed-settings.d", "*.json")) // the pattern is sound
	managedFiles = append(managedFiles, filepath.Join(managed, "managed-settings.json"))

	var obstacles []settings.Obstacle
	for _, path := range slices.Concat(managedFiles, []string{
		filepath.Join(user, "settings.json"),
		filepath.Join(project, ".claude", "settings.json"),
		filepath.Join(project, ".claude", "settings.local.json"),
	}) {
		file, err := settings.Load(path, settings.Dialect{BOM: true})
		if err != nil {
			continue // nor does the client load it
		}
		if settings.Decoded[bool](file.Find("disableAllHooks")) {
			obstacles = append(obstacles, settings.DisabledBy("disableAllHooks", path))
		}
		if slices.Contains(managedFiles, path) && settings.Decoded[bool](file.Find("allowManagedHooksOnly")) {
			obstacles = append(obstacles, settings.DisabledBy("allowManagedHooksOnly", path))
		}
	}
	return obstacles, nil
}
