package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// folder holds all of the daemon's files.
func folder(home string) string { return filepath.Join(home, "daemon") }

func file(home, name string) string { return filepath.Join(folder(home), name) }

// instanceFile holds the [Instance] while the daemon runs.
func instanceFile(home string) string { return file(home, "instance.json") }

// optionsFile holds the [Options] of the last start that worked.
func optionsFile(home string) string { return file(home, "options.json") }

// readJSON leaves into alone if there is no such file.
func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged (remove it): %w", path, err)
	}
	return nil
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
