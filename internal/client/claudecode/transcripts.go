package claudecode

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/remit/internal/client/adapter"
)

const transcriptExtension = ".jsonl"

// longestLine leaves room for a pasted image.
const longestLine = 64 << 20

type transcriptLine struct {
	Dir     string `json:"cwd"`
	Message struct {
		Content []block `json:"content"`
	} `json:"message"`
	// Permission is on the line of a call's result, in the transcripts of newer clients.
	Permission struct {
		Decision string `json:"decision"`
	} `json:"permissionDecision"`
}

// block is a tool call, the result of one, or something else.
type block struct {
	Type  string          `json:"type"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`

	Answers string          `json:"tool_use_id"`
	IsError bool            `json:"is_error"`
	Content json.RawMessage `json:"content"`
}

// neverRan recognises the result of a call that a person, a rule or a hook stopped, or that the client found malformed.
func (l transcriptLine) neverRan(result block) bool {
	start := result.Content[:min(len(result.Content), 400)]
	says := func(words string) bool { return bytes.Contains(start, []byte(words)) }
	switch {
	case !result.IsError:
		return false
	case l.Permission.Decision != "":
		return l.Permission.Decision == "reject"
	default:
		return slices.ContainsFunc([]string{
			"The user doesn't want to", "Permission to use", "requested permissions to", "requires approval", "require approval",
			"was blocked", "Permission denied: agent:", "Remit blocked this call", "<tool_use_error>",
		}, says)
	}
}

func linesOf(transcript io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(transcript, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, longestLine)
	return lines
}

// startingDir returns the folder in which a transcript's session began, or "" if it does not say.
func startingDir(transcript string) string {
	file, err := os.Open(transcript)
	if err != nil {
		return ""
	}
	defer file.Close()
	for lines := linesOf(file); lines.Scan(); {
		var line struct {
			Dir string `json:"cwd"`
		}
		if bytes.Contains(lines.Bytes(), []byte(`"cwd"`)) && json.Unmarshal(lines.Bytes(), &line) == nil && line.Dir != "" {
			return line.Dir
		}
	}
	return ""
}

func readTranscript(file io.Reader) (calls []adapter.RecordedCall, unreadable int, err error) {
	turnedDown := map[string]bool{}
	lines := linesOf(file)
	for lines.Scan() {
		content := lines.Bytes()
		if !bytes.Contains(content, []byte(`"tool_use"`)) && !bytes.Contains(content, []byte(`"is_error"`)) {
			continue
		}
		var line transcriptLine
		if json.Unmarshal(content, &line) != nil {
			unreadable++
		}
		for _, b := range line.Message.Content {
			if b.Type == "tool_use" {
				calls = append(calls, adapter.RecordedCall{ID: b.ID, Tool: b.Name, Dir: line.Dir, Input: b.Input})
			} else if line.neverRan(b) {
				turnedDown[b.Answers] = true
			}
		}
	}
	return slices.DeleteFunc(calls, func(call adapter.RecordedCall) bool { return turnedDown[call.ID] }), unreadable, lines.Err()
}
