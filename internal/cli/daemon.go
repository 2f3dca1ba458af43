package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/server/daemon"
)

func (a *app) daemonCommand() *cobra.Command {
	return group("daemon", "Run denial events, triggers, the HTTP API and the link to a fleet",
		a.launchCommand("start", "Start the daemon in the background", a.startDaemon),
		a.launchCommand("restart", "Stop the daemon if it runs, and start it with the options it had", a.restartDaemon),
		a.launchCommand("run", "Run the daemon in the foreground", a.runDaemon),
		&cobra.Command{Use: "resume", Short: "Start the daemon of a fleet's member, unless it runs", Hidden: true, Args: cobra.NoArgs, RunE: a.resumeDaemon},
		&cobra.Command{Use: "stop", Short: "Stop the daemon", Args: cobra.NoArgs, RunE: a.stopDaemon},
		&cobra.Command{Use: "status", Short: "Say whether the daemon runs, and where; exit 1 if it does not", Args: cobra.NoArgs, RunE: a.daemonStatus},
		&cobra.Command{Use: "token", Short: "Print the bearer token of the HTTP API", Args: cobra.NoArgs, RunE: a.daemonToken},
		a.daemonLogsCommand(),
	)
}

// daemonFlag ties a flag to one of the daemon's options.
type daemonFlag struct {
	name, usage string
	value       *string
	isPath      bool
}

func daemonFlags(o *daemon.Options) []daemonFlag {
	return []daemonFlag{
		{"nats", "`ADDR` for the embedded NATS server, or the nats:// or tls:// URL of one to join", &o.NATS, false},
		{"nats-creds", "a .creds or nkey seed `FILE` for the NATS server to join", &o.NATSCreds, true},
		{"nats-ca", "a `FILE` of certificates to trust for the NATS server to join", &o.NATSCA, true},
		{"http", "`ADDR` for the HTTP API and the console", &o.HTTP, false},
		{"tls-cert", "a certificate `FILE`, which listening beyond loopback requires", &o.TLSCert, true},
		{"tls-key", "the `FILE` with that certificate's key", &o.TLSKey, true},
	}
}

// launchCommand returns a command that takes the daemon's options.
func (a *app) launchCommand(name, short string, launch func(*cobra.Command, daemon.Options) error) *cobra.Command {
	given := daemon.Options{NATS: daemon.DefaultNATS, HTTP: daemon.DefaultHTTP}
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	for _, flag := range daemonFlags(&given) {
		cmd.Flags().StringVar(flag.value, flag.name, *flag.value, flag.usage)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		// Only the addresses on loopback are an agent's to choose: the rest reach other machines.
		if !given.IsLocal() {
			if err := a.requireSuperadmin("daemon " + name); err != nil {
				return err
			}
		}
		options := given
		if name == "restart" {
			if options, err = daemon.LastOptions(a.governor.Home()); err != nil {
				return err
			}
		}
		if err := applyDaemonFlags(cmd, &options); err != nil {
			return usageError{err}
		}
		return launch(cmd, options)
	}
	return cmd
}

// applyDaemonFlags sets the options that the command line gives, and leaves the rest.
func applyDaemonFlags(cmd *cobra.Command, options *daemon.Options) (err error) {
	// The files for a joined server go with it.
	if nats := cmd.Flag("nats"); nats.Changed && !(daemon.Options{NATS: nats.Value.String()}).JoinsNATS() {
		options.NATSCreds, options.NATSCA = "", ""
	}
	for _, flag := range daemonFlags(options) {
		if given := cmd.Flag(flag.name); given.Changed {
			*flag.value = given.Value.String()
		}
		if flag.isPath && *flag.value != "" {
			if *flag.value, err = filepath.Abs(*flag.value); err != nil {
				return err
			}
		}
	}
	return options.Validate()
}

