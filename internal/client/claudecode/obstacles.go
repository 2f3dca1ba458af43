package claudecode

import (
	"path/filepath"
	"runtime"
	"slices"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

func findObstacles(dir string, entry settings.Entry) ([]settings.Obstacle, error) {
	user, err := userSettings.Path()
	if err != nil {
		return nil, err
	}
	managed, local := managedFiles(), filepath.Join(dir, localSettings)
	top, _ := git.MainCheckout(dir)
	locals := slices.Compact([]string{local, filepath.Join(top, localSettings)})
	// The strongest first. Within a layer, any file that is in the way counts.
	layers := [][]string{managed, locals, {filepath.Join(dir, ".claude", "settings.json")}, {user}}
	pinIn := func(path string) string {
		switch {
		case path == user || slices.Contains(managed, path):
			return ""
		case slices.Contains(locals, path):
			return path
		}
		return local
	}

	var obstacles []settings.Obstacle
	for _, path := range overriding(layers, false, hooksOff) {
		obstacle := settings.DisabledBy(hooksOff, path)
		obstacle.PinIn = pinIn(path)
		obstacles = append(obstacles, obstacle)
	}
	for _, path := range overriding(layers[:1], false, "allowManagedHooksOnly") {
		obstacles = append(obstacles, settings.DisabledBy("allowManagedHooksOnly", path))
	}
	if entry.Prefix == "" {
		return obstacles, nil
	}
	for _, path := range overriding(layers[:len(layers)-1], entry.Prefix, "env", prefixVariable) {
		obstacles = append(obstacles, settings.Obstacle{
			Problem: "Remit's launcher is overridden by " + prefixVariable + " in " + path,
			Fix:     "remove that setting", Certain: true, PinIn: pinIn(path),
		})
	}
	return obstacles, nil
}

func managedFiles() []string {
	folder := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		folder = "/Library/Application Support/ClaudeCode"
	}
	files, _ := filepath.Glob(filepath.Join(folder, "managed-settings.d", "*.json")) // the pattern is sound
	return append(files, filepath.Join(folder, "managed-settings.json"))
}

// overriding returns the files that give a setting another value than the wanted one, in the first layer that sets it.
func overriding[T comparable](layers [][]string, want T, setting ...string) (paths []string) {
	for _, layer := range layers {
		isSet := false
		for _, path := range layer {
			file, err := settings.Load(path, settings.Dialect{BOM: true})
			if err != nil {
				continue // nor does the client load it
			}
			if value := settings.Decoded[*T](file.Find(setting...)); value != nil {
				if isSet = true; *value != want {
					paths = append(paths, path)
				}
			}
		}
		if isSet {
			break
		}
	}
	return paths
}
