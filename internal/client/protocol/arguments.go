package protocol

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// AnyArguments stands for the arguments of a tool whose whole input is data, under names that the person chose.
const AnyArguments = "*"

// IsKnownArgument reports whether a name is among a tool's, as [Protocol.Arguments] returns them.
func IsKnownArgument(known, name string) bool {
	return known == AnyArguments || slices.Contains(strings.Fields(known), name)
}

// KeepUnknown hands the event's first call the arguments that are not among the known ones, to be judged and
// logged. An MCP server's arguments are left to that server's directory.
func (e *Event) KeepUnknown(known string) {
	if len(e.Calls) == 0 || e.Calls[0].MCP != nil {
		return
	}
	call := &e.Calls[0]
	for name, value := range e.Arguments.Members {
		if !IsKnownArgument(known, name) {
			if call.Unknown == nil {
				call.Unknown = map[string]json.RawMessage{}
			}
			call.Unknown[name] = value
		}
	}
	call.Input.Unknown = strings.Join(slices.Sorted(maps.Keys(call.Unknown)), " ")
}
