// Package cli is the remit command line.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/remit/internal/governor"
)

// app is what every command works with.
type app struct {
	governor *governor.Governor
	// caller is the agent that runs the command. It is empty for a person.
	caller string
	asJSON bool

	stdin          io.Reader
	stdout, stderr io.Writer
}

// Main runs the command line of this process, and returns its exit code.
func Main() int {
	a := &app{caller: governor.Identity("AGENT_ID"), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	// Until a command starts, every error is one of usage.
	started := false
	root := a.rootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		started = true
		return a.start(cmd, args)
	}
	cmd, err := root.ExecuteC()
	if a.governor != nil {
		if closeErr := a.governor.Close(); err == nil {
			err = closeErr
		}
	}
	if err != nil && !started {
		err = usageError{err}
	}
	return a.report(cmd, err)
}

// Commands returns the tree of commands, to generate their manual from.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := group("remit", "Decide what AI agents may do, with one policy and one audit log",
		a.agentsCommand(),
		a.approveCommand(),
		a.auditCommand(),
		a.checkCommand(),
		a.consoleCommand(),
		a.daemonCommand(),
		a.diffCommand(),
		a.doctorCommand(),
		a.explainCommand(),
		a.fleetCommand(),
		a.grantsCommand(),
		a.importCommand(),
		a.hookCommand(),
		a.initCommand(),
		a.installCommand(),
		a.learnCommand(),
		a.lintCommand(),
		a.mcpCommand(),
		a.permissionsCommand(),
		a.runCommand(),
		a.schemaCommand(),
		a.simulateCommand(),
		a.testCommand(),
		a.triggersCommand(),
		a.uninstallCommand(),
	)
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().BoolVar(&a.asJSON, "json", false, "print data as JSON")
	return root
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:                        use,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		// Without these, cobra answers a misspelt subcommand with its help and exit code 0.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if suggestions := cmd.SuggestionsFor(args[0]); len(suggestions) > 0 {
				return fmt.Errorf("unknown command %q: did you mean %q?", args[0], suggestions[0])
			}
			return fmt.Errorf("unknown command %q", args[0])
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

func (a *app) start(cmd *cobra.Command, args []string) error {
	if cmd.HasSubCommands() {
		return nil
	}
	home, err := governor.DefaultHome()
	if err != nil {
		return err
	}
	a.governor = governor.Open(home)
	a.governor.Actor = a.caller
	return a.govern(cmd, args)
}

// release is set by the linker when a package is built.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
