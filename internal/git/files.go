package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/remit/internal/fspath"
)

// ReadFile returns the text of a regular file, or "" if it cannot be read.
// It is for files that are safe to take as empty, such as ignore files.
func ReadFile(name string) string {
	text, _ := readText(name)
	return text
}

// readText drops a UTF-8 byte order mark, as git does, and leaves every other byte as it is.
func readText(name string) (string, error) {
	data, err := readRegular(name)
	// The decoder would also convert UTF-16, which git does not.
	if first, _ := utf8.DecodeRune(data); first != utf8.RuneError {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

// readRegular does not wait for a pipe that was put in a file's place.
func readRegular(name string) ([]byte, error) {
	if name == os.DevNull {
		return nil, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return os.ReadFile(name)
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// mayExist counts a file that cannot be looked for.
func mayExist(name string) bool {
	_, err := os.Stat(name)
	return !isMissing(err)
}

func firstLine(name string) string {
	line, _, _ := strings.Cut(ReadFile(name), "\n")
	return strings.TrimSpace(line)
}

func join(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// realPath resolves the links in as much of an absolute path as exists.
func realPath(name string) (string, error) {
	var resolver fspath.Resolver
	resolved, err := resolver.Resolve("/", name)
	return resolved.Name, err
}
