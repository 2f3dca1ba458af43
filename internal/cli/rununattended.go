package cli

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/unattended"
	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/sync"
)

// unattendedOptions are those of `remit run` for an agent program.
type unattendedOptions struct {
	client       string
	models, keys []string
	report       string
	failOnDenial bool
	// isPreset is set once the preset has been found to govern the run.
	isPreset bool
}

func (o *unattendedOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.client, "client", "", "COMMAND starts this client, as a program on the Agent SDK does: "+strings.Join(client.Names(), ", "))
	flags.StringArrayVar(&o.models, "model", nil, "COMMAND is an agent program whose model is at this `URL` (repeatable)")
	flags.StringArrayVar(&o.keys, "key", nil, "the `VARIABLE` that holds its key for the model (repeatable)")
	flags.StringVar(&o.report, "report", "", "write what was refused and what changed to this `FILE`, as JSON")
	flags.BoolVar(&o.failOnDenial, "fail-on-denial", false, "exit with 3 if anything was refused, unless COMMAND itself fails")
}

// adapterOf returns the client that a run is of, or nil.
func (o *unattendedOptions) adapterOf(program string) (*adapter.Client, error) {
	if o.client != "" {
		return client.Find(o.client)
	}
	all := client.All()
	if i := slices.IndexFunc(all, func(c *adapter.Client) bool { return c.Program == filepath.Base(program) }); i >= 0 {
		return all[i], nil
	}
	return nil, nil
}

// findClient readies the run of an agent program, if that is what the arguments name.
func (o *runOptions) findClient(args []string) error {
	isAsked := o.client != "" || o.models != nil || o.keys != nil
	if o.Session != "" || o.shell {
		if isAsked || o.Session != "" && (o.report != "" || o.failOnDenial) {
			return usagef("an agent program and a report take a run of their own, with no --session or --shell")
		}
		return nil
	}
	known, err := o.adapterOf(args[0])
	if err != nil {
		return usageError{err}
	}
	var profile unattended.Profile
	switch {
	case known != nil:
		profile = known.InSandbox
	case o.models == nil && isAsked:
		return usagef("--key needs --model, which says where the key may be sent")
	case !isAsked:
		return nil
	}
	if o.subagent != "" || o.approved != nil {
		return usagef("--subagent and --approved are for one call, and not for an agent program")
	}
	dir, err := workingDirectory()
	if err != nil {
		return err
	}
	start, err := profile.Start(unattended.Request{Argv: args, Dir: dir, Hook: sandbox.HookProgram(), Getenv: os.Getenv, Models: o.models, Keys: o.keys})
	if o.Client = (&sandbox.Client{Start: start, Adapter: known}); err != nil || o.PolicyFile == "" {
		return err
	}
	file, err := config.Load(o.PolicyFile)
	if err == nil {
		o.UsePolicy, err = sync.Fixed(file)
	}
	return err
}

// runAndSumUp runs a program as a session of its own, and then says what came of it.
func (a *app) runAndSumUp(o runOptions, args []string) error {
	// A report that cannot be written should stop the run before it has cost anything.
	report, err := openReport(o.report)
	if err != nil {
		return err
	}
	defer report.close()
	head, err := a.governor.Log().Head()
	if err != nil {
		return err
	}
	o.Name = "run-" + strings.ToLower(rand.Text()[:8])
	runErr := o.run(args)
	status, hasEnded := errors.AsType[exitStatus](runErr)
	if hasEnded {
		runErr = nil
	}
	summary, summaryErr := a.summaryOf(o, head.Seq+1)
	// A run that was cut off may have changed files, but one that never started has nothing to tell.
	if summaryErr == nil && (runErr == nil || summary.Undo != "") {
		a.saySummary(o, summary)
	}
	summary.ExitCode = int(status)
	if err = errors.Join(runErr, summaryErr); err != nil {
		summary.ExitCode, summary.Error = int(exitFailed), err.Error()
	}
	// It is written after an error too, so that no file of the agent's is taken for it.
	switch err = errors.Join(err, report.write(summary)); {
	case err != nil:
		return err
	case status != 0:
		return status
	case o.failOnDenial && len(summary.Refused) > 0:
		return exitRefused
	}
	return nil
}
