// Package shim makes the folder that leads PATH in an unconfined call. Each
// program there is a link to one script, which hands the run over to package unconfined.
//
// It is apart from that package so that the hook need not link the sandbox.
package shim

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"example.com/remit/internal/text"
)

// marker tells remit that the script started it. An agent cannot set it, as it can set no REMIT_ variable.
const marker = "REMIT_SHIM"

const scriptName = ".shim"

// Shim is one such folder, and whom its programs run for.
type Shim struct {
	Folder                string
	Home, Agent, Subagent string
	// PolicyFile, if set, is an absolute path that stands in for the store.
	PolicyFile string
}

// Make fills in Folder, which it makes in Remit's home with a link for each program.
func (s *Shim) Make(remit string, programs ...string) error {
	identity := []string{s.Home, s.Agent, s.Subagent, s.PolicyFile}
	// Named after all that the script holds, the folder never needs renewing.
	digest := sha256.Sum256([]byte(remit + "\x00" + strings.Join(identity, "\x00")))
	s.Folder = filepath.Join(s.Home, "sandbox", "shims", fmt.Sprintf("%.6x", digest))
	if strings.ContainsRune(s.Folder, os.PathListSeparator) {
		return fmt.Errorf("%s cannot go on PATH: choose a REMIT_HOME without a colon", s.Folder)
	}
	if err := s.Link(s.Folder, programs...); err != nil {
		return err
	}
	script := filepath.Join(s.Folder, scriptName)
	if _, err := os.Stat(script); err == nil {
		return nil
	}
	line := text.ShellLine(append([]string{remit, s.Folder}, identity...))
	return renameio.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\n%s=1 exec %s \"$0\" \"$@\"\n", marker, line), 0o700, renameio.WithTempDir(s.Folder))
}

// Link makes each name in a folder run the script.
func (s *Shim) Link(folder string, names ...string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Symlink(filepath.Join(s.Folder, scriptName), filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// Called reports whether the script started this process, and if so, with the link that was run and its arguments.
func Called() (s Shim, argv []string, isCalled bool) {
	if os.Getenv(marker) == "" || len(os.Args) < 7 {
		return Shim{}, nil, false
	}
	os.Unsetenv(marker)
	args := os.Args[1:]
	return Shim{Folder: args[0], Home: args[1], Agent: args[2], Subagent: args[3], PolicyFile: args[4]}, args[5:], true
}
