// Package sandbox runs programs so that the kernel holds them to an agent's policy.
//
// Package plan compiles the policy's paths into mounts and package jail applies
// them. This package stays outside, where it serves the proxy, bridges ports,
// writes the log and watches for revokes.
package sandbox

import (
	"os"
	"time"

	"example.com/remit/internal/state/audit"
)

// Options say whom a program runs for, and with what streams.
type Options struct {
	Home, Agent string
	// PolicyFile, if set, is an absolute path that stands in for the store.
	PolicyFile string
	// Session, if set, names a sandbox that outlives the call and is shared with later ones.
	Session string
	// Idle is how long such a sandbox lasts after its last call or connection.
	Idle time.Duration
	// Streams become the program's descriptors 0, 1, 2 and so on.
	Streams []*os.File
}

// Call is a program to run.
type Call struct {
	Argv, Env []string
	Dir       string
	// Command is the call as a shell would read it, for the analysis and the log.
	Command  string
	Subagent string
	// Analysis, if set, is what Command was found to need a moment ago: a [record.Analysis] in JSON.
	Analysis []byte
	// Readable are files that the call needs in order to start, as it needs the system's.
	Readable []string
	// RunsCode is set if the call may do more than Command shows.
	RunsCode bool
	// Approved is what a person said yes to, beyond the policy, for this call.
	Approved []Approval
	// ApprovedNeeds is the whole of that yes, by which an unconfined program is judged when it starts.
	ApprovedNeeds audit.Needs
	// LoggedAs is the id of the hook's line in the log, for a call that the hook has judged.
	LoggedAs string
	// IsMasked is set if the output is for a model. It takes a session.
	IsMasked bool
	Umask    int

	// loan is set for a git or gh that the session server starts for a stub.
	loan *loan
}
