package cli

import (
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

func (a *app) initCommand() *cobra.Command {
	var agent, clientName string
	cmd := &cobra.Command{
		Use:   "init [--agent ID] [--client NAME]",
		Short: "Write a starter policy for this project, sync it and install the hook",
		Long: "Write a remit.yaml fitted to this project, put it into effect, and wire a client to it.\n" +
			"An existing remit.yaml is kept, and synced in its place.",
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE: func(*cobra.Command, []string) error {
			client, err := install.Find(clientName)
			if err != nil {
				return usageError{err}
			}
			return a.initProject(client, strings.TrimPrefix(agent, "agent:"))
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "the agent's id (default: the project's name)")
	cmd.Flags().StringVar(&clientName, "client", client.Names()[0], "the client to wire: "+strings.Join(client.Names(), ", "))
	return cmd
}

func (a *app) initProject(client *install.Client, agent string) error {
	dir, err := project.Root()
	if err != nil {
		return err
	}
	if project.IsTooWide(dir) {
		return fmt.Errorf("%s is no project, and the starter would open all of it: run this in a project's folder", dir)
	}
	// What can fail is tried before anything is written.
	hook, err := install.NewHook(a.governor.Home())
	if err != nil {
		return err
	}
	if err := client.Check(hook); err != nil {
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
	installed, err := a.install(client, dir, hook)
	if err != nil {
		return err
	}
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
	if agent == "" {
		taken, err := a.agentsOutside(path)
		if err != nil {
			return "", err
		}
		agent = starter.AgentName(filepath.Dir(path), taken)
	}
	servers, _ := client.Servers(filepath.Dir(path)) // wrapping them will warn of a file that cannot be read
	options := starter.Options{Browser: slices.ContainsFunc(servers, install.Server.IsBrowser)}
	content, err := starter.Policy(filepath.Dir(path), agent, options)
	if err != nil {
		return "", err
	}
	if file, err := config.Parse(path, content); err != nil {
		return "", usagef("--agent: %w", err)
	} else if superadminIn(file) != "" {
		return "", usagef("agent:%s would be a superadmin, which no policy binds: choose another id", agent)
	}

	if err := a.writeAndSync(path, content); err != nil {
		return "", err
	}
	a.say("Wrote and synced %s", path)
	if options.Browser {
		a.hint("The grant `browser` opens this machine's local servers to the browser, and to shell commands too. Add your other sites to it.")
	}
	return agent, nil
}

// writeAndSync overwrites no file, and leaves none behind if it fails.
func (a *app) writeAndSync(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		_, err = sync.Files(a.governor, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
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

// agentsOutside returns the agents that the store knows, but for those of an earlier file at this path.
func (a *app) agentsOutside(path string) (agents []string, err error) {
	err = a.governor.View(func(tx *store.Tx) error {
		if agents, err = tx.Agents(); err != nil {
			return err
		}
		sets, err := tx.RuleSets(rebac.Entity{})
		agents = slices.DeleteFunc(agents, func(agent string) bool {
			return slices.ContainsFunc(sets, func(set store.RuleSet) bool { return set.File == path && set.Subject == store.Agent(agent) })
		})
		return err
	})
	return agents, err
}

// adoptPolicy syncs a file that is already there, and returns the agent to wire.
func (a *app) adoptPolicy(path, agent string) (string, error) {
	file, err := config.Load(path)
	if err != nil {
		return "", err
	}
	ids := topAgents(file)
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

	// Projects lists the policy file's own folder first, then its worktrees.
	if p, err := a.governor.Policy(agent); err == nil && slices.Index(p.Projects(), filepath.Dir(path)) > 0 {
		a.say("This worktree is governed by the policy in %s", p.Projects()[0])
		return agent, nil
	}
	if _, err := sync.Files(a.governor, path); err != nil {
		return "", err
	}
	a.say("Kept and synced %s", path)
	return agent, nil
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
