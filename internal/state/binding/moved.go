package binding

import (
	"os"
	"path/filepath"
	"regexp"
)

// Renamed returns a binding whose folder is gone, and the folder at or above dir that is known to be the same one.
func (bindings Bindings) Renamed(dir string) (stale Binding, renamedTo string, ok bool) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		identity := IdentityOf(dir)
		for _, b := range bindings {
			if identity != "" && b.Identity == identity && b.isGone() {
				return b, dir, true
			}
		}
	}
	return Binding{}, "", false
}

// IsReplaced reports whether the folder of an implicit binding has given way to another of the same name.
func (b Binding) IsReplaced() bool {
	if !b.Implicit || b.Identity == "" {
		return false
	}
	identity := IdentityOf(b.Project)
	return identity != "" && identity != b.Identity
}

// Moved returns the client's binding for a project whose folder is gone, and the folder at or above dir that it seems to have
// become: one whose remit.yaml names the binding's agent. That is only a guess, so the policy does not follow.
func (bindings Bindings) Moved(client, dir string) (stale Binding, movedTo string, ok bool) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		file := filepath.Join(dir, "remit.yaml")
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		for _, b := range bindings {
			if b.Client == client && !b.Everywhere && b.isGone() && hasKey(file, b.Agent) {
				return b, dir, true
			}
		}
	}
	return Binding{}, "", false
}

// isGone is also true if a link was left in the project's place.
func (b Binding) isGone() bool {
	resolved, err := filepath.EvalSymlinks(b.Project)
	return err != nil || resolved != b.Project
}

// hasKey searches a YAML file's text, since the parser would slow the start of every hook call.
func hasKey(file, key string) bool {
	content, _ := os.ReadFile(file) // What cannot be read is nobody's policy.
	return regexp.MustCompile(`[\s{,"']` + regexp.QuoteMeta(key) + `["']? *:`).Match(content)
}
