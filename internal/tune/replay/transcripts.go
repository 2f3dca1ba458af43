package replay

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// Transcripts are the clients' records of past sessions, in or below a folder.
type Transcripts struct {
	Folder string
	// RecordedIn is the project's folder on the machine that they come from. If it is empty,
	// a folder of the project's name that this machine lacks is taken for it.
	RecordedIn string
	// Progress, if set, is called after each file.
	Progress func(Reading)
}

// Reading says what was found in a folder of transcripts.
type Reading struct {
	Files int `json:"files"`
	// Elsewhere counts the calls that were made in other projects, and Unreadable those that make no sense.
	Elsewhere  int `json:"elsewhere"`
	Unreadable int `json:"unreadable"`
	// OtherFolder is where the first of those in other projects was made.
	OtherFolder string `json:"otherFolder,omitempty"`
	// Moved are the folders of other machines that were taken for the project.
	Moved []string `json:"moved,omitempty"`
}

// Read visits each call that was made in one of a project's folders and was not stopped, as the hook would have logged it
// here had it been allowed. The policy lends its descriptions of programs, and says which grants the call would use.
func (t Transcripts) Read(p *policy.Policy, projects []string, visit func(*audit.Entry) error) (Reading, error) {
	r := transcriptReader{Transcripts: t, policy: p, projects: projects, visit: visit, seen: map[uint64]bool{}, seed: maphash.MakeSeed()}
	folder, err := filepath.EvalSymlinks(t.Folder)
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
			if t.Progress != nil {
				t.Progress(r.Reading)
			}
		}
		return nil
	})
	return r.Reading, err
}

type transcriptReader struct {
	Transcripts
	Reading
	policy   *policy.Policy
	projects []string
	visit    func(*audit.Entry) error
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
	// A session that has left the project's top for a folder of the same name is still in the first.
	var moved move
	for _, call := range calls {
		if !fspath.Within(moved.project, call.Dir) || moved.project == "" {
			moved = r.moveOf(call.Dir)
		}
		if id := maphash.String(r.seed, call.ID); call.ID == "" || !r.seen[id] {
			r.seen[id] = true
			if err := r.add(c, moved.apply(call)); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveOf returns how the paths of a call that was made in a folder are to be read here.
func (r *transcriptReader) moveOf(dir string) move {
	there := r.RecordedIn
	if there == "" && !r.isInProject(dir) {
		there = namesakeAround(dir, filepath.Base(r.projects[0]))
	}
	if there == "" || !fspath.Within(there, dir) {
		return move{}
	}
	if !slices.Contains(r.Moved, there) {
		r.Moved = append(r.Moved, there)
	}
	return newMove(there, r.projects[0])
}

func (r *transcriptReader) isInProject(dir string) bool {
	return slices.ContainsFunc(r.projects, func(project string) bool { return fspath.Within(project, dir) })
}

func (r *transcriptReader) add(c *adapter.Client, call adapter.RecordedCall) error {
	dir := call.Dir
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	e := c.Protocol.ReadRecorded(call.Tool, call.Input, dir)
	switch {
	case e.Err != nil || len(e.Calls) == 0:
		r.Unreadable++
		return nil
	case !r.isInProject(dir):
		r.Elsewhere, r.OtherFolder = r.Elsewhere+1, cmp.Or(r.OtherFolder, dir)
		return nil
	}
	request := governor.Request{Point: audit.Hook, Agent: r.policy.Agent(), Getenv: os.Getenv, Calls: e.Calls}
	needs := append(request.CallNeeds(&r.policy.Outline, r.projects), e.Needs...)
	entry := (&audit.Entry{
		Point: audit.Hook, Agent: request.Agent, Tool: e.Calls[0].Tool, Input: e.Calls[0].Input, Dir: dir, Needs: audit.EncodeNeeds(needs...),
		Decision: policy.Decision{Verdict: policy.Allow, Grants: r.policy.Decide(needs, policy.Circumstances{}).Grants},
	}).AsLogged()
	entry.ID = call.ID
	return r.visit(entry)
}
