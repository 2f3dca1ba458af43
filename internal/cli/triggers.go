package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/server/trigger"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

func (a *app) triggersCommand() *cobra.Command {
	return group("triggers", "React to denials and other events",
		a.addTriggerCommand(),
		&cobra.Command{Use: "list", Short: "List triggers", Args: cobra.NoArgs, RunE: a.listTriggers},
		a.triggerCommand("show", "Show a trigger", a.showTrigger),
		a.triggerCommand("enable", "Let a trigger fire again", func(t store.Trigger) error { return a.switchTrigger(t, true) }),
		a.triggerCommand("disable", "Keep a trigger from firing", func(t store.Trigger) error { return a.switchTrigger(t, false) }),
		a.triggerCommand("remove", "Remove a trigger", a.removeTrigger),
		a.triggerLogCommand(),
	)
}

func (a *app) addTriggerCommand() *cobra.Command {
	t := store.Trigger{Enabled: true, Cooldown: 5 * time.Second}
	cmd := &cobra.Command{
		Use: "add NAME --topic SUBJECT --message TEXT", Short: "Add a trigger", Args: cobra.ExactArgs(1),
		Example: `  remit triggers add "Permission Alert" --topic ravi.audit.denied --message "A permission was denied."`,
		RunE: func(_ *cobra.Command, args []string) error {
			t.Name, t.Owner = args[0], cmp.Or(strings.TrimPrefix(t.Owner, "agent:"), a.caller)
			return a.addTrigger(t)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&t.Topic, "topic", "", "the NATS subject to react to; * and > are wildcards")
	flags.StringVar(&t.Message, "message", "", "what to tell whoever picks the firing up")
	flags.StringVar(&t.Owner, "agent", "", "the agent that owns it and is to get the message (default: the caller)")
	flags.Var((*durationFlag)(&t.Cooldown), "cooldown", "pass over events for this long after one that fires")
	flags.StringVar(&t.Webhook, "webhook", "", "also post each firing to this Slack-compatible `URL`")
	flags.StringVar(&t.Exec, "exec", "", "also run this shell `COMMAND` in this folder, with the event on its standard input")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("topic"), cmd.MarkFlagRequired("message")))
	return cmd
}

func (a *app) addTrigger(t store.Trigger) (err error) {
	t.ID, t.Since = trigger.NewID(), time.Now().UTC()
	if err = trigger.Validate(t); err == nil && t.Owner != "" {
		_, err = rebac.ParseSubject("agent:" + t.Owner)
	}
	if err != nil {
		return usageError{err}
	}
	if t.Exec != "" {
		if t.Dir, err = os.Getwd(); err != nil {
			return err
		}
	}
	err = a.governor.Update(func(tx *store.Tx) (string, error) {
		others, err := tx.Triggers()
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(others, func(other store.Trigger) bool { return other.Name == t.Name && other.Owner == t.Owner }) {
			return "", fmt.Errorf("there is already a trigger named %q: remove it, or choose another name", t.Name)
		}
		return "add " + describeTrigger(t), tx.PutTrigger(t)
	})
	if err != nil {
		return err
	}
	a.say("Added trigger %s (%s)", t.ID, t.Name)
	a.hintIfDaemonIsDown("Triggers fire")
	return emit(a, viewTrigger(t))
}

func describeTrigger(t store.Trigger) string {
	description := fmt.Sprintf("trigger:%s %q on %s", t.ID, t.Name, t.Topic)
	if t.Webhook != "" {
		description += ", posting to " + trigger.MaskWebhook(t.Webhook)
	}
	if t.Exec != "" {
		description += ", running " + t.Exec
	}
	return description
}

// triggerView is a trigger without its webhook's secret.
type triggerView struct {
	store.Trigger
	Cooldown string `json:"cooldown"`
}

func viewTrigger(t store.Trigger) triggerView {
	t.Webhook = trigger.MaskWebhook(t.Webhook)
	return triggerView{t, t.Cooldown.String()}
}

// ownership returns what the caller needs in order to touch what an owner has.
func (a *app) ownership(owner string) []policy.Need {
	return policy.Relations(rebac.Caller{Agent: a.caller}.TouchOwned(owner))
}

// ownerFilter returns whether the caller may see what an owner has. Leaving something out of a list is no denial.
func (a *app) ownerFilter() (func(owner string) bool, error) {
	if a.caller == "" {
		return func(string) bool { return true }, nil
	}
	ofOthers, err := a.governor.Check(governor.Request{Agent: a.caller, Needs: a.ownership("")})
	return func(owner string) bool { return owner == a.caller || ofOthers.Verdict == policy.Allow }, err
}

