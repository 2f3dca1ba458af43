package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/server/daemon"
)

func (a *app) daemonLogsCommand() *cobra.Command {
	var count uint
	var follow bool
	cmd := &cobra.Command{Use: "logs", Short: "Print the messages of the daemon in the background", Args: cobra.NoArgs}
	cmd.Flags().UintVarP(&count, "lines", "n", 50, "how many lines to start with")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new lines until interrupted")
	cmd.RunE = func(*cobra.Command, []string) error {
		file, err := os.Open(daemon.LogPath(a.governor.Home()))
		if errors.Is(err, fs.ErrNotExist) {
			a.hint("`remit daemon start` has logged nothing here. Under systemd, see: journalctl --user -u remit")
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		return a.tailLines(file, count, follow)
	}
	return cmd
}

// tailLines prints the last lines of a file; as JSON, one string to a line.
func (a *app) tailLines(file io.Reader, count uint, follow bool) error {
	var unfinished string
	for isFirstPass := true; ; isFirstPass = false {
		added, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		lines := strings.Split(unfinished+string(added), "\n")
		lines, unfinished = lines[:len(lines)-1], lines[len(lines)-1]
		if isFirstPass && uint(len(lines)) > count {
			lines = lines[uint(len(lines))-count:]
		}
		for _, line := range lines {
			a.say("%s", line)
			if err := emit(a, line); err != nil {
				return err
			}
		}
		if !follow {
			return nil
		}
		time.Sleep(200 * time.Millisecond)
	}
}
