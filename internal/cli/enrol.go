package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/sync"
)

// enrolCommand is what the hook and the launcher run when they first meet a folder. It gives no more than a session there would get.
func (a *app) enrolCommand() *cobra.Command {
	return &cobra.Command{
		Use: "enrol FOLDER", Short: "Govern a new or renamed project", Hidden: true, Args: cobra.ExactArgs(1),
		// It runs in a session whose agent is not known yet.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE: func(_ *cobra.Command, args []string) error {
			home, err := governor.DefaultHome()
			if err != nil {
				return err
			}
			a.governor = governor.Open(home)
			return a.enrol(args[0])
		},
	}
}

// enrol does for a folder what the first call of a session there would.
func (a *app) enrol(dir string) error {
	bindings, _ := binding.Load(a.governor.Home()) // Without them there is nothing to follow or to add.
	if _, _, isRenamed := bindings.Renamed(dir); !isRenamed && !bindings.LacksAny(dir) {
		return nil
	}
	made, err := sync.Enrol(a.governor, dir)
	for _, warning := range install.Prepare(a.governor, made, dir) {
		a.hint("Warning: %s", warning)
	}
	return err
}

// enrolHere is enrol for the working directory, if a person runs the command.
func (a *app) enrolHere() error {
	dir, err := os.Getwd()
	if err != nil || a.caller != "" {
		return err
	}
	return a.enrol(dir)
}

// followRenames is enrol for the working directory and the folders of some files, where those lie in a project that was renamed.
func (a *app) followRenames(files []string) error {
	bindings, _ := binding.Load(a.governor.Home()) // Without them there is nothing to follow.
	for _, file := range append([]string{project.PolicyFile}, files...) {
		dir, err := filepath.Abs(filepath.Dir(file))
		if _, to, isRenamed := bindings.Renamed(dir); err == nil && isRenamed {
			err = a.enrol(to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
