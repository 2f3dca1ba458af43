// Package approval keeps a person's yeses: to one run of one call, for the rest of a session, and the prompts that await one.
// All lie in Remit's home, which is closed to agents.
package approval

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"example.com/remit/internal/state/audit"
)

// Lifetime keeps an approval that was never used from lying in wait.
const Lifetime = time.Hour

// Once is a yes to the needs that one logged denial objected to.
type Once struct {
	// Denial is the id of the audit entry.
	Denial  string    `json:"denial"`
	Agent   string    `json:"agent,omitempty"`
	Expires time.Time `json:"expires"`
}

// Folder holds the one-time approvals of one home. Each is a file named by the call's fingerprint, and whoever
// manages to rename that file has spent it. Being outside the store, they cost a permitted call nothing.
type Folder struct{ path string }

// Open returns the approvals of a home. Nothing is read or created until they are used.
func Open(home string) Folder { return Folder{filepath.Join(home, "passes")} }

func (f Folder) fileOf(logged *audit.Entry) string {
	return filepath.Join(f.path, logged.Fingerprint())
}

// Issue stores a yes to a denial.
func (f Folder) Issue(denial *audit.Entry, expires time.Time) error {
	content, err := json.Marshal(Once{denial.ID, denial.Agent, expires})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	// A file that is read half written does not parse, and so admits nothing.
	return os.WriteFile(f.fileOf(denial), content, 0o600)
}

// All returns the approvals that wait, by the names of their files.
func (f Folder) All() map[string]Once {
	all := map[string]Once{}
	entries, _ := os.ReadDir(f.path) // A folder that cannot be read admits nothing.
	for _, entry := range entries {
		var once Once
		content, _ := os.ReadFile(filepath.Join(f.path, entry.Name()))
		if json.Unmarshal(content, &once) == nil && time.Now().Before(once.Expires) && filepath.Ext(entry.Name()) == "" {
			all[entry.Name()] = once
		}
	}
	return all
}

// Remove takes back the approval of a denial.
func (f Folder) Remove(denial string) (err error) {
	for name, once := range f.All() {
		if once.Denial == denial {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.path, name)))
		}
	}
	return err
}

// IsEmpty reports whether no approval waits.
func (f Folder) IsEmpty() bool {
	waiting, _ := os.ReadDir(f.path)
	return len(waiting) == 0
}

// Find returns the approval that waits for a call, given as the log would hold it.
func (f Folder) Find(logged *audit.Entry) (once Once, waits bool) {
	file := f.fileOf(logged)
	if content, err := os.ReadFile(file); err != nil || json.Unmarshal(content, &once) != nil {
		return once, false
	}
	if !time.Now().Before(once.Expires) {
		_ = os.Remove(file)
		return once, false
	}
	return once, true
}

// Spend uses up the approval of a call. Of the callers that race for it, one succeeds.
func (f Folder) Spend(logged *audit.Entry) bool {
	spent := f.fileOf(logged) + ".spent-" + rand.Text()
	if os.Rename(f.fileOf(logged), spent) != nil {
		return false
	}
	_ = os.Remove(spent)
	return true
}
