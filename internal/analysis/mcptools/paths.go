package mcptools

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/rawx"
)

// paths returns the files that an argument names, as the server will read them.
// They are clean, and absolute unless the call's Base is unknown.
func (c Call) paths(r *reader, argument string) []string {
	names := r.texts(argument)
	// The browsers take an empty name for none.
	if IsBrowser(c.Server) {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	}
	for i, name := range names {
		var err error
		if names[i], err = c.locate(name); err != nil {
			r.fail(argument, "a usable path")
		}
	}
	return names
}

func (c Call) locate(name string) (string, error) {
	switch {
	case strings.ContainsRune(name, 0):
		return "", errors.New("NUL in a path")
	case c.Server == Playwright:
	case c.Server != Filesystem && schemeOf(name) == "file":
		file, err := rawx.ParseURL(name)
		return file.Name, err
	case c.Server != DevTools && (name == "~" || strings.HasPrefix(name, "~/")):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		name = home + name[1:]
	}
	if !path.IsAbs(name) {
		name = path.Join(c.Base, name)
	}
	// Node drops "x/.." by the text alone, before the kernel could follow a link at x.
	name = path.Clean(name)
	switch {
	case len(name) > effects.MaxPath:
		return "", errors.New("the path is too long")
	case c.Server == Filesystem && path.IsAbs(name):
		return equivalent(name), nil
	}
	return name, nil
}

// equivalent finds, as the filesystem server does for a name that does not
// exist, the file whose name is the same in Unicode's composed form.
func equivalent(name string) string {
	if _, err := os.Lstat(name); err == nil || name == "/" {
		return name
	}
	folder, base := equivalent(path.Dir(name)), path.Base(name)
	if _, err := os.Lstat(path.Join(folder, base)); err != nil {
		siblings, _ := os.ReadDir(folder) // what cannot be listed here cannot be by the server
		composed := norm.NFC.String(base)
		if i := slices.IndexFunc(siblings, func(s os.DirEntry) bool { return norm.NFC.String(s.Name()) == composed }); i >= 0 {
			base = siblings[i].Name()
		}
	}
	return path.Join(folder, base)
}

// NeedsBase reports whether the call has a path that is relative.
func (c Call) NeedsBase() bool {
	c.Base = ""
	entry, r := c.entry()
	return slices.ContainsFunc(entry.Files, func(file Argument) bool {
		return slices.ContainsFunc(c.paths(r, file.Name), func(name string) bool { return !path.IsAbs(name) })
	})
}

// Pinned returns the arguments with every path spelt as it is judged, so that no
// setting of the server's can make it mean another file. It is nil if they need no change.
func (c Call) Pinned() (pinned Arguments) {
	entry, r := c.entry()
	edit := func() Arguments {
		if pinned == nil {
			pinned = maps.Clone(c.Arguments)
		}
		return pinned
	}
	for _, file := range entry.Files {
		switch names := c.paths(r, file.Name); {
		case slices.Equal(names, r.texts(file.Name)) || r.err != nil:
		case r.isList(file.Name):
			edit()[file.Name], _ = json.Marshal(names) // strings always encode
		case len(names) == 1:
			edit()[file.Name], _ = json.Marshal(names[0])
		}
	}
	// Playwright takes a working directory and an output format from here, though no schema lists it.
	if _, present := c.Arguments["_meta"]; present && c.Server == Playwright {
		delete(edit(), "_meta")
	}
	return pinned
}
