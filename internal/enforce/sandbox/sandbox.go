// Package sandbox runs programs so that the kernel holds them to an agent's policy.
//
// Package plan compiles the policy's paths into mounts and package jail applies
// them. This package stays outside, where it serves the proxy, bridges ports,
// writes the log and watches for revokes.
package sandbox

import (
	"os"
	"time"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/unattended"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/audit"
)

// Options say whom a program runs for, and with what streams.
type Options struct {
	Home, Agent string
	// PolicyFile, if set, is an absolute path that stands in for the store.
	PolicyFile string
	// Session, if set, names a sandbox that outlives the call and is shared with later ones.
	Session string
	// Name is what the log calls a run that has no Session. Such a run can also have UsePolicy and Client.
	Name string
	// UsePolicy, if set, gives a governor the policy, in place of PolicyFile and the store.
	UsePolicy func(*governor.Governor)
	// Client is set if the program is an agent's.
	Client *Client
	// Idle is how long such a sandbox lasts after its last call or connection.
	Idle time.Duration
	// Streams become the program's descriptors 0, 1, 2 and so on.
	Streams []*os.File

	// servesClient is set for the session that runs a client's shell calls.
	servesClient bool
}

// Client is an agent program. It reaches its model, and each shell that it starts is a call of its own, which does not.
type Client struct {
	*unattended.Start
	// Adapter is nil for a program that Remit does not know.
	Adapter *adapter.Client
}

const hookStub = "remit-hook"

// HookProgram returns the program that is the hook of a client in the sandbox.
func HookProgram() string { return stub.Path(hookStub) }

// IsInClient reports whether this process is part of a client that runs in the sandbox, the only place that has that program.
func IsInClient() bool {
	_, err := os.Lstat(HookProgram())
	return err == nil
}

// StandInTool is the tool for which the log says that a program was given a stand-in.
const StandInTool = "stand-in"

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
	// The rest is for a client and its shell calls. shown and logins are the patterns of its own files
	// and of those that hold its keys, and inner the variables that only the programs inside get.
	view                 *plan.Client
	shown, logins, inner []string
}