func (a *app) allTriggers() (triggers []store.Trigger, err error) {
	err = a.governor.View(func(tx *store.Tx) error {
		triggers, err = tx.Triggers()
		return err
	})
	return triggers, err
}

func (a *app) listTriggers(*cobra.Command, []string) error {
	triggers, err := a.allTriggers()
	isVisible, filterErr := a.ownerFilter()
	if err := errors.Join(err, filterErr); err != nil {
		return err
	}
	views, rows := []triggerView{}, [][]string{{"ID", "NAME", "STATE", "OWNER", "TOPIC", "COOLDOWN"}}
	for _, t := range triggers {
		if isVisible(t.Owner) {
			views = append(views, viewTrigger(t))
			rows = append(rows, []string{t.ID, t.Name, triggerState(t), cmp.Or(t.Owner, "-"), t.Topic, t.Cooldown.String()})
		}
	}
	if len(views) == 0 {
		rows = [][]string{{"No triggers found."}}
	}
	return errors.Join(a.table(rows), emit(a, views))
}

func triggerState(t store.Trigger) string {
	if t.Enabled {
		return "enabled"
	}
	return "disabled"
}

// triggerCommand returns a command on one trigger, which the caller must own.
func (a *app) triggerCommand(name, short string, run func(store.Trigger) error) *cobra.Command {
	return &cobra.Command{Use: name + " ID|NAME", Short: short, Args: cobra.ExactArgs(1), RunE: func(_ *cobra.Command, args []string) error {
		t, err := a.findTrigger(name, args[0])
		if err != nil {
			return err
		}
		return run(t)
	}}
}

// findTrigger returns the trigger of an id or name, if the caller may touch it. Of namesakes it prefers the caller's own.
func (a *app) findTrigger(command, name string) (store.Trigger, error) {
	all, err := a.allTriggers()
	if err != nil {
		return store.Trigger{}, err
	}
	matches := slices.DeleteFunc(all, func(t store.Trigger) bool { return t.ID != strings.TrimPrefix(name, "trigger:") && t.Name != name })
	if i := slices.IndexFunc(matches, func(t store.Trigger) bool { return t.Owner == a.caller }); i >= 0 {
		return matches[i], nil
	}
	if len(matches) == 0 {
		return store.Trigger{}, fmt.Errorf("there is no trigger %q: `remit triggers list` shows them", name)
	}
	if err = a.require("triggers "+command, a.ownership(matches[0].Owner)...); err == nil && len(matches) > 1 {
		err = fmt.Errorf("%d agents have a trigger named %q: give its id", len(matches), name)
	}
	return matches[0], err
}

func (a *app) showTrigger(t store.Trigger) error {
	view := viewTrigger(t)
	rows := slices.DeleteFunc([][]string{
		{"ID:", t.ID}, {"Name:", t.Name}, {"State:", triggerState(t)}, {"Owner:", t.Owner}, {"Topic:", t.Topic},
		{"Message:", t.Message}, {"Cooldown:", view.Cooldown}, {"Webhook:", view.Webhook}, {"Exec:", t.Exec}, {"In:", t.Dir},
	}, func(row []string) bool { return row[1] == "" })
	return errors.Join(a.table(rows), emit(a, view))
}

func (a *app) switchTrigger(t store.Trigger, enabled bool) error {
	if enabled && (t.Webhook != "" || t.Exec != "") {
		if err := a.requireSuperadmin("triggers enable"); err != nil {
			return err
		}
	}
	if t.Enabled != enabled {
		t.Enabled, t.Since = enabled, time.Now().UTC()
		verb := "disable "
		if enabled {
			verb = "enable "
		}
		err := a.governor.Update(func(tx *store.Tx) (string, error) {
			return verb + describeTrigger(t), tx.PutTrigger(t)
		})
		if err != nil {
			return err
		}
	}
	a.say("Trigger %s (%s) is %s", t.ID, t.Name, triggerState(t))
	return emit(a, viewTrigger(t))
}

func (a *app) removeTrigger(t store.Trigger) error {
	err := a.governor.Update(func(tx *store.Tx) (string, error) { return "remove " + describeTrigger(t), tx.RemoveTrigger(t.ID) })
	if err != nil {
		return err
	}
	trigger.Forget(a.governor.Home(), t.ID)
	a.say("Removed trigger %s (%s)", t.ID, t.Name)
	return emit(a, viewTrigger(t))
}
