// Package adapter defines the description that each client's package fills in.
package adapter

import (
	"encoding/json"
	"io"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/client/unattended"
)

// Client is all that Remit knows of one coding client. It is not to be changed.
type Client struct {
	// Name is the client on Remit's command line, Title in its makers' words.
	Name, Title string
	// Program is what the person types to start it.
	Program  string
	Protocol *protocol.Protocol
	Settings settings.Layout
	Paths    Paths
	// Transcripts is nil if Remit cannot read them.
	Transcripts *Transcripts
	// Sandbox is nil if Remit cannot use the client's own.
	Sandbox *sandboxing.Sandbox
	// Rules returns the person's own allow and deny rules: those of a project, or with "" those for all.
	Rules func(project string) ([]Rule, error)
	// StartRule is set for a client that would otherwise ask about each rewritten command.
	StartRule *StartRule
	// InSandbox is how it starts under `remit run`.
	InSandbox unattended.Profile
}

// StartRule is a file of Remit's own among the user's rules. It allows the start of a call that the hook has prepared.
type StartRule struct {
	File settings.UserFile
	// Content takes the start of such a command. It begins with [settings.Marker], which tells the file from one of the person's.
	Content func(start string) string
}

// Paths are a client's own files. The lists hold path patterns as a policy writes them.
type Paths struct {
	// Folder is the name of the client's folder, in a project and in the home.
	Folder string
	// Protected install or disable hooks and servers. Their folders are
	// included, since replacing a folder replaces its files.
	Protected []string
	// Overrides are the variables that move any of those.
	Overrides []Override
	// Notes are the plans, memory and long tool output that the agent reads and writes.
	Notes []string
	// Projects is nil if the client keeps no folder for each project.
	Projects *ProjectStore
	// Memory are the person's instructions and the client's own memories, which it shows the model in every project.
	Memory []string
	// Skills are what it only reads.
	Skills []string
	// Credentials hold the person's login. They start with "~/".
	Credentials []string
}

// Project stands, in a path pattern, for each of the project's own folders in a [ProjectStore].
const Project = "<project>"

// ProjectStore is a folder in which a client keeps one folder for each project.
type ProjectStore struct {
	// Folder is its usual place, relative to the user's home.
	Folder string
	// Names returns those of the folders in the store that belong to the projects, which are
	// one project's work trees, or to sessions started below them. It trusts nothing that an agent can write.
	Names func(store string, projects []string) []string
}

// Override is a variable that moves a file or folder.
type Override struct {
	Variable string
	// From is the usual place: a path below the user's home, or else an absolute one.
	From string
	// Below is the new place, relative to the variable's value.
	Below string
}

// Transcripts are a client's records of past sessions.
type Transcripts struct {
	// Folder is where they usually lie, and Extension ends each one's name.
	Folder, Extension string
	// Read returns the calls that were not stopped, and the number of lines that make no sense.
	Read func(io.Reader) (calls []RecordedCall, unreadable int, err error)
}

// RecordedCall is a tool call in a transcript, in the client's own terms.
type RecordedCall struct {
	// ID may be empty. A resumed session repeats its calls under the same ones.
	ID, Tool, Dir string
	Input         json.RawMessage
}
