package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/setup/starter"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
	"example.com/remit/rebac"
)

// initOptions are the offers that the person has taken up beforehand.
type initOptions struct{ shorten, importRules bool }

func (a *app) initCommand() *cobra.Command {
	var agent, clientName string
	var global bool
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init [--global | --agent ID] [--client NAME] [--shorten] [--import-rules]",
		Short: "Govern this project, or with --global every project",
		Long: "Write a short remit.yaml, put it into effect, and wire a client to it. An existing file is kept, and synced.\n" +
			"With --global the file is ~/.config/remit/remit.yaml, and holds in every project, for each client that you have.",
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE: func(*cobra.Command, []string) error {
			if global && clientName == "" {
				return a.initGlobal(nil, o)
			}
			chosen, err := install.Find(cmp.Or(clientName, client.Names()[0]))
			if err != nil {
				return usageError{err}
			}
			if global {
				return a.initGlobal(chosen, o)
			}
			return a.initProject(chosen, strings.TrimPrefix(agent, "agent:"), o)
		},
	}
	cmd.Flags().BoolVar(&global, "global", false, "govern every project, also those that you make later")
	cmd.Flags().StringVar(&agent, "agent", "", "the agent's id (default: the project's name)")
	cmd.Flags().StringVar(&clientName, "client", "", "the client to wire: "+strings.Join(client.Names(), ", ")+" (default: the first, and with --global each that you have)")
	cmd.Flags().BoolVar(&o.shorten, "shorten", false, "replace an earlier version's long starter with the preset, without asking")
	cmd.Flags().BoolVar(&o.importRules, "import-rules", false, "copy the client's own allow and deny rules into the file, without asking")
	cmd.MarkFlagsMutuallyExclusive("global", "agent")
	return cmd
}

func (a *app) initProject(client *install.Client, agent string, o initOptions) error {
	dir, err := project.Root()
	if err != nil {
		return err
	}
	if project.IsTooWide(dir) {
		return fmt.Errorf("%s is no project, and the starter would open all of it: run this in a project's folder, or give --global", dir)
	}
	// What can fail is tried before anything is written.
	hook, err := install.NewHook(a.governor.Home())
	if err != nil {
		return err
	}
	if err := client.Check(hook); err != nil {
		return err
	}

	if err := a.refit(dir); err != nil {
		return err
	}
	path := filepath.Join(dir, project.PolicyFile)
	created := !project.Has(dir, project.PolicyFile)
	if created {
		hook.Agent, err = a.createPolicy(path, agent, client)
	} else {
		hook.Agent, err = a.adoptPolicy(path, agent)
	}
	if err != nil {
		return err
	}
	// A worktree's copy is not the file in force.
	if p, err := a.governor.Policy(hook.Agent); err == nil && slices.Index(p.Projects(), dir) == 0 {
		if err := a.offerShortening(path, o); err != nil {
			return err
		}
		if err := a.offerImport(path, agent, dir, []*install.Client{client}, o); err != nil {
			return err
		}
	}
	installed, err := a.install(client, dir, hook)
	if err != nil {
		return err
	}
	a.sayFound(store.Agent(hook.Agent))
	a.warnOfMissingSandbox(hook.Agent, client, dir)
	a.hint("Read %s, then start %s. `remit doctor` checks the set-up, and `remit audit tail` shows each decision.", project.PolicyFile, client.Title)
	return emit(a, struct {
		Policy  string `json:"policy"`
		Created bool   `json:"created"`
		installation
	}{path, created, installed})
}

