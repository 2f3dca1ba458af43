// Package prefix makes the script that a client is given as its shell prefix.
//
// It is a script because a client starts its MCP servers by the whole prefix, which
// can therefore hold no argument, and because it can name the fix when Remit's binary is gone.
package prefix

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"example.com/remit/internal/text"
)

// Flag, as a binary's first argument, starts the launcher. The client's name, the home and the client's text follow it.
const Flag = "--launch"

// Path returns where a client's script lies.
func Path(home, client string) string { return filepath.Join(home, "launchers", client) }

// Script returns the script that starts program, which is remit-hook or remit, as a client's launcher.
func Script(program, home, client string) string {
	gone := "Remit's launcher, " + program + ", is gone, so this command did not run. Put it back, or run: remit install " + client
	return "#!/bin/sh\n" +
		"[ -x " + text.ShellWord(program) + " ] || { printf '%s\\n' " + text.ShellWord(gone) + " >&2; exit 126; }\n" +
		"exec " + text.ShellLine([]string{program, Flag, client, home}) + ` "$@"` + "\n"
}

// Write saves a client's script in one step.
func Write(program, home, client string) error {
	path := Path(home, client)
	if strings.Contains(path, " -") {
		return fmt.Errorf("a client would cut %s at its dash: choose a REMIT_HOME that has no blank before a dash", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(Script(program, home, client)), 0o700, renameio.WithTempDir(filepath.Dir(path)))
}
