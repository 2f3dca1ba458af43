// Package memory finds the files that a client would send to the model by itself:
// its memory files, such as CLAUDE.md, and the files that those import.
package memory

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// The limits past which a call is refused.
const (
	MaxLookups = 50_000
	maxSize    = 32 << 20
)

// Format is how one client finds and reads its memory files.
type Format struct {
	// Names are paths from a folder. One that ends in a slash stands for every Markdown file below it.
	Names []string
	// Notes is a glob, from the home, of the notes that an agent keeps for later sessions. They have no imports.
	Notes string
	// Imports returns each path, as written, that a text may import. It is nil if the client has no imports.
	Imports func(text string) []string
}

// Edit is a change that a call makes to a file before the client loads it.
type Edit struct {
	// File is resolved.
	File string
	// Apply returns a text with all that the file may hold afterwards.
	Apply func(before string) string
}

// Scan collects the needs of the files that a client would load. They are incidental:
// the agent did not ask for them, so only `never`, a carve-out or self-protection refuses one.
type Scan struct {
	Format *Format
	// Home is what "~" stands for.
	Home string
	Edit Edit

	needs    []policy.Need
	resolver fspath.Resolver
	visited  map[string]bool
	lookups  int
}

// Needs returns what has been collected.
func (s *Scan) Needs() []policy.Need { return s.needs }

// Upwards adds the memory files of a folder and of those above it, as far as the first of the tops.
func (s *Scan) Upwards(folder string, tops []string) {
	for ; s.isFirstVisit("folder", folder); folder = path.Dir(folder) {
		for _, name := range s.Format.Names {
			if file := path.Join(folder, name); strings.HasSuffix(name, "/") {
				s.tree(file)
			} else {
				s.load(file, "")
			}
		}
		if slices.Contains(tops, folder) {
			return
		}
	}
}

// Notes adds what the agent's own notes link to.
func (s *Scan) Notes() {
	if s.Format.Notes == "" {
		return
	}
	names, _ := fs.Glob(os.DirFS(s.Home), s.Format.Notes) // the pattern is a constant
	for _, name := range names {
		s.follow(path.Join(s.Home, name))
	}
}

// follow adds the file that a name leads to, if that is another.
func (s *Scan) follow(name string) {
	if file, ok := s.find(name); ok && file.Name != name {
		s.need(file, name+" links to it, so the client would send it to the model")
	}
}

// Attachments adds the files that a text names, taken from a folder, without following their own imports.
func (s *Scan) Attachments(text, folder, source string) {
	for _, written := range s.Format.Imports(text) {
		name := s.absolute(folder, written)
		if !s.isFirstVisit("attachment", name) {
			continue
		}
		if file, ok := s.find(name); ok {
			s.need(file, source+" attaches it")
		}
	}
}

func (s *Scan) tree(folder string) {
	if s.Edit.File != "" && fspath.Within(folder, s.Edit.File) {
		s.load(s.Edit.File, "")
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return
	}
	if resolved, err := s.resolver.Resolve("/", folder); err != nil || !s.isFirstVisit("tree", resolved.Name) {
		return
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if !entry.Type().IsRegular() {
			s.tree(name)
		}
		if strings.EqualFold(path.Ext(name), ".md") {
			s.load(name, "")
		}
	}
}

// load adds a file and all that it imports. The importer is empty for a memory file.
func (s *Scan) load(name, importer string) {
	file, ok := s.find(name)
	if !ok || !s.isFirstVisit("file", name) {
		return
	}
	if importer != "" {
		s.need(file, importer+" imports it, so the client would send it to the model")
	} else if file.Name != name {
		s.follow(name)
	}
	if s.Format.Imports == nil {
		return
	}
	text, err := ReadText(file.Name)
	if err != nil {
		s.needs = append(s.needs, policy.Refuse(err))
		return
	}
	if s.isEdited(file.Name) {
		text = s.Edit.Apply(text)
	}
	for _, written := range s.Format.Imports(text) {
		// Behind a link, one client starts from the link's folder and another from the target's.
		for _, folder := range slices.Compact([]string{path.Dir(name), path.Dir(file.Name)}) {
			s.load(s.absolute(folder, written), name)
		}
	}
}

// isEdited ignores case, as some file systems do.
func (s *Scan) isEdited(name string) bool { return strings.EqualFold(name, s.Edit.File) }

// find returns the regular file that a name leads to, or will once the call has written it.
func (s *Scan) find(name string) (rawx.Resource, bool) {
	if s.lookups++; s.lookups > MaxLookups {
		if s.lookups == MaxLookups+1 {
			s.needs = append(s.needs, policy.Refuse(fmt.Errorf("the client's memory files name more than %d paths", MaxLookups)))
		}
		return rawx.Resource{}, false
	}
	info, err := os.Stat(name)
	exists := err == nil && info.Mode().IsRegular()
	if !exists && s.Edit.File == "" {
		return rawx.Resource{}, false
	}
	file, err := s.resolver.Resolve("/", name)
	return file, err == nil && (exists || s.isEdited(file.Name))
}

func (s *Scan) need(file rawx.Resource, note string) {
	s.needs = append(s.needs, policy.AccessNeed{Capabilities: rawx.Read, Resource: file, Incidental: true, Note: note})
}

func (s *Scan) absolute(folder, written string) string {
	switch {
	case strings.HasPrefix(written, "~/"):
		return path.Join(s.Home, written[1:])
	case path.IsAbs(written):
		return path.Clean(written)
	default:
		return path.Join(folder, written)
	}
}

func (s *Scan) isFirstVisit(kind, name string) bool {
	if s.visited == nil {
		s.visited = map[string]bool{}
	}
	key := kind + " " + name
	isFirst := !s.visited[key]
	s.visited[key] = true
	return isFirst
}

// ReadText returns what a client would read from a file: nothing, unless it is a regular file that can be opened.
func ReadText(name string) (string, error) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", nil //nolint:nilerr // the client cannot read it either
	}
	file, err := os.Open(name)
	if err != nil {
		return "", nil //nolint:nilerr // the same
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err == nil && len(text) > maxSize {
		err = fmt.Errorf("the client would load %s, which is over the limit of %d MiB", name, maxSize>>20)
	}
	return string(text), err
}
