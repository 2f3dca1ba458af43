package client

import (
	"strings"

	"example.com/remit/internal/client/adapter"
)

// Notes returns the patterns of the plans, memory and long tool output that the clients keep for an agent.
func Notes() []string {
	return collect(func(c *adapter.Client) []string { return c.Paths.Notes })
}

// Skills returns the patterns of the user's skills and plugins, with the folder that the clients share.
func Skills() []string {
	return append(collect(func(c *adapter.Client) []string { return c.Paths.Skills }), "~/.agents/skills/**")
}

// Credentials returns the patterns, each starting with "~/", of the files that hold a client's login.
func Credentials() []string {
	return collect(func(c *adapter.Client) []string { return c.Paths.Credentials })
}

// TranscriptsHint tells a person where to find the transcripts that Remit can read.
func TranscriptsHint() string {
	return strings.Join(collect(func(c *adapter.Client) []string {
		if c.Transcripts == nil {
			return nil
		}
		return []string{c.Title + " keeps them as " + c.Transcripts.Extension + " files under " + c.Transcripts.Folder}
	}), "; ")
}
