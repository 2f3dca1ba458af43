package cli

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/text"
)

// reportFile is the place of a report, which may lie where the agent can write. Its
// folder is held open from before the run, so that no link which is put there leads it astray.
type reportFile struct {
	folder *os.Root
	name   string
}

// openReport makes sure that a report can be written, and removes an earlier one, which a killed run would leave to pass for its own.
// It returns nil for no name.
func openReport(name string) (*reportFile, error) {
	if name == "" {
		return nil, nil
	}
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, usagef("--report: %s is no plain file", text.Printable(name))
	}
	folder, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return nil, fmt.Errorf("--report: %w", err)
	}
	r := &reportFile{folder, filepath.Base(name)}
	if err = r.replace(nil); err == nil {
		err = folder.Remove(r.name)
	}
	if err != nil {
		r.close()
		return nil, fmt.Errorf("--report: %s cannot be written: %w", text.Printable(name), cmp.Or(errors.Unwrap(err), err))
	}
	return r, nil
}

func (r *reportFile) write(s runSummary) error {
	if r == nil {
		return nil
	}
	content, err := json.MarshalIndent(s, "", "  ")
	if err == nil {
		err = r.replace(append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// replace follows no link that has been put in the file's place.
func (r *reportFile) replace(content []byte) error {
	draft := "." + rand.Text()
	err := r.folder.WriteFile(draft, content, 0o644)
	if err == nil {
		err = r.folder.Rename(draft, r.name)
	}
	if err != nil {
		_ = r.folder.Remove(draft) // It may never have been made.
	}
	return err
}

func (r *reportFile) close() {
	if r != nil {
		r.folder.Close()
	}
}
