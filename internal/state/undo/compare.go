package undo

import (
	"maps"
	"os"

	"example.com/remit/internal/git"
)

// same reports whether two states of a name differ in nothing that undo puts back. Times alone are no difference.
func same(name string, a, b State) bool {
	return a.Mode == b.Mode && a.Owner == b.Owner && a.Group == b.Group && maps.Equal(a.Attributes, b.Attributes) && sameContent(name, a, b)
}

func sameContent(name string, a, b State) bool {
	if a.kind() != b.kind() || a.Target != b.Target {
		return false
	}
	if !a.IsFile() || a.Omitted == notAtStake || b.Omitted == notAtStake {
		return true
	}
	if a.Size != b.Size && !git.IsIndex(name) {
		return false
	}
	if a.hasContent() && b.hasContent() {
		if one, other := a.digest(name), b.digest(name); one != "" && other != "" {
			return one == other
		}
	}
	return a.Size == b.Size && a.Modified == b.Modified
}

func (s State) hasContent() bool { return s.Digest != "" || s.Copy != "" }

// digest is empty if the content is not known.
func (s State) digest(name string) string {
	if s.Digest != "" || s.Size > maxCopy {
		return s.Digest
	}
	file, err := os.Open(s.Copy)
	if err != nil {
		return ""
	}
	defer file.Close()
	if digest, err := digestOf(name, file); err == nil {
		return digest
	}
	return ""
}
