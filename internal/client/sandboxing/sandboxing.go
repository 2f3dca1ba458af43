// Package sandboxing puts a policy in the terms of a client's own sandbox, and tells whether the settings in force express it.
package sandboxing

import "example.com/remit/internal/client/protocol"

// Sandbox is what Remit knows of one client's own sandbox.
type Sandbox struct {
	// File holds Remit's settings for it. It is relative to the project.
	File string
	// Variable is set for the programs that run inside.
	Variable string
	// Guards are the folders of protected config, such as ".git", that stay writable but for their protected files.
	Guards []string
	// Protects are the files in those that the client protects unasked, even while they are absent.
	Protects []string
	// NeedsPlaceholders is set if it can make only those paths read-only that exist.
	NeedsPlaceholders bool
	// Inspect returns what is in force in a project: for a call, or by the files alone if the event is nil.
	Inspect func(project string, call *protocol.Event) State
	// Add writes the settings, and returns what Remove needs to take them out again. It writes nothing where the sandbox is off.
	Add func(project string, wanted Wanted) (added []string, err error)
	// Remove undoes Add.
	Remove func(project string, added []string) error
	// Limits are what its settings cannot express of any policy.
	Limits []string
}

// Position says where a call runs.
type Position uint8

const (
	// Off is a client whose sandbox is not in use, as far as can be seen.
	Off Position = iota
	// Inside is a call that the sandbox holds.
	Inside
	// Outside is a call that leaves it whole.
	Outside
	// Unsure is a call that may leave it, or a part of it.
	Unsure
	// Unknown is a client that does not show whether its sandbox is in use.
	Unknown
)

// State is a client's sandbox as it stands.
type State struct {
	Position Position
	// Hidden, Shown and ReadOnly are absolute paths or globs. Shown lifts Hidden.
	Hidden, Shown, ReadOnly []string
	// Writable are folders.
	Writable []string
	// ClosedHosts are host patterns. "*" closes the network.
	ClosedHosts []string
	// Weakened names a setting under which the lists above may not hold.
	Weakened string
	// Rival names another hook that could replace Remit's rewrite of the command.
	Rival string
}
