package console

import (
	"os"

	"example.com/remit/internal/text"
)

// shortener writes paths as the agent's policy file would.
type shortener struct {
	projects []string
	home     string
}

func (c *console) shortenerFor(agent string) shortener {
	home, _ := os.UserHomeDir()
	if p, err := c.governor.Policy(agent); err == nil {
		return shortener{p.Projects(), home}
	}
	return shortener{home: home}
}

func (s shortener) path(name string) string {
	return text.Printable(text.ShortPath(name, s.projects, s.home))
}

// folder is path for a project or a folder in one, which "./" would not tell from another's.
func (s shortener) folder(name string) string { return shortener{home: s.home}.path(name) }
