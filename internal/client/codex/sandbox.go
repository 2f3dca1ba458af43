package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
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

// transcriptLine is the part of a line of a session's transcript that tells how a call is sandboxed.
type transcriptLine struct {
	Type    string
	Payload struct {
		Type, Arguments, Input string
		CallID                 string `json:"call_id"`
		TurnID                 string `json:"turn_id"`
		Profile                struct {
			Type, Network string
			Files         struct {
				Type    string
				Entries []profileEntry
			} `json:"file_system"`
		} `json:"permission_profile"`
	}
}

func (call *transcriptLine) mayOptOut() bool {
	if call.Payload.Type == "custom_tool_call" {
		return mayEscalate(call.Payload.Input)
	}
	var asked map[string]any
	return json.Unmarshal([]byte(call.Payload.Arguments), &asked) != nil || asked["additional_permissions"] != nil ||
		asked["sandbox_permissions"] != nil && asked["sandbox_permissions"] != "use_default"
}

type profileEntry struct {
	Access string
	Path   struct {
		Path, Pattern string
		Value         struct{ Kind string }
	}
}

// stateByTranscript reads what Codex has recorded of the turn, since flags and /permissions outrank its files
// and the hook is told neither the profile nor whether the call asks to escalate.
func stateByTranscript(call *protocol.Event) sandboxing.State {
	id := cmp.Or(call.Fields.Optional("parent_tool_use_id"), call.Fields.Optional("tool_use_id"))
	turn, recorded := findInTranscript(call.Fields.Optional("transcript_path"), id)
	if turn == nil || turn.Payload.TurnID != call.Fields.Optional("turn_id") {
		return sandboxing.State{Position: sandboxing.Unknown}
	}
	profile := turn.Payload.Profile
	if profile.Type == "disabled" {
		return sandboxing.State{}
	}
	state := sandboxing.State{Position: sandboxing.Inside}
	if recorded == nil || recorded.mayOptOut() {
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

// findInTranscript returns the last turn's context and the model's call. It reads from the end, as a transcript grows large.
func findInTranscript(path, callID string) (turn, call *transcriptLine) {
	if !filepath.IsAbs(path) {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	for length := int64(128 << 10); err == nil; length *= 8 {
		tail := make([]byte, min(length, size))
		if _, err = file.ReadAt(tail, size-int64(len(tail))); err != nil {
			break
		}
		for _, raw := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
			var line transcriptLine
			if !bytes.Contains(raw, []byte(`"turn_context"`)) && !bytes.Contains(raw, []byte(callID)) || json.Unmarshal(raw, &line) != nil {
				continue
			}
			if line.Type == "turn_context" {
				return &line, call
			}
			if call == nil && strings.HasSuffix(line.Payload.Type, "_call") && line.Payload.CallID == callID {
				call = &line
			}
		}
		if length >= size {
			break
		}
	}
	return nil, nil
}
