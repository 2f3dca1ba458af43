package learn

import (
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// Reading says what was found in a folder of transcripts.
type Reading struct {
	Files int `json:"files"`
	// Elsewhere counts the calls that were made in other projects, and Unreadable those that make no sense.
	Elsewhere  int `json:"elsewhere"`
	Unreadable int `json:"unreadable"`
}

// AddTranscripts learns from the clients' transcripts in or below a folder:
// from each call that was made in the project and that was not stopped.
func (l *Learner) AddTranscripts(folder string, progress func(Reading)) (Reading, error) {
	r := transcriptReader{Learner: l, seen: map[uint64]bool{}, seed: maphash.MakeSeed()}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return r.Reading, err
	}
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		for _, c := range client.All() {
			if c.Transcripts == nil || c.Transcripts.Extension != filepath.Ext(path) {
				continue
			}
			if err := r.read(c, path); err != nil {
				return err
			}
			progress(r.Reading)
		}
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

func (r *transcriptReader) read(c *adapter.Client, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	calls, unreadable, err := c.Transcripts.Read(file)
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	r.Files++
	r.Unreadable += unreadable
	for _, call := range calls {
		if id := maphash.String(r.seed, call.ID); call.ID == "" || !r.seen[id] {
			r.seen[id] = true
			r.add(c, call)
		}
	}
	return nil
}

func (r *transcriptReader) add(c *adapter.Client, call adapter.RecordedCall) {
	dir := call.Dir
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	e := c.Protocol.ReadRecorded(call.Tool, call.Input, dir)
	switch {
	case e.Err != nil || len(e.Calls) == 0:
		r.Unreadable++
	case r.projectOf(dir) == "":
		r.Elsewhere++
	default:
		request := governor.Request{Point: audit.Hook, Agent: r.current.Agent, Getenv: os.Getenv, Calls: e.Calls}
		entry := &audit.Entry{Point: audit.Hook, Tool: request.Calls[0].Tool, Input: request.Calls[0].Input, Dir: dir}
		needs := append(request.CallNeeds(&r.policy.Outline, r.current.Projects), e.Needs...)
		entry.Needs, entry.Grants = audit.EncodeNeeds(needs...), r.policy.Decide(needs, policy.Circumstances{}).Grants
		r.Add(entry.AsLogged())
	}
}
