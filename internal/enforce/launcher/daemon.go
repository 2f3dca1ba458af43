package launcher

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// ResumeDaemon starts the daemon of a fleet's member again, in the background, if the fleet has not been heard from lately.
// Without it the machine would keep an old ceiling. Contact is zero on a machine that belongs to no fleet.
func ResumeDaemon(home string, contact time.Time) {
	const silence = 15 * time.Second
	if contact.IsZero() || time.Since(contact).Abs() < silence {
		return
	}
	// An outage, or a daemon that cannot start, must not cost each call a process.
	tried := filepath.Join(home, "fleet.resumed")
	if info, err := os.Stat(tried); err == nil && time.Since(info.ModTime()).Abs() < silence {
		return
	}
	remit, err := Remit()
	if err != nil || os.WriteFile(tried, []byte{'\n'}, 0o600) != nil {
		return
	}
	command := exec.Command(remit, "daemon", "resume")
	// Triggers' commands inherit this, so it holds none of the client's keys.
	command.Dir, command.Env = "/", []string{"REMIT_HOME=" + home, "HOME=" + os.Getenv("HOME"), "PATH=/usr/local/bin:/usr/bin:/bin"}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// `remit doctor` tells of a daemon that stays down.
	if command.Start() == nil {
		go command.Wait() //nolint:errcheck // As above.
	}
}
