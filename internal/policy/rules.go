// Package policy holds an agent's whole policy and the one decision that every
// enforcement point asks of it. Nothing here does I/O or reads the clock.
package policy

import "example.com/remit/rawx"

// Mode says what becomes of a call that the policy does not permit.
type Mode string

const (
	// Enforce denies it.
	Enforce Mode = "enforce"
	// Ask has the client prompt for it.
	Ask Mode = "ask"
	// Observe only logs it.
	Observe Mode = "observe"
)

// Rules is all of an agent's policy but its relations. As stored, a path
// pattern is absolute or starts with "./", "../" or "~/".
type Rules struct {
	Mode    Mode    `json:"mode,omitempty"`
	Sandbox bool    `json:"sandbox,omitempty"`
	Grants  []Grant `json:"grants,omitempty"`
	Never   Never   `json:"never,omitzero"`
	Confirm Confirm `json:"confirm,omitzero"`
}

// Grant is a RAWX grant that may be conditional.
type Grant struct {
	rawx.Grant
	When Condition `json:"when,omitempty"`
}

// Condition limits the calls that a grant applies to. The zero Condition is always true.
type Condition string

// Sandboxed holds for calls that run confined.
const Sandboxed Condition = "sandboxed"

// Never lists what no grant, mode or approval permits.
type Never struct {
	Paths []string `json:"paths,omitempty"`
	// Except takes paths back out of Paths. It grants nothing.
	Except   []string `json:"except,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// Confirm lists what a person must agree to each time, though it is permitted.
type Confirm struct {
	Commands []string `json:"commands,omitempty"`
	Writes   []string `json:"writes,omitempty"`
}
