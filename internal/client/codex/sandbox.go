package codex

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/sandboxing"
)

// masksAbsentPaths is false where Codex makes a stand-in for each one. Its helpers race over those, and it then fails to start.
const masksAbsentPaths = runtime.GOOS != "linux"

var ownSandbox = sandboxing.Sandbox{
	File:              configFile,
	NeedsPlaceholders: !masksAbsentPaths,
	Inspect:           inspectSandbox, Add: addProfile, Remove: removeProfile,
	Limits: []string{
		"no call can leave it while it hides a file, so `unconfined` commands run inside, without the keys that `never` covers",
		"it has no exceptions to `never`, but for names such as .env.example that existed at the last sync",
	},
}

func inspectSandbox(project string, call *protocol.Event) sandboxing.State {
	var state sandboxing.State
	if call == nil {
		state = stateByConfig(project)
	} else {
		state = stateByTranscript(call)
	}
	if state.Position == sandboxing.Off || state.Position == sandboxing.Unknown {
		state.Rival = rivalHook(project)
	}
	return state
}

// stateByTranscript reads what Codex has recorded of the turn, since flags and /permissions outrank its files
// and the hook is told neither the profile nor whether the call asks to escalate.
func stateByTranscript(call *protocol.Event) sandboxing.State {
	turn, origins := findInTranscript(call.Fields.Optional("transcript_path"), call.Fields.Optional("tool_use_id"))
	if turn == nil || turn.Payload.TurnID != call.Fields.Optional("turn_id") {
		return sandboxing.State{Position: sandboxing.Unknown}
	}
	profile := turn.Payload.Profile
	if profile.Type == "disabled" {
		return sandboxing.State{}
	}
	state := sandboxing.State{Position: sandboxing.Inside}
	if origins == nil || slices.ContainsFunc(origins, (*transcriptLine).mayOptOut) {
		state.Position = sandboxing.Unsure
	}
	if profile.Type != "managed" || profile.Files.Type != "restricted" {
		state.Weakened = "a profile that does not restrict files"
	}
	if profile.Network == "restricted" {
		state.ClosedHosts = []string{"*"}
	}
	for _, entry := range profile.Files.Entries {
		special := map[string]string{"root": "/", "slash_tmp": "/tmp", "tmpdir": os.TempDir()}[entry.Path.Value.Kind]
		addEntry(&state, entry.Path.Path+entry.Path.Pattern+special, entry.Access)
	}
	return withOpenings(state)
}

func addEntry(state *sandboxing.State, path, access string) {
	switch {
	case path == "":
	case access == "write":
		state.Writable = append(state.Writable, path)
	case access == "read" && path != "/":
		state.ReadOnly = append(state.ReadOnly, path)
	case access != "read":
		path = strings.TrimSuffix(path, "/**")
		// A class of one letter is that letter.
		if n := len(path); n > 3 && path[n-3] == '[' && path[n-1] == ']' {
			state.Hidden = append(state.Hidden, path[:n-3]+path[n-2:n-1])
		}
		state.Hidden = append(state.Hidden, path)
	}
}

// withOpenings accounts for the most specific entry winning: a writable folder opens what it lies in.
func withOpenings(state sandboxing.State) sandboxing.State {
	for _, folder := range state.Writable {
		holds := func(above string) bool { return strings.HasPrefix(folder, above+"/") }
		if slices.ContainsFunc(state.Hidden, holds) {
			state.Shown = append(state.Shown, folder)
		}
		state.ReadOnly = slices.DeleteFunc(state.ReadOnly, holds)
	}
	return state
}
