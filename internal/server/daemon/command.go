package daemon

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// runCommand is the console's [console.Command].
func (d *daemon) runCommand(ctx context.Context, dir string, arguments ...string) (output string, succeeded bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", false, err
	}
	command := exec.CommandContext(ctx, self, arguments...)
	command.Dir, command.Env = "/", environment(d.governor.Home())
	// Undo also brings back a project that was removed.
	if _, err := os.Stat(dir); err == nil {
		command.Dir = dir
	}
	printed, err := command.CombinedOutput()
	if _, hasRun := errors.AsType[*exec.ExitError](err); hasRun {
		return string(printed), false, nil
	}
	return string(printed), err == nil, err
}
