package trigger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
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
	command := exec.CommandContext(ctx, "/bin/sh", "-c", `printf %s "$1" >"$2"; exec /bin/sh -c "$3"`, "sh", firing.ID, string(started), t.Exec)
	command.Dir, command.Stdin = t.Dir, strings.NewReader(string(firing.Event)+"\n")
	command.Env = append(os.Environ(), "REMIT_TRIGGER="+t.ID, "REMIT_TRIGGER_NAME="+t.Name, "REMIT_TRIGGER_MESSAGE="+t.Message)
	var complaint head
	command.Stderr = &complaint
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	// A program that it leaves in the background may keep the pipes open.
	command.WaitDelay = 100 * time.Millisecond
	err := command.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	if len(complaint) > 0 {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint))
	}
	return err
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	const room = 500
	*h = append(*h, data[:min(len(data), room-len(*h))]...)
	return len(data), nil
}
