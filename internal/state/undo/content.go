package undo

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/git"
)

// Contents finds what files held, from the copies and from the project.
type Contents struct {
	history History
	// kept holds every copy of each name. It is read when first needed.
	kept map[string][]State
}

// Contents returns a reader of the states in the history's files.
func (h History) Contents() *Contents { return &Contents{history: h} }

// Read returns a file's content, or a link's target, in a state. It is not found if no one has kept it.
func (c *Contents) Read(name string, state State) (content []byte, isFound bool) {
	if !state.IsFile() {
		return []byte(state.Target), true
	}
	if state.Ref != "" {
		return []byte(state.Ref), true
	}
	if state.Copy != "" {
		return readAll(state.openCopy())
	}
	if content, now, isFound := Current(name); isFound && sameContent(name, state, now) {
		return content, true
	}
	if c.kept == nil {
		c.kept = map[string][]State{}
		for i := range c.history {
			steps, _ := c.history[i].steps() // A journal that cannot be read holds no copy.
			for name, s := range steps {
				c.kept[name] = append(c.kept[name], s.before)
			}
		}
	}
	for _, kept := range c.kept[name] {
		if kept = kept.checked(); kept.Copy != "" && sameContent(name, state, kept) {
			return readAll(kept.openCopy())
		}
	}
	return nil, false
}

// Current reads the regular file that lies at a name now, through no link.
func Current(name string) (content []byte, state State, isFound bool) {
	var look observer
	defer look.close()
	state, err := look.now(name)
	if err != nil || !state.IsFile() || state.Size > maxCopy {
		return nil, state, false
	}
	e, err := look.entry(name)
	if err != nil {
		return nil, state, false
	}
	content, isFound = readAll(e.open(&State{Mode: state.Mode}))
	return content, state, isFound
}

func readAll(file *os.File, err error) ([]byte, bool) {
	if err != nil {
		return nil, false
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return content, err == nil
}

// Move is a change to one of git's refs. A value is a hash, the name of another ref, or empty where the ref does not exist.
type Move struct {
	Ref  string `json:"ref"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Moves sums up the changes to the files of one repository. A ref that was only packed has not moved.
func (c *Contents) Moves(gitDir string, files []File) (moves []Move) {
	packedFile, loose := gitDir+"/packed-refs", map[string]File{}
	current, _, _ := Current(packedFile)
	packedBefore, packedAfter := git.PackedRefs(current), git.PackedRefs(current)
	refs := map[string]bool{}
	for _, f := range files {
		if _, ref, isRef := git.RefOf(f.Name); isRef && (f.Before.IsFile() || f.After.IsFile()) {
			loose[ref], refs[ref] = f, true
		} else if f.Name == packedFile {
			if content, isFound := c.Read(f.Name, f.Before); isFound {
				packedBefore = git.PackedRefs(content)
			}
			if content, isFound := c.Read(f.Name, f.After); isFound {
				packedAfter = git.PackedRefs(content)
			}
		}
	}
	for _, ref := range slices.Concat(slices.Collect(maps.Keys(packedBefore)), slices.Collect(maps.Keys(packedAfter))) {
		refs[ref] = refs[ref] || packedBefore[ref] != packedAfter[ref]
	}
	value := func(name string, state State, packed string) string {
		if !state.IsFile() {
			return packed
		}
		content, _ := c.Read(name, state)
		first, _, _ := strings.Cut(strings.TrimPrefix(string(content), "ref: "), "\n")
		return first
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		f := loose[ref]
		if move := (Move{ref, value(f.Name, f.Before, packedBefore[ref]), value(f.Name, f.After, packedAfter[ref])}); refs[ref] && move.From != move.To {
			moves = append(moves, move)
		}
	}
	return moves
}
