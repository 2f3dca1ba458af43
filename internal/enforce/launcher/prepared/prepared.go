// Package prepared keeps a rewritten call as a script that runs once.
//
// A client's rules can allow the start of such a script in every folder, since only Remit's hook can make one.
package prepared

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"example.com/remit/internal/text"
)

// lifetime leaves a person time to answer the client's prompt.
const lifetime = 24 * time.Hour

func folder(home string) string { return filepath.Join(home, "calls") }

// Start returns the command that starts a script, but for the 26 letters and digits of its name.
func Start(home string) string { return "exec " + text.ShellWord(folder(home)+"/") }

// Save returns the command that runs a line of shell once. It also removes the old scripts that the client never started.
func Save(home, line string) (command string, err error) {
	if err := os.MkdirAll(folder(home), 0o700); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(folder(home))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(filepath.Join(folder(home), entry.Name())) // Another hook may have been first.
		}
	}
	name, script := rand.Text()[:26], "#!/bin/sh\ncommand -p rm -- \"$0\" || exit\n"+line+"\n"
	return Start(home) + name, os.WriteFile(filepath.Join(folder(home), name), []byte(script), 0o700) //nolint:gosec // It is a program.
}
