package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"example.com/remit/rebac"
)

// ParseFleet is [Parse] for a fleet's policy, which holds on many machines. An
// agent's id may end in "*", and none is superadmin by its name.
func ParseFleet(path string, content []byte) (*File, error) {
	return (&reader{path: path, isFleet: true}).file(content)
}

// LoadFleet reads and parses the fleet policy at path.
func LoadFleet(path string) (*File, error) {
	content, err := readHead(path, MaxSize+1)
	if err != nil {
		return nil, fmt.Errorf("reading the policy file: %w", err)
	}
	return ParseFleet(path, content)
}

// LoadEither is [Load] that takes a file for a fleet's policy if an agent's id in it ends in "*".
func LoadEither(path string) (*File, error) {
	return load(path, func(path string, content []byte) (*File, error) {
		local := &reader{path: path}
		if file, err := local.file(content); !local.metPattern {
			return file, err
		}
		return ParseFleet(path, content)
	})
}

func (r *reader) validateID(id string) error {
	switch {
	case !r.isFleet && strings.HasSuffix(id, "*"):
		r.metPattern = true
		return fmt.Errorf("%q: an agent's id takes no wildcard, except in a fleet's policy, which `remit fleet publish` puts into effect", id)
	case !r.isFleet || strings.HasPrefix(id, "agent:"):
		return validateAgentID(id)
	case strings.Contains(id, "/"):
		return fmt.Errorf("%q: a fleet policy holds a subagent to its parent's entry, so it cannot list one", id)
	default:
		_, err := rebac.ParseEntity("agent:" + id)
		return err
	}
}

func (r *reader) executable(name string) ([]rebac.Permission, error) {
	if r.isFleet && strings.Contains(name, "/") && !filepath.IsAbs(name) {
		return nil, fmt.Errorf("%q: in a fleet policy a program is a name or an absolute path, which may end in *", name)
	}
	return executableFrom(filepath.Dir(r.path))(name)
}
