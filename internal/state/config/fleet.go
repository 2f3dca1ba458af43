package config

import "fmt"

// ParseFleet is [Parse] for a fleet's policy, which holds on many machines. An
// agent's id may end in "*", and none is superadmin by its name.
func ParseFleet(path string, content []byte) (*File, error) {
	return (&reader{path: path, isFleet: true}).file(content)
}

// ParsePublished is [ParseStored] for a fleet's policy.
func ParsePublished(path string, content []byte) (*File, error) {
	return (&reader{path: path, isFleet: true, isStored: true}).file(content)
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