// createPolicy writes and syncs the starter, and returns its agent.
func (a *app) createPolicy(path, agent string, client *install.Client) (string, error) {
	agent = cmp.Or(agent, project.AgentName(filepath.Dir(path)))
	servers, _ := client.Servers(filepath.Dir(path)) // wrapping them will warn of a file that cannot be read
	options := starter.Options{Browser: slices.ContainsFunc(servers, install.Server.IsBrowser)}
	content := starter.Policy(agent, options)
	if file, err := config.Parse(path, content); err != nil {
		return "", usagef("--agent: %w", err)
	} else if superadminIn(file) != "" {
		return "", usagef("agent:%s would be a superadmin, which no policy binds: choose another id", agent)
	}

	report, err := a.writeAndSync(path, content)
	if err != nil {
		return "", err
	}
	a.say("Wrote and synced %s", path)
	if options.Browser {
		a.hint("The grant `browser` opens this machine's local servers to the browser, and to shell commands too. Add your other sites to it.")
	}
	return cmp.Or(report.IDs[path][agent], agent), nil
}

// writeAndSync overwrites no file, and leaves none behind if it fails.
func (a *app) writeAndSync(path string, content []byte) (report sync.Report, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return report, err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		report, err = sync.Files(a.governor, path)
	}
	if err != nil {
		return report, errors.Join(err, os.Remove(path))
	}
	return report, nil
}

// warnOfMissingSandbox says so where Remit's own will not hold the client's shell commands.
func (a *app) warnOfMissingSandbox(agent string, client *install.Client, dir string) {
	p, err := a.governor.Policy(agent)
	if err != nil || p.SandboxMode() == policy.NoSandbox {
		return
	}
	isAuto := p.SandboxMode() == policy.AutoSandbox
	if isAuto && client.Sandbox != nil && client.Sandbox.Inspect(dir, nil).Position != sandboxing.Off {
		a.hint("Shell commands will run in %s's own sandbox. `remit doctor` says what that holds, and what it keeps from working.", client.Title)
	} else if obstacle := sandbox.Probe(a.governor.Home()); obstacle != nil && isAuto {
		a.hint("Shell commands will be judged, but not confined: %v", obstacle)
	} else if obstacle != nil {
		a.hint("Every shell command will be refused while the policy says `sandbox: true`: %v", obstacle)
	}
}

// adoptPolicy syncs a file that is already there, and returns the agent to wire.
func (a *app) adoptPolicy(path, agent string) (string, error) {
	file, err := config.Load(path)
	if err != nil {
		return "", err
	}
	ids := file.TopAgents()
	if len(ids) == 0 {
		return "", fmt.Errorf("%s is already there, and describes no agent: add one, or remove the file and run this again", path)
	}
	if agent == "" && len(ids) == 1 {
		agent = ids[0]
	}
	if !slices.Contains(ids, agent) {
		return "", usagef("%s is already there: choose one of its agents %q with --agent", path, ids)
	}
	if id := superadminIn(file); id != "" {
		return "", fmt.Errorf("%s makes agent:%s a superadmin, which init never does. If you mean it, run `remit permissions sync %s` and `remit install`",
			path, id, project.PolicyFile)
	}

	agents, err := a.governor.AgentsAt(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	for _, id := range agents {
		// Projects lists the policy file's own folder first, then its worktrees.
		if p, err := a.governor.Policy(id); err == nil && (id == agent || len(agents) == 1) && slices.Index(p.Projects(), filepath.Dir(path)) > 0 {
			a.say("This worktree is governed by the policy in %s", p.Projects()[0])
			return id, nil
		}
	}
	report, err := a.keepAndSync(path)
	return cmp.Or(report.IDs[path][agent], agent), err
}

func (a *app) keepAndSync(path string) (sync.Report, error) {
	report, err := sync.Files(a.governor, path)
	if err != nil {
		return report, err
	}
	a.say("Kept and synced %s", path)
	_, err = a.sayOutcome(report)
	return report, err
}

// superadminIn returns the id of a superadmin of the file, or "" if it has none.
func superadminIn(file *config.File) string {
	for _, agent := range file.Agents {
		if slices.Contains(agent.Permissions, rebac.Superadmin()) {
			return agent.ID
		}
	}
	return ""
}
