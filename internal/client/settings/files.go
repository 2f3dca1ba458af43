package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// CutBOM splits a file into its byte order mark, if any, and the rest. Joined, they are the file again.
func CutBOM(content string) (mark, body string) {
	body, _, err := transform.String(unicode.BOMOverride(transform.Nop), content)
	if mark, isSuffix := strings.CutSuffix(content, body); err == nil && isSuffix && utf8.ValidString(mark) {
		return mark, body
	}
	// UTF-16 stays undecoded, since no client reads it.
	return "", content
}

// ReadFile takes an absent file for an empty one.
func ReadFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// WriteFile replaces a file in one step, keeping its mode and any link to it.
func WriteFile(path, content string) error {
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

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// NewlineOf returns the line ending that a file uses.
func NewlineOf(content string) string {
	if strings.Contains(content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Marker is the comment above what Remit adds to a text file.
const Marker = "# Added by remit install"

// WithLine adds a marked line at an offset that starts a line.
func WithLine(content string, offset int, line string) string {
	newline := NewlineOf(content)
	mark, _ := CutBOM(content)
	offset = max(offset, len(mark))
	return content[:offset] + Marker + newline + line + newline + content[offset:]
}

// WithoutLines removes the marked lines that match.
func WithoutLines(content string, matches func(line string) bool) string {
	mark, body := CutBOM(content)
	lines := slices.Collect(strings.Lines(body))
	for i := len(lines) - 2; i >= 0; i-- {
		if i+1 < len(lines) && strings.TrimSpace(lines[i]) == Marker && matches(strings.TrimSpace(lines[i+1])) {
			lines = slices.Delete(lines, i, i+2)
		}
	}
	return mark + strings.Join(lines, "")
}

// EditFile saves the edited content if it differs.
func EditFile(path string, edit func(content string) (string, error)) error {
	before, err := ReadFile(path)
	if err != nil {
		return err
	}
	after, err := edit(before)
	if err != nil || after == before {
		return err
	}
	return WriteFile(path, after)
}

// UserFolder returns a folder of the user's, which a variable may have moved.
func UserFolder(variable, underHome string) (string, error) {
	if folder := os.Getenv(variable); folder != "" {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, underHome), err
}
