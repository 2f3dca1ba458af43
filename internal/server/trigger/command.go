package trigger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"example.com/remit/internal/state/store"
)

const commandPatience = time.Minute

// runCommand gives the event to a shell command on its standard input. The command outlives a daemon that is killed,
// so its own process writes the receipt: it has then started exactly if there is one.
func runCommand(ctx context.Context, t store.Trigger, firing Firing, started receipt) error {
	ctx, cancel := context.WithTimeoutCause(ctx, commandPatience, fmt.Errorf("it was killed after %v", commandPatience))
	defer cancel()
	// A pipe would end with the daemon, and so lose the event, or kill the command when it complains.
	event, err := namelessFile(string(firing.Event) + "\n")
	if err != nil {
		return err
	}
	defer event.Close()
	complaints, err := namelessFile("")
	if err != nil {
		return err
	}
	defer complaints.Close()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", `printf %s "$1" >"$2"; exec /bin/sh -c "$3"`, "sh", firing.ID, string(started), t.Exec)
	command.Dir, command.Stdin, command.Stderr = t.Dir, event, complaints
	command.Env = append(os.Environ(), "REMIT_TRIGGER="+t.ID, "REMIT_TRIGGER_NAME="+t.Name, "REMIT_TRIGGER_MESSAGE="+t.Message)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err = command.Run(); err == nil {
		return nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	const mostTold = 500
	if complaint, _ := io.ReadAll(io.NewSectionReader(complaints, 0, mostTold)); len(complaint) > 0 {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint))
	}
	return err
}

// namelessFile returns a file that is gone when its last user closes it.
func namelessFile(content string) (*os.File, error) {
	file, err := os.CreateTemp("", "remit-trigger-")
	if err != nil {
		return nil, err
	}
	removalErr := os.Remove(file.Name())
	if _, err := file.WriteAt([]byte(content), 0); err != nil || removalErr != nil {
		return nil, errors.Join(removalErr, err, file.Close())
	}
	return file, nil
}
