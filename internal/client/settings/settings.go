// Package settings describes the clients' settings files, and edits them so that
// all that Remit did not change stays byte for byte.
package settings

// HookTimeout is how many seconds a client waits for the hook, which gives up well before.
const HookTimeout = 30

// AgentVariable names the agent to the commands that it runs.
const AgentVariable = "REMIT_AGENT_ID"

// Layout says where a client keeps its settings, and what Remit's entries there look like.
type Layout struct {
	// File holds the hook. It is relative to the project.
	File string
	// InMainCheckout is set if, in a git worktree, the client reads the main checkout's File.
	InMainCheckout bool
	Dialect        Dialect
	// Matcher selects every tool.
	Matcher string
	// Handler is the entry for the hook, but for its type and command.
	Handler Handler
	// Variables is where [AgentVariable] is set. If nil, that is "env" in File.
	Variables *VariableFile
	// NextStep is what the person must still do after installing, if anything.
	NextStep string
	// ServerFiles loads the files that list the project's MCP servers.
	ServerFiles func(project string) ([]ServerFile, error)
	// SharedServers is the name of the one among those that is meant to be committed, if any.
	SharedServers string
	// Obstacles finds what would keep the client from running an installed hook.
	Obstacles func(project string, entry Entry) ([]Obstacle, error)
}

// Group is the hooks for the tools that one matcher selects.
type Group struct {
	Matcher string    `json:"matcher"`
	Hooks   []Handler `json:"hooks"`
}

// Handler is one hook.
type Handler struct {
	Name      string `json:"name,omitempty"`
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
}

// Entry is a hook as it was found in a file.
type Entry struct {
	Command, File string
	// Group and Position are its place among the event's hooks.
	Group, Position int
}

// VariableFile is a text file in which a client finds variables for the agent's commands.
type VariableFile struct {
	// Name is relative to the project.
	Name string
	// Add returns the content with the agent's id set.
	Add func(project, content, agent string) (string, error)
}
