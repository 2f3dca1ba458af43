// Package analysis turns a tool call into needs: what can be proved about the
// call, whoever makes it.
package analysis

import (
	"encoding/json"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// Call is one use of a tool.
type Call struct {
	// Tool is one of the 23 SDK tools, "mcp__SERVER__TOOL", or a name that Remit does not know.
	Tool  string
	Input Input
	// Dir is the absolute working directory.
	Dir string
	// MCP is the call as the client made it, for a tool of an MCP server. It is not logged.
	MCP *mcptools.Call
	// Unknown holds the arguments that Remit has no description of. Only their names are logged.
	Unknown map[string]json.RawMessage `json:"-"`
	// Loads, if set, returns the needs of what the client loads by itself because of the call, given the call's own.
	Loads func(direct []policy.Need, env Environment) []policy.Need `json:"-"`
}

// Input holds the arguments that bear on a decision, under their names in the
// SDK. It has no place for file contents, so those never reach the log.
type Input struct {
	Command      string `json:"command,omitempty"`
	FilePath     string `json:"file_path,omitempty"`
	NotebookPath string `json:"notebook_path,omitempty"`
	Path         string `json:"path,omitempty"`
	Pattern      string `json:"pattern,omitempty"`
	Glob         string `json:"glob,omitempty"`
	Type         string `json:"type,omitempty"`
	URL          string `json:"url,omitempty"`
	Query        string `json:"query,omitempty"`
	// Unknown names the arguments that Remit has no description of, between blanks.
	Unknown string `json:"unknown,omitempty"`
}

// Environment is the setting that a call would run in.
type Environment struct {
	// Getenv reads the variables that the call's shell starts with.
	Getenv func(name string) string
	// System is the operating system, as Go names it. If empty, it is this one.
	System string
	// Projects are the policy file's folder and its worktrees, resolved. A program inside one is unknown.
	Projects []string
	// Caller is for the scope rules of `remit …` and `ravi …` commands.
	Caller rebac.Caller
	// LetsOut, if set, reports whether a command runs outside the sandbox.
	LetsOut func(policy.Command) bool
	// Descriptions are those that the policy file adds to the built-in ones.
	policy.Descriptions
}