func (a *app) runDaemon(cmd *cobra.Command, options daemon.Options) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a.governor.Actor = ""
	return daemon.Run(ctx, a.governor, options, slog.New(slog.NewTextHandler(a.stderr, nil)))
}

// launchDaemon starts `remit daemon run` in the background.
func (a *app) launchDaemon(options daemon.Options) (daemon.Instance, error) {
	arguments := []string{"daemon", "run"}
	for _, flag := range daemonFlags(&options) {
		if *flag.value != "" {
			arguments = append(arguments, "--"+flag.name+"="+*flag.value)
		}
	}
	return daemon.Start(a.governor.Home(), arguments)
}

func (a *app) startDaemon(_ *cobra.Command, options daemon.Options) error {
	instance, err := a.launchDaemon(options)
	if err != nil {
		return err
	}
	a.say("Started the daemon (pid %d)", instance.PID)
	return a.describeDaemon(instance)
}

// restartDaemon goes back to the earlier options if the new ones fail, since a fleet's member must not lose its daemon to a typo.
func (a *app) restartDaemon(cmd *cobra.Command, options daemon.Options) error {
	earlier, err := daemon.LastOptions(a.governor.Home())
	if err != nil {
		return err
	}
	if _, err := daemon.Stop(a.governor.Home()); errors.Is(err, daemon.ErrNotRunning) {
		return a.startDaemon(cmd, options)
	} else if err != nil {
		return err
	}
	if err = a.startDaemon(cmd, options); err != nil && options != earlier {
		if _, againErr := a.launchDaemon(earlier); againErr == nil {
			return fmt.Errorf("%w\nIt runs again with its earlier options", err)
		}
	}
	return err
}

// resumeDaemon is what a member's hook starts when the fleet has fallen silent.
func (a *app) resumeDaemon(cmd *cobra.Command, _ []string) error {
	if joined, err := a.governor.Fleet(); joined == nil {
		return err
	}
	if _, err := daemon.Find(a.governor.Home()); !errors.Is(err, daemon.ErrNotRunning) {
		return err
	}
	options, err := daemon.LastOptions(a.governor.Home())
	if err != nil {
		return err
	}
	return a.startDaemon(cmd, options)
}

// daemonView is what the commands print of a daemon.
type daemonView struct {
	Running bool `json:"running"`
	*daemon.Instance
}

func (a *app) describeDaemon(instance daemon.Instance) error {
	a.say("HTTP: %s", instance.URL)
	a.say("NATS: %s", instance.NATSURL)
	return emit(a, daemonView{true, &instance})
}

func (a *app) stopDaemon(*cobra.Command, []string) error {
	switch instance, err := daemon.Stop(a.governor.Home()); {
	case errors.Is(err, daemon.ErrNotRunning):
		a.say("The daemon is not running")
	case err != nil:
		return err
	default:
		a.say("Stopped the daemon (pid %d)", instance.PID)
	}
	return emit(a, daemonView{})
}

func (a *app) daemonStatus(*cobra.Command, []string) error {
	switch instance, err := daemon.Find(a.governor.Home()); {
	case errors.Is(err, daemon.ErrNotRunning):
		a.say("The daemon is not running")
	case err != nil:
		return err
	case instance.URL == "":
		a.say("The daemon is starting")
	default:
		a.say("The daemon is running (pid %d, since %s)", instance.PID, instance.Started.Local().Format(time.DateTime))
		return a.describeDaemon(instance)
	}
	return conclude(a, daemonView{}, false)
}

func (a *app) daemonToken(*cobra.Command, []string) error {
	token, err := daemon.Token(a.governor.Home())
	if err != nil {
		return err
	}
	a.say("%s", token)
	return emit(a, struct {
		Token string `json:"token"`
	}{token})
}

func (a *app) hintIfDaemonIsDown(what string) {
	if _, err := daemon.Find(a.governor.Home()); errors.Is(err, daemon.ErrNotRunning) {
		a.hint("%s only while the daemon runs. Start it with: remit daemon start", what)
	}
}
