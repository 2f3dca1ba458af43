package learn

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/remit/internal/enforce/hook"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// longestLine leaves room for a pasted image.
const longestLine = 64 << 20

// Reading says what was found in a folder of transcripts.
type Reading struct {
	Files int `json:"files"`
	// Elsewhere counts the calls that were made in other projects, and Unreadable those that make no sense.
	Elsewhere  int `json:"elsewhere"`
	Unreadable int `json:"unreadable"`
}

// AddTranscripts learns from the Claude Code transcripts in or below a folder:
// from each call that was made in the project and that was not stopped.
func (l *Learner) AddTranscripts(folder string, progress func(Reading)) (Reading, error) {
	r := transcriptReader{Learner: l, seen: map[uint64]bool{}, seed: maphash.MakeSeed()}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return r.Reading, err
	}
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".jsonl" {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		r.Files++
		if err := r.read(file); err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		progress(r.Reading)
		return nil
	})
	return r.Reading, err
}

type transcriptReader struct {
	*Learner
	Reading
	// seen holds a hash of each call's id, since a resumed session repeats its past.
	seen map[uint64]bool
	seed maphash.Seed
}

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

func (r *transcriptReader) read(file io.Reader) error {
	type pending struct {
		block
		dir string
	}
	var calls []pending
	turnedDown := map[string]bool{}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		content := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
		if !bytes.Contains(content, []byte(`"tool_use"`)) && !bytes.Contains(content, []byte(`"is_error"`)) {
			continue
		}
		var line transcriptLine
		if json.Unmarshal(content, &line) != nil {
			r.Unreadable++
		}
		for _, b := range line.Message.Content {
			if b.Type == "tool_use" {
				calls = append(calls, pending{b, line.Dir})
			} else if line.neverRan(b) {
				turnedDown[b.Answers] = true
			}
		}
	}
	for _, call := range calls {
		if id := maphash.String(r.seed, call.ID); !turnedDown[call.ID] && (call.ID == "" || !r.seen[id]) {
			r.seen[id] = true
			r.add(call.block, call.dir)
		}
	}
	return lines.Err()
}

func (r *transcriptReader) add(call block, dir string) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	request, err := hook.ClaudeRequest(call.Name, call.Input, dir)
	switch {
	case err != nil || len(request.Calls) == 0:
		r.Unreadable++
	case r.projectOf(dir) == "":
		r.Elsewhere++
	default:
		request.Agent = r.current.Agent
		entry := &audit.Entry{Point: audit.Hook, Tool: request.Calls[0].Tool, Input: request.Calls[0].Input, Dir: dir}
		entry.Needs = append(request.NeedsUnder(r.current), request.Needs...)
		entry.Grants = policy.Decide(r.current, entry.Needs, policy.Circumstances{}).Grants
		r.Add(entry.AsLogged())
	}
}
