package codex

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// transcriptLine is the part of a line of a session's transcript that tells how a call is sandboxed.
type transcriptLine struct {
	Type    string
	Payload struct {
		Type, Name, Arguments, Input string
		Output                       json.RawMessage
		CallID                       string `json:"call_id"`
		TurnID                       string `json:"turn_id"`
		Profile                      struct {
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

// findInTranscript returns the last turn's context, and the model's calls that a hook's call may come from.
// It reads from the end, as a transcript grows large.
func findInTranscript(path, callID string) (turn *transcriptLine, origins []*transcriptLine) {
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
		if _, err = file.ReadAt(tail, size-int64(len(tail))); err == nil {
			turn, origins = findInLines(bytes.Split(tail, []byte("\n")), callID)
		}
		if turn != nil || length >= size {
			break
		}
	}
	return turn, origins
}

// findInLines takes each script of the turn that may still run for an origin, since a call in a script has an id of its own.
func findInLines(lines [][]byte, callID string) (turn *transcriptLine, origins []*transcriptLine) {
	var direct *transcriptLine
	ended, tellsOfEnd := map[string]bool{}, regexp.MustCompile(`^(\[\{"type":"input_text","text":)?"Script (completed|failed)`)
	for _, raw := range slices.Backward(lines) {
		line := new(transcriptLine)
		isWanted := slices.ContainsFunc([]string{`"turn_context"`, `"custom_tool_call`, callID}, func(s string) bool { return bytes.Contains(raw, []byte(s)) })
		switch call := &line.Payload; {
		case !isWanted || json.Unmarshal(raw, line) != nil:
		case line.Type == "turn_context" && direct != nil:
			return line, []*transcriptLine{direct}
		case line.Type == "turn_context":
			return line, origins
		case call.Type == "function_call" && call.CallID == callID && direct == nil:
			direct = line
		case call.Type == "custom_tool_call_output" && tellsOfEnd.Match(call.Output):
			ended[call.CallID] = true
		case call.Type == "custom_tool_call" && call.Name == "exec" && !ended[call.CallID]:
			origins = append(origins, line)
		}
	}
	return nil, nil
}
