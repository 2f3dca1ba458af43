package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

const bom = "\ufeff"

// readFile takes an absent file for an empty one.
func readFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// writeFile replaces a file in one step, keeping its mode and any link to it. Empty content removes it.
func writeFile(path, content string) error {
	if content == "" && !isLink(path) {
		return os.Remove(path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, []byte(content), 0o644, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func newlineOf(content string) string {
	if strings.Contains(content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// lineMarker is the comment above each line that Install adds to a text file.
const lineMarker = "# Added by remit install"

// withLine adds a marked line at an offset that starts a line.
func withLine(content string, offset int, line string) string {
	newline := newlineOf(content)
	if offset == 0 && strings.HasPrefix(content, bom) {
		offset = len(bom)
	}
	return content[:offset] + lineMarker + newline + line + newline + content[offset:]
}

// withoutLines removes the marked lines that match.
func withoutLines(content string, matches func(line string) bool) string {
	body, hadBOM := strings.CutPrefix(content, bom)
	lines := slices.Collect(strings.Lines(body))
	for i := len(lines) - 2; i >= 0; i-- {
		if i+1 < len(lines) && strings.TrimSpace(lines[i]) == lineMarker && matches(strings.TrimSpace(lines[i+1])) {
			lines = slices.Delete(lines, i, i+2)
		}
	}
	if hadBOM {
		return bom + strings.Join(lines, "")
	}
	return strings.Join(lines, "")
}

// editFile saves the edited content if it differs.
func editFile(path string, edit func(content string) (string, error)) error {
	before, err := readFile(path)
	if err != nil {
		return err
	}
	after, err := edit(before)
	if err != nil || after == before {
		return err
	}
	return writeFile(path, after)
}

// userFolder returns a folder of the user's, which a variable may have moved.
func userFolder(variable, underHome string) (string, error) {
	if folder := os.Getenv(variable); folder != "" {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, underHome), err
}
