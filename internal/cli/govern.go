package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/groups"
	"example.com/remit/internal/client"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/binding"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// launchedByClient is the annotation of commands that a client starts with its
// agent's variables set. They are the enforcement, not a call by the agent.
const launchedByClient = "launchedByClient"

// govern holds an agent that runs Remit's own commands to its command groups. A person may run any.
func (a *app) govern(cmd *cobra.Command, args []string) error {
	if _, enforces := cmd.Annotations[launchedByClient]; enforces {
		launcher.ResumeDaemon(a.governor.Home(), a.governor.FleetContact())
	}
	if a.caller == "" || a.isEnforcementPoint(cmd) || cmd.Name() == cobra.ShellCompRequestCmd {
		return nil
	}
	// The words are rebuilt from what cobra parsed, so that what is judged is what will run.
	path := strings.Fields(cmd.CommandPath())[1:]
	words := slices.Clone(path)
	cmd.Flags().Visit(func(flag *pflag.Flag) { words = append(words, "--"+flag.Name+"="+flag.Value.String()) })
	words = append(append(words, "--"), args...)
	return a.require(strings.Join(path, " "), groups.Needs(governor.CallerFromEnv(os.Getenv, a.caller, ""), "remit", words)...)
}

// callerOfSession returns the agent of a command that a client runs in a governed project with no launcher to name it.
func callerOfSession(home string) (string, error) {
	for _, c := range client.All() {
		if c.Settings.ShellMarker == "" || os.Getenv(c.Settings.ShellMarker) == "" {
			continue
		}
		bindings, err := binding.Load(home)
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		} else if err != nil {
			return "", fmt.Errorf("%w: run `remit install %s` outside %s", err, c.Name, c.Title)
		}
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		if found, ok := bindings.Find(c.Name, dir); ok {
			return found.Agent, nil
		}
		if bindings.IsEverywhere(c.Name) {
			// The session began in another folder, and its agent must not pass for a person here.
			return "", fmt.Errorf("in a session of %s, run this in the folder where the session began", c.Title)
		}
	}
	return "", nil
}

// isEnforcementPoint reports whether cmd was started to govern the caller.
func (a *app) isEnforcementPoint(cmd *cobra.Command) bool {
	_, launched := cmd.Annotations[launchedByClient]
	agent, _ := cmd.Flags().GetString("agent")
	return launched && agent == a.caller
}

// require fails, and logs why, unless the caller is a person or meets the needs of a command.
func (a *app) require(command string, needs ...policy.Need) error {
	if a.caller == "" || len(needs) == 0 {
		return nil
	}
	ruling, err := a.governor.Enforce(governor.Request{
		Point: audit.CLI, Agent: a.caller, Getenv: os.Getenv, Session: governor.Identity(os.Getenv, "SESSION_NAME"),
		Tool: "remit", Input: analysis.Input{Command: command}, Needs: needs, AsIfEnforcing: true,
	})
	if err == nil && ruling.Verdict != policy.Allow {
		return errors.New(ruling.Explain())
	}
	return err
}

func (a *app) requireSuperadmin(command string) error {
	return a.require(command, policy.Relation(rebac.Superadmin()))
}

// requireRead keeps an agent from reading, through what a command says of a file, one that it may not read.
func (a *app) requireRead(command string, paths ...string) error {
	if a.caller == "" {
		return nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	needs := make([]policy.Need, len(paths))
	for i, path := range paths {
		needs[i] = governor.NeedOnPath(rawx.Read, dir, path)
		need, isResolved := needs[i].(policy.AccessNeed)
		if info, err := os.Stat(path); isResolved && err == nil && info.IsDir() {
			need.Tree = &policy.Tree{}
			needs[i] = need
		}
	}
	return a.require(command, needs...)
}
