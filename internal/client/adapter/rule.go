package adapter

import "example.com/remit/rawx"

// Effect is what one of a client's own rules does with a call.
type Effect string

// The effects.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Rule is one of a client's own permission rules. At most one of Command, Path and Host is set, and none if it is about anything else.
type Rule struct {
	Effect Effect
	// File and Written are the rule as the person knows it.
	File, Written string
	// Command is the start of a shell command, and Path and Host are patterns as a policy writes them.
	Command, Path, Host string
	// Access is what it says of a path: read, or write.
	Access rawx.Capabilities
}
