package client

import (
	"path/filepath"

	"example.com/remit/internal/client/adapter"
)

// ProtectedConfig returns the patterns of the files, wherever they lie, that install or disable a client's
// hooks and servers. Their folders are included, since replacing a folder replaces its files.
func ProtectedConfig() []string {
	return collect(func(c *adapter.Client) []string { return c.Paths.Protected })
}

// HookFiles returns the part of [ProtectedConfig] that Remit's own hook is installed in.
func HookFiles() []string {
	return collect(func(c *adapter.Client) []string { return []string{"/**/" + c.Settings.File} })
}

// UserHookFiles is [HookFiles] for the files that hold Remit's entries only where they are the user's own.
func UserHookFiles() []string {
	return collect(func(c *adapter.Client) []string {
		return []string{filepath.Join("/**", c.Settings.UserFile.Folder, c.Settings.UserFile.Name)}
	})
}

// Folders returns the name of each client's own folder, in a project and in the home.
func Folders() []string {
	return collect(func(c *adapter.Client) []string { return []string{c.Paths.Folder} })
}

// Relocation is a file or folder of a client's that a variable has moved.
type Relocation struct {
	// From is its usual place: a path below the user's home, such as ".claude", or else an absolute one.
	From string
	// To is absolute.
	To string
}

// Relocations returns what an environment has moved. A relative place counts from the working directory, which a
// hook has from its client.
func Relocations(getenv func(name string) string) (moved []Relocation) {
	for _, c := range All() {
		for _, override := range c.Paths.Overrides {
			value := getenv(override.Variable)
			if to, err := filepath.Abs(value); value != "" && err == nil {
				moved = append(moved, Relocation{override.From, filepath.Join(to, override.Below)})
			}
		}
	}
	return moved
}
