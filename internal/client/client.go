// Package client is the registry of the coding clients that Remit can govern. Each has a
// package below this one, and code elsewhere knows a client only by its [adapter.Client].
package client

import (
	"fmt"
	"strings"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/claudecode"
	"example.com/remit/internal/client/codex"
	"example.com/remit/internal/client/gemini"
)

// All returns every client, the default first.
func All() []*adapter.Client {
	return []*adapter.Client{
		&claudecode.Client,
		&codex.Client,
		&gemini.Client,
	}
}

// Names returns the name of every client.
func Names() []string { return collect(func(c *adapter.Client) []string { return []string{c.Name} }) }

// Find returns the client with this name.
func Find(name string) (*adapter.Client, error) {
	for _, c := range All() {
		if c.Name == name {
			return c, nil
		}
	}
	return nil, fmt.Errorf("unknown client %q: use one of %s", name, strings.Join(Names(), ", "))
}

// collect joins one list from each client.
func collect(list func(*adapter.Client) []string) (all []string) {
	for _, c := range All() {
		all = append(all, list(c)...)
	}
	return all
}
