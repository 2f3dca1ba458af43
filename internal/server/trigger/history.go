package trigger

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Firing is one reaction of a trigger to an event.
type Firing struct {
	// ID is the same each time that the firing is delivered.
	ID      string `json:"id,omitempty"`
	Trigger string `json:"trigger"`
	Name    string `json:"name"`
	// AgentID is the trigger's owner, whom a runtime should give the message to.
	AgentID string `json:"agentId,omitempty"`
	// Session is the session to do that in. A denial in it sets off no trigger.
	Session string `json:"session"`
	Message string `json:"message"`
	Topic   string `json:"topic"`
	// Event is the event's JSON, or else its text as a string.
	Event json.RawMessage `json:"event"`
	// Time is when the event happened.
	Time time.Time `json:"time"`
	// Skipped counts the events that the trigger let pass since it last fired.
	Skipped int `json:"skipped,omitempty"`
	// Failures says, in the history, what could not be delivered.
	Failures []string `json:"failures,omitempty"`
}

// Reason returns the reason of a denial, and nothing for an event of another shape.
func (f Firing) Reason() string {
	var denial struct{ Reason string }
	_ = json.Unmarshal(f.Event, &denial)
	return denial.Reason
}

// History is the record of a home's recent firings. It is apart from the audit
// log, which triggers follow, and from the store, whose every write slows the next hook.
type History struct {
	path  string
	mutex sync.Mutex
}

// partSize is the size at which the history's older half is dropped.
const partSize = 4 << 20

// OpenHistory returns the history of a home.
func OpenHistory(home string) *History {
	return &History{path: filepath.Join(home, "daemon", "firings.jsonl")}
}

func (h *History) add(firing Firing) error {
	line, err := json.Marshal(firing)
	if err != nil {
		return err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if info, err := os.Stat(h.path); err == nil && info.Size() > partSize {
		if err := os.Rename(h.path, h.path+".1"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(h.path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if endsMidLine(file) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// endsMidLine reports whether a crash or a full disk cut the last line short.
func endsMidLine(file *os.File) bool {
	var last [1]byte
	size, _ := file.Seek(0, io.SeekEnd)
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

// Firings returns the recorded firings, oldest first. It passes over a line that a crash cut short.
func (h *History) Firings() ([]Firing, error) {
	var firings []Firing
	for _, path := range []string{h.path + ".1", h.path} {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(content) {
			var firing Firing
			if json.Unmarshal(line, &firing) == nil {
				firings = append(firings, firing)
			}
		}
	}
	return firings, nil
}
