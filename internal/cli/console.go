package cli

import (
	"errors"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"example.com/remit/internal/server/console"
	"example.com/remit/internal/server/daemon"
)

func (a *app) consoleCommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Watch decisions, approve denials and look at policies in a browser",
		Long:  "Open the console in a browser, starting the daemon if need be. The link signs in one tab, within five minutes.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			link, err := a.consoleLink()
			if err != nil {
				return err
			}
			a.say("%s", link)
			if !noOpen && !a.asJSON && openBrowser(link) != nil {
				a.hint("Open that link in a browser. It works once, within five minutes.")
			}
			return emit(a, struct {
				URL string `json:"url"`
			}{link})
		},
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return cmd
}

func (a *app) consoleLink() (string, error) {
	home := a.governor.Home()
	instance, err := daemon.Find(home)
	if errors.Is(err, daemon.ErrNotRunning) {
		var options daemon.Options
		if options, err = daemon.LastOptions(home); err != nil {
			return "", err
		}
		if instance, err = a.launchDaemon(options); err == nil {
			a.hint("Started the daemon, which serves the console. To stop it: remit daemon stop")
		}
	}
	if err != nil {
		return "", err
	}
	if instance.URL == "" {
		return "", errors.New("the daemon is still starting: try again in a moment")
	}
	token, err := daemon.Token(home)
	return console.Link(instance.URL, token), err
}

func openBrowser(link string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	return exec.Command(opener, link).Start()
}
