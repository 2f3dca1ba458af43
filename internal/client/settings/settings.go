// Package settings describes the clients' settings files, and edits them so that
// all that Remit did not change stays byte for byte.
package settings

import "path/filepath"

// HookTimeout is how many seconds a client waits for the hook, which gives up well before.
const HookTimeout = 30

// AgentVariable names the agent to the commands that it runs.
const AgentVariable = "REMIT_AGENT_ID"

// Layout says where a client keeps its settings, and what Remit's entries there look like.
type Layout struct {
	// UserFile holds Remit's entries.
	UserFile UserFile
	// File is the project's own file of hooks, relative to the project. Earlier versions of Remit installed there.
	File string
	// InMainCheckout is set if, in a git worktree, the client reads the main checkout's File.
	InMainCheckout bool
	Dialect        Dialect
	// Matcher selects every tool.
	Matcher string
	// Handler is the entry for the hook, but for its type and command.
	Handler Handler
	// HooksOff is the setting that switches all hooks off, where a false in File overrides a project's true.
	HooksOff string
	// VariableFile is the text file, relative to the project, in which earlier versions
	// set [AgentVariable]. If it is empty, they set it under "env" in File.
	VariableFile string
	// PrivateFile is one of the project's that may hold the person's keys, so git must go on ignoring it.
	PrivateFile string
	// ShellMarker is a variable that the client sets for the agent's commands. It is empty if the launcher starts them all.
	ShellMarker string
	// NextStep is what the person must still do after installing, if anything.
	NextStep string
	// ServerFiles loads the files that list the project's MCP servers.
	ServerFiles func(project string) ([]ServerFile, error)
	// Obstacles finds what would keep a session that starts in dir from running an installed hook.
	Obstacles func(dir string, entry Entry) ([]Obstacle, error)
}

// UserFile is a file of the user's, whose folder a variable may move.
type UserFile struct {
	// Folder is relative to the user's home, and Name to Folder.
	Variable, Folder, Name string
}

// Path returns where the file lies in this process's environment.
func (f UserFile) Path() (string, error) {
	folder, err := UserFolder(f.Variable, f.Folder)
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(folder, f.Name))
}

// Group is the hooks for the tools that one matcher selects.
type Group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []Handler `json:"hooks"`
}

// Handler is one hook.
type Handler struct {
	Name      string   `json:"name,omitempty"`
	Type      string   `json:"type"`
	Command   string   `json:"command"`
	Args      []string `json:"args,omitempty"`
	Timeout   int      `json:"timeout"`
	OnFailure string   `json:"onFailure,omitempty"`
}

// Entry is a hook as it was found in a file.
type Entry struct {
	// Command is the shell command that it runs.
	Command, File, Event string
	// Group and Position are its place among the event's hooks.
	Group, Position int
	// Prefix is the shell prefix that goes with the entry, if any.
	Prefix string
}
