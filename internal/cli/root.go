// Package cli is the remit command line.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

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
	a := &app{caller: governor.Identity(os.Getenv, "AGENT_ID"), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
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
	root := group("remit", "Decide what AI agents may do, with one policy and one audit log")
	root.Long = root.Short + ".\nTo begin, run `remit init --global` for every project, or `remit init` in one."
	addSection(root, "Set up", a.initCommand(), a.doctorCommand(), a.installCommand(), a.uninstallCommand(), a.importCommand())
	addSection(root, "Watch and approve", a.auditCommand(), a.approveCommand(), a.toolsCommand(), a.changesCommand(), a.undoCommand(),
		a.psCommand(), a.stopCommand(), a.consoleCommand())
	addSection(root, "See and change what is permitted",
		a.checkCommand(), a.explainCommand(), a.agentsCommand(), a.permissionsCommand(), a.grantsCommand())
	addSection(root, "Work on a policy file",
		a.learnCommand(), a.lintCommand(), a.testCommand(), a.diffCommand(), a.simulateCommand(), a.schemaCommand())
	addSection(root, "Enforce", a.runCommand(), a.mcpCommand(), a.hookCommand(), a.enrolCommand())
	addSection(root, "Serve", a.daemonCommand(), a.triggersCommand(), a.fleetCommand())
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().BoolVar(&a.asJSON, "json", false, "print data as JSON")
	return root
}

// addSection adds commands that the help lists under one title.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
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
			if meant := likelyMeant(cmd, args[0]); len(meant) > 0 {
				return fmt.Errorf(`unknown command %q: did you mean "%s"?`, args[0], strings.Join(meant, `" or "`))
			}
			return fmt.Errorf("unknown command %q", args[0])
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// likelyMeant returns the commands of that name one level further down, or else the flag of that name, or else the nearest spelling.
func likelyMeant(cmd *cobra.Command, name string) (meant []string) {
	for _, inner := range cmd.Commands() {
		if slices.ContainsFunc(inner.Commands(), func(deeper *cobra.Command) bool { return deeper.Name() == name }) {
			meant = append(meant, inner.Name()+" "+name)
		}
	}
	switch near := cmd.SuggestionsFor(name); {
	case len(meant) > 0:
		return meant
	case cmd.Flags().Lookup(name) != nil:
		return []string{"--" + name}
	default:
		return near[:min(len(near), 1)]
	}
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
	if a.caller == "" {
		if a.caller, err = callerOfSession(home); err != nil {
			return err
		}
	}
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
