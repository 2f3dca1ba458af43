// Package rawx implements the RAWX capability model: four independent
// capabilities, granted on hosts, paths and endpoints.
//
// An operation requires a set of [Capabilities] on a [Resource]. [Check]
// permits it when that set is contained in the union of what the applicable
// grants allow. The package does no I/O, so paths must reach it resolved.
//
// What it exports keeps working in later releases. A struct may gain fields, so
// name them in a literal.
package rawx

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Capabilities is a set of capabilities. Combine them with |. None of them
// implies another.
type Capabilities uint8

const (
	// Read is provably retrieval or observation only.
	Read Capabilities = 1 << iota
	// Action dispatches input whose effect the target determines.
	Action
	// Write is a declared mutation.
	Write
	// Execute runs arbitrary code.
	Execute
)

// All is the set of the four capabilities.
const All = Read | Action | Write | Execute

var capabilityNames = []string{"read", "action", "write", "execute"}

// ParseCapabilities returns the set of the given lowercase names. Repeats are harmless.
func ParseCapabilities(names ...string) (Capabilities, error) {
	var set Capabilities
	for _, name := range names {
		bit := slices.Index(capabilityNames, name)
		if bit >= 0 {
			set |= 1 << bit
			continue
		}
		if lower := strings.ToLower(name); slices.Contains(capabilityNames, lower) {
			return 0, fmt.Errorf("unknown capability %q: capabilities are lowercase, so write %q", name, lower)
		}
		return 0, fmt.Errorf("unknown capability %q: use %s", name, strings.Join(capabilityNames, ", "))
	}
	return set, nil
}

// Contains reports whether every required capability is in c.
func (c Capabilities) Contains(required Capabilities) bool { return required&^c == 0 }

// Each yields the members of c one at a time, in the order read, action, write, execute.
func (c Capabilities) Each() iter.Seq[Capabilities] {
	return func(yield func(Capabilities) bool) {
		for one := Read; one <= Execute; one <<= 1 {
			if c&one != 0 && !yield(one) {
				return
			}
		}
	}
}

// Names returns the wire names of the members of c.
func (c Capabilities) Names() []string {
	names := []string{}
	for bit, name := range capabilityNames {
		if c&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// String returns the names joined by commas, or "nothing".
func (c Capabilities) String() string {
	if c == 0 {
		return "nothing"
	}
	return strings.Join(c.Names(), ",")
}

// MarshalJSON writes the wire format, a list of names.
func (c Capabilities) MarshalJSON() ([]byte, error) { return json.Marshal(c.Names()) }

// UnmarshalJSON reads the wire format.
func (c *Capabilities) UnmarshalJSON(data []byte) error {
	var names []string
	err := json.Unmarshal(data, &names)
	if err == nil {
		*c, err = ParseCapabilities(names...)
	}
	return err
}
