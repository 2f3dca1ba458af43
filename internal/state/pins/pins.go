// Package pins remembers how each tool of an MCP server was first described. The model
// obeys a description, so a server that changes one could steer an agent unseen.
package pins

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Server holds the pins of one agent's server.
type Server struct {
	Agent string `json:"agent"`
	Name  string `json:"server"`
	// Pinned has each tool's definition as the person has it, and Changed the other one that a server has since offered.
	Pinned  map[string]string `json:"pinned"`
	Changed map[string]string `json:"changed"`
	// Shown is Changed as the person last saw it.
	Shown map[string]string `json:"shown,omitempty"`
}

func folder(home string) string { return filepath.Join(home, "pins") }

func fileOf(home, agent, server string) string {
	return filepath.Join(folder(home), fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(agent+"\x00"+server))))
}

func read(file string) (s Server, err error) {
	s = Server{Pinned: map[string]string{}, Changed: map[string]string{}}
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		err = json.Unmarshal(content, &s)
	}
	if err != nil || s.Pinned == nil || s.Changed == nil {
		return s, errors.Join(fmt.Errorf("%s cannot be read: remove it to pin that server's tools afresh", file), err)
	}
	return s, nil
}

// Of returns the pins of a server.
func Of(home, agent, server string) (Server, error) { return read(fileOf(home, agent, server)) }

// All returns the pins of every server.
func All(home string) (servers []Server, err error) {
	entries, _ := os.ReadDir(folder(home)) // There may be none yet.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			server, err := read(filepath.Join(folder(home), entry.Name()))
			if err != nil {
				return nil, err
			}
			servers = append(servers, server)
		}
	}
	return servers, nil
}

// Edit changes the pins of a server, while no other process can.
func Edit(home, agent, server string, change func(*Server) error) error {
	if err := os.MkdirAll(folder(home), 0o700); err != nil {
		return err
	}
	lock, err := os.Open(folder(home))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	pins, err := Of(home, agent, server)
	if err != nil {
		return err
	}
	before, _ := json.Marshal(pins) // Strings always encode.
	pins.Agent, pins.Name = agent, server
	if err := change(&pins); err != nil {
		return err
	}
	if after, _ := json.Marshal(pins); string(after) != string(before) {
		return renameio.WriteFile(fileOf(home, agent, server), after, 0o600)
	}
	return nil
}

// Meet pins a tool at first sight, and reports whether its definition is the pinned one.
func (s *Server) Meet(tool, definition string) (isPinned bool) {
	if _, isKnown := s.Pinned[tool]; !isKnown {
		s.Pinned[tool] = definition
	}
	if delete(s.Changed, tool); s.Pinned[tool] != definition {
		s.Changed[tool] = definition
	}
	return s.Pinned[tool] == definition
}

// Accept pins a tool's changed definition, unless the person was shown another.
func (s *Server) Accept(tool string) error {
	if s.Shown != nil && s.Shown[tool] != s.Changed[tool] {
		return fmt.Errorf("%q has changed since you last looked: run `remit tools list` again", tool)
	}
	s.Pinned[tool] = s.Changed[tool]
	delete(s.Changed, tool)
	if delete(s.Shown, tool); len(s.Changed) == 0 {
		s.Shown = nil
	}
	return nil
}
