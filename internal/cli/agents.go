package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rebac"
)

// agentView is an agent's effective policy, its teams' share included.
type agentView struct {
	ID           string             `json:"id"`
	File         string             `json:"file,omitempty"`
	UsersFile    string             `json:"usersFile,omitempty"`
	Superadmin   bool               `json:"superadmin"`
	Relations    []rebac.Permission `json:"relations"`
	FleetVersion uint64             `json:"fleetVersion,omitempty"`
	Toolchains   []toolchain.Fact   `json:"toolchains,omitempty"`
	policy.Rules
}

func (a *app) agentsCommand() *cobra.Command {
	return group("agents", "Show each agent's effective policy",
		&cobra.Command{
			Use: "list", Short: "List the agents", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return a.listAgents() },
		},
		&cobra.Command{
			Use: "show [ID]", Short: "Show one agent's policy in plain words", Args: cobra.MaximumNArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				id, err := a.chooseAgent(strings.Join(args, ""), "")
				if err != nil {
					return err
				}
				return a.showAgent(id)
			},
		},
		&cobra.Command{
			Use: "forget ID", Short: "Drop an agent's manual relations and grants; a subagent in no file then has its parent's policy",
			Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return a.forgetAgent(strings.TrimPrefix(args[0], "agent:"))
			},
		},
	)
}

func (a *app) forgetAgent(id string) error {
	subject := store.Agent(id)
	var after *store.Record
	err := a.governor.Update(func(tx *store.Tx) (string, error) {
		switch found, err := tx.ForgetManual(subject); {
		case err != nil:
			return "", err
		case !found:
			return "", fmt.Errorf("%s has no manual relation or grant (what comes from a policy file is removed there)", subject)
		}
		var err error
		after, err = tx.Record(subject)
		return "forget what was given by hand to " + subject.String(), err
	})
	if err != nil {
		return err
	}
	a.say("Forgot the manual relations and grants of %s", subject)
	if parent, _, isSubagent := strings.Cut(id, "/"); isSubagent && !after.Known {
		a.hint("It has no policy of its own now, so it may do all that agent:%s may.", parent)
	}
	if len(after.Subagents) > 0 && !after.Known {
		a.hint("No parent's policy binds these now: %s", strings.Join(after.Subagents, ", "))
	}
	return emit(a, struct {
		Forgotten rebac.Entity `json:"forgotten"`
	}{subject})
}

func (a *app) viewAgent(id string) (agentView, error) {
	p, err := a.governor.Policy(id)
	if err != nil {
		return agentView{}, err
	}
	own := p.Definition()
	view := agentView{ID: id, Superadmin: own.Held.IsSuperadmin(), Relations: []rebac.Permission{}, Rules: own.Whole()}
	view.FleetVersion, _ = p.FleetStatus()
	err = a.governor.View(func(tx *store.Tx) error {
		relations, holders, relationsErr := tx.RelationsWithTeams(store.Agent(id))
		for _, relation := range relations {
			view.Relations = append(view.Relations, relation.Permission)
		}
		sets, setsErr := tx.RuleSets(store.Agent(id))
		view.File = store.Find(sets, store.Agent(id), store.Config).File
		if setsErr == nil && slices.Contains(holders, store.EveryProject()) {
			sets, setsErr = tx.RuleSets(store.EveryProject())
			view.UsersFile = store.Find(sets, store.EveryProject(), store.Config).File
		}
		return errors.Join(relationsErr, setsErr)
	})
	slices.SortFunc(view.Relations, func(a, b rebac.Permission) int { return strings.Compare(a.String(), b.String()) })
	view.Relations = slices.Compact(view.Relations)
	return view, err
}

// visibleAgents returns the agents that the caller may view.
func (a *app) visibleAgents() (visible []string, err error) {
	var all []string
	err = a.governor.View(func(tx *store.Tx) (err error) {
		all, err = tx.Agents()
		return err
	})
	if err != nil || a.caller == "" {
		return all, err
	}
	for _, id := range all {
		if required := (rebac.Caller{Agent: a.caller}).ViewAgent(id); len(required) > 0 {
			ruling, err := a.governor.Check(governor.Request{
				Point: audit.CLI, Agent: a.caller, Needs: []policy.Need{policy.Relation(required...)},
			})
			if err != nil {
				return nil, err
			}
			if ruling.Verdict != policy.Allow {
				continue
			}
		}
		visible = append(visible, id)
	}
	return visible, nil
}

func (a *app) listAgents() error {
	ids, err := a.visibleAgents()
	if err != nil {
		return err
	}
	views := make([]agentView, len(ids))
	lines := [][]string{{"AGENT", "MODE", "RELATIONS", "GRANTS", "POLICY FILE"}}
	for i, id := range ids {
		if views[i], err = a.viewAgent(id); err != nil {
			return err
		}
		mode := string(views[i].Mode)
		if views[i].Superadmin {
			mode = "superadmin"
		}
		lines = append(lines, []string{id, mode, strconv.Itoa(len(views[i].Relations)), strconv.Itoa(len(views[i].Grants)), cmp.Or(views[i].File, views[i].UsersFile)})
	}
	if len(ids) == 0 {
		lines = [][]string{{"No agents yet. Run `remit init` in a project."}}
	}
	return errors.Join(a.table(lines), emit(a, views))
}

// chooseAgent returns the named agent, else the caller, else the only agent of
// the policy file given or of the one that governs the working directory.
func (a *app) chooseAgent(named, policyFile string) (string, error) {
	if agent := cmp.Or(strings.TrimPrefix(named, "agent:"), a.caller); agent != "" {
		return agent, nil
	}
	candidates, err := a.agentsAtHand(policyFile)
	if err != nil {
		return "", err
	}
	switch len(candidates) {
	case 0:
		return "", usagef("say which agent with --agent ID")
	case 1:
		return candidates[0], nil
	default:
		return "", usagef("say which agent with --agent: %s", strings.Join(candidates, ", "))
	}
}

func (a *app) agentsAtHand(policyFile string) ([]string, error) {
	if policyFile != "" {
		file, err := config.Load(policyFile)
		if err != nil {
			return nil, err
		}
		return file.TopAgents(), nil
	}
	dir, err := os.Getwd()
	if err := errors.Join(err, a.enrolHere()); err != nil {
		return nil, err
	}
	return a.governor.AgentsAt(dir)
}
