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

	"example.com/remit/internal/client"
	"example.com/remit/internal/text"
)

// Flag starts the launcher when it is a binary's first argument. The client's name, the home and the client's text follow it.
const Flag = "--launch"

// Path returns where a client's script lies.
func Path(home, client string) string { return filepath.Join(home, "launchers", client) }

// Script returns the script that starts program, which is remit-hook or remit, as a client's launcher.
// For a shell call it waits, so that it can tell of a launcher that was killed. A server must be the client's own child.
func Script(program, home, name string) string {
	isCall := "false"
	if c, err := client.Find(name); err == nil && c.Protocol.Prefix != nil {
		isCall = c.Protocol.Prefix.IsCall
	}
	say := func(message string) string { return `printf '%s\n' ` + text.ShellWord(message) + " >&2" }
	launch := text.ShellLine([]string{program, Flag, name, home}) + ` "$@"`
	return strings.Join([]string{
		"#!/bin/sh",
		"[ -x " + text.ShellWord(program) + " ] || { " +
			say("Remit's launcher, "+program+", is gone, so this command did not run. Put it back, or run: remit install "+name) + "; exit 126; }",
		isCall + " || exec " + launch,
		launch,
		"status=$?",
		"[ $status != 137 ] || " + say("This command, or Remit's launcher around it, was killed. If every command is, run: remit doctor"),
		"exit $status\n",
	}, "\n")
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
