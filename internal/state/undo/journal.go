package undo

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// journalFile lies in a call's folder, beside the copies, which are numbered.
const journalFile = "journal"

// line is a line of a journal. The first has Call, and no Name. A later Before or After for a name replaces an earlier one,
// but a Before that follows an After starts a new step: someone else has changed the file in between.
type line struct {
	Time int64 `json:"time"`
	Call *Call `json:"call,omitempty"`
	// Projects, beside Call, are the folders that the journal covers.
	Projects []string `json:"projects,omitempty"`
	// Named is set beside Call where the files were kept before the call started, which it may never have done.
	Named bool `json:"named,omitempty"`
	// KeptAt, beside Call, is the journal's keptAt.
	KeptAt int64  `json:"kept_at,omitempty"`
	Name   raw    `json:"name,omitempty"`
	Before *State `json:"before,omitempty"`
	After  *State `json:"after,omitempty"`
	// Again withdraws the name's last After, since the call goes on to change the file.
	Again bool `json:"again,omitempty"`
	// Unchanged withdraws the name's last step.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Journal records one call's changes. It is safe for concurrent use.
type Journal struct {
	session *Session
	call    Call
	start   func() int64
	isNamed bool
	// keptAt is when unsaved work was kept for a call that runs code, if it was.
	keptAt int64

	// folder is empty until the first change, and file is nil while nothing is being changed.
	folder string
	file   *os.File
	size   int64
	copies int
	// kept is how many bytes have been kept since the journals were last pruned.
	kept int64
	// before holds the state of each name before the call first touched it, or nil if nothing was there.
	before map[string]*State
	// touched holds the names whose state after the call is yet to be noted.
	touched map[string]bool
	// left holds how the call has left the other names.
	left map[string]stamp
	// hasEarlierSteps is set once a name has had a second step, of which alone before tells.
	hasEarlierSteps bool
	// pause, if set, settles the journal when the call has changed nothing for a while.
	pause *time.Timer
	// followers counts the brokers that serve the call.
	followers int
}

func (j *Journal) covers(name string) bool { return j.session.scope.covers(name, j.start) }

func (j *Journal) excludes(folder string) bool { return j.session.scope.excludes(folder, j.start) }

func (j *Journal) open() (err error) {
	if j.file != nil {
		return nil
	}
	if j.folder == "" {
		if j.folder, err = j.makeFolder(); err != nil {
			return err
		}
	}
	if j.file, err = os.OpenFile(filepath.Join(j.folder, journalFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	if j.size == 0 {
		if err = j.append([]line{{Time: time.Now().UnixNano(), Call: &j.call, Projects: j.session.scope.projects, Named: j.isNamed, KeptAt: j.keptAt}}); err != nil {
			return errors.Join(err, j.close())
		}
	}
	return nil
}

func (j *Journal) makeFolder() (string, error) {
	session := j.session.folderOf(j.call.Session)
	if err := os.MkdirAll(session, 0o700); err != nil {
		return "", err
	}
	if _, err := os.Lstat(filepath.Join(session, startFile)); err != nil {
		if err := os.WriteFile(filepath.Join(session, startFile), strconv.AppendInt(nil, j.session.started, 10), 0o600); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(session, "call-")
}

// append writes all of the lines or none. It does not sync them: they need only outlive the process.
func (j *Journal) append(lines []line) error {
	if len(lines) == 0 {
		return nil
	}
	if err := j.open(); err != nil {
		return err
	}
	var data []byte
	for _, l := range lines {
		encoded, err := json.Marshal(l)
		if err != nil {
			return err
		}
		data = append(append(data, encoded...), '\n')
	}
	if _, err := j.file.Write(data); err != nil {
		return errors.Join(err, j.file.Truncate(j.size))
	}
	j.size += int64(len(data))
	return nil
}

func (j *Journal) close() error {
	if j.file == nil {
		return nil
	}
	file := j.file
	j.file = nil
	return file.Close()
}
