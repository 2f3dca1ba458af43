package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

func (a *app) permissionsCommand() *cobra.Command {
	return group("permissions", "Manage relations: which tools, programs and commands an agent may use",
		a.grantRelationCommand(),
		&cobra.Command{
			Use: "revoke SUBJECT RELATION OBJECT", Short: "Revoke a relation",
			Args: cobra.ExactArgs(3), RunE: withRelation(a.revokeRelation),
		},
		&cobra.Command{
			Use: "check SUBJECT RELATION OBJECT", Short: "Resolve a relation: superadmin, direct, wildcard, pattern, tool group",
			Args: cobra.ExactArgs(3), RunE: withRelation(a.checkRelation),
		},
		&cobra.Command{
			Use: "init SUBJECT TEMPLATE", Short: "Apply a template: " + strings.Join(rebac.Templates(), ", "),
			Args: cobra.ExactArgs(2),
			RunE: func(_ *cobra.Command, args []string) error { return a.applyTemplate(args[0], args[1]) },
		},
		a.listRelationsCommand(),
		a.syncCommand(),
		a.clearCommand(),
		&cobra.Command{Use: "recover", Short: "Bring back the manual grants and triggers of a store that was moved away", Args: cobra.NoArgs, RunE: a.recoverLost},
	)
}

func (a *app) grantRelationCommand() *cobra.Command {
	var lifetime lifetime
	cmd := &cobra.Command{
		Use:     "grant SUBJECT RELATION OBJECT",
		Short:   "Grant a relation",
		Example: "  remit permissions grant agent:dev use tool:Bash\n  remit permissions grant agent:dev access 'session:dev-*' --for 1h",
		Args:    cobra.ExactArgs(3),
		RunE: withRelation(func(relation store.Relation) error {
			relation.Expires = lifetime.end()
			return a.grantRelation(relation)
		}),
	}
	lifetime.addFlag(cmd)
	return cmd
}

func withRelation(run func(store.Relation) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		subject, err := rebac.ParseSubject(args[0])
		if err != nil {
			return usageError{err}
		}
		permission, err := rebac.ParsePermission(args[1], args[2])
		if err != nil {
			return usageError{err}
		}
		return run(store.Relation{Subject: subject, Permission: permission, Source: store.Manual})
	}
}

func (a *app) grantRelation(relation store.Relation) error {
	if err := relation.Permission.Validate(); err != nil {
		if mistake, ok := errors.AsType[*rebac.MistakeError](err); ok && mistake.Meant.Validate() == nil {
			return usagef("%w. You probably meant:\n  %s", err, policy.GrantRelationCommand(relation.Subject, mistake.Meant))
		}
		return usageError{err}
	}
	var others []rebac.Permission
	err := a.governor.Update(func(tx *store.Tx) (string, error) {
		var err error
		if others, err = heldBesides(tx, relation); err != nil {
			return "", err
		}
		switch isNew, err := tx.AddRelation(relation); {
		case err != nil || !isNew && relation.Expires.IsZero():
			return "", err
		case !isNew:
			return "", fmt.Errorf("%s is already granted with no time limit: revoke it first", spell(relation))
		}
		return strings.TrimSpace(fmt.Sprintf("grant %s %s %s", relation.Subject, relation.Permission, until(relation.Expires))), nil
	})
	if err != nil {
		return err
	}
	a.say("Granted: %s", strings.TrimSpace(spell(relation)+" "+until(relation.Expires)))
	if covered := coveredBy(relation.Permission, others); len(covered) > 0 && relation.Permission != rebac.Superadmin() {
		a.say("%d individual relation(s) are now redundant (covered by %s)", len(covered), coverName(relation.Permission))
	}
	if answer := rebac.NewSet(others...).Check(relation.Permission); answer.Allowed() {
		a.say("This relation is redundant (already covered by %s: %s)", coverName(answer.Via()), answer.Via())
	}
	a.adviseOnGranted(relation)
	return emit(a, rowOf(relation))
}

func (a *app) adviseOnGranted(relation store.Relation) {
	switch object := relation.Permission.Object; object.Type {
	case rebac.Cron, rebac.Trigger:
		a.hint("Ownership governs a %s: this relation counts only where an application checks it.", object.Type)
	case rebac.Tool, rebac.ToolGroup:
		for _, tool := range rebac.Tools() {
			if tool != object.ID && strings.EqualFold(tool, object.ID) {
				a.hint("Tool names are case-sensitive: did you mean tool:%s?", tool)
			}
		}
		if relation.Subject.Type == rebac.Agent {
			a.hintIfUngranted(relation.Subject.ID)
		}
	}
}

// heldBesides returns the subject's other permissions, each once.
func heldBesides(tx *store.Tx, relation store.Relation) ([]rebac.Permission, error) {
	relations, err := tx.Relations(store.Filter{Subject: relation.Subject})
	var others []rebac.Permission
	for i, other := range relations {
		if other.Permission != relation.Permission && (i == 0 || other.Permission != relations[i-1].Permission) {
			others = append(others, other.Permission)
		}
	}
	return others, err
}

func coveredBy(cover rebac.Permission, permissions []rebac.Permission) (covered []rebac.Permission) {
	set := rebac.NewSet(cover)
	for _, permission := range permissions {
		if set.Check(permission).Allowed() {
			covered = append(covered, permission)
		}
	}
	return covered
}

func coverName(cover rebac.Permission) string {
	switch {
	case cover == rebac.Superadmin():
		return "superadmin"
	case cover.Object.IsPattern():
		return "wildcard"
	default:
		return "tool group"
	}
}

func (a *app) revokeRelation(relation store.Relation) error {
	filter := store.Filter{Subject: relation.Subject, Relation: relation.Permission.Relation, Object: relation.Permission.Object}
	var revoked []store.Relation
	var others []rebac.Permission
	var after *store.Record
	err := a.governor.Update(func(tx *store.Tx) (description string, err error) {
		if revoked, err = tx.Relations(filter); err != nil {
			return "", err
		}
		if len(revoked) == 0 {
			return "", fmt.Errorf("relation not found: %s", spell(relation))
		}
		if _, err = tx.RemoveRelations(filter); err != nil {
			return "", err
		}
		if others, err = heldBesides(tx, relation); err != nil {
			return "", err
		}
		after, err = tx.Record(relation.Subject)
		return fmt.Sprintf("revoke %s %s", relation.Subject, relation.Permission), err
	})
	if err != nil {
		return err
	}
	a.say("Revoked: %s", spell(relation))
	if remaining := coveredBy(relation.Permission, others); len(remaining) > 0 && relation.Permission != rebac.Superadmin() {
		a.say("%d individual relation(s) are still in force:", len(remaining))
		for _, permission := range remaining {
			a.say("  %s", spell(store.Relation{Subject: relation.Subject, Permission: permission}))
		}
	}
	if answer := after.Held.Check(relation.Permission); answer.Allowed() {
		a.hint("%s still has it through: %s", relation.Subject, answer.Via())
	}
	if revoked[0].Source == store.Config {
		a.hint("A policy file grants this, so a sync or a start of the daemon restores it. Remove it there to make this last.")
	}
	return emit(a, rowsOf(revoked))
}

func (a *app) checkRelation(relation store.Relation) error {
	var answer rebac.Answer
	err := a.governor.View(func(tx *store.Tx) error {
		record, err := tx.Record(relation.Subject)
		if err == nil {
			answer = record.Held.Check(relation.Permission)
		}
		return err
	})
	if err != nil {
		return err
	}
	relation.Source = ""
	result := struct {
		relationRow
		Allowed bool             `json:"allowed"`
		Via     rebac.Permission `json:"via,omitzero"`
	}{rowOf(relation), answer.Allowed(), answer.Via()}
	if !answer.Allowed() {
		a.say("DENIED: %s", spell(relation))
		return conclude(a, result, false)
	}
	a.say("ALLOWED: %s", spell(relation))
	if answer.Via() != relation.Permission && !a.asJSON {
		a.hint("Through: %s", answer.Via())
	}
	return emit(a, result)
}

func (a *app) applyTemplate(subjectText, template string) error {
	subject, subjectErr := rebac.ParseSubject(subjectText)
	permissions, templateErr := rebac.Template(template)
	if err := errors.Join(subjectErr, templateErr); err != nil {
		return usageError{err}
	}
	relations := make([]store.Relation, len(permissions))
	err := a.governor.Update(func(tx *store.Tx) (string, error) {
		for i, permission := range permissions {
			relations[i] = store.Relation{Subject: subject, Permission: permission, Source: store.Manual}
			if _, err := tx.AddRelation(relations[i]); err != nil {
				return "", err
			}
		}
		return fmt.Sprintf("apply the template %s to %s", template, subject), nil
	})
	if err != nil {
		return err
	}
	a.say("Applied template %s to %s: %d relation(s)", template, subject, len(relations))
	if subject.Type == rebac.Agent {
		a.hintIfUngranted(subject.ID)
	}
	return emit(a, rowsOf(relations))
}

func (a *app) clearCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "clear",
		Short: "Remove every manual relation",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			filter, which := store.Filter{Source: store.Manual}, "manual relation(s)"
			if all {
				filter, which = store.Filter{}, "relation(s)"
			}
			var result struct {
				Cleared int `json:"cleared"`
			}
			err := a.governor.Update(func(tx *store.Tx) (description string, err error) {
				relations, err := tx.Relations(filter)
				if err != nil {
					return "", err
				}
				if result.Cleared, err = tx.RemoveRelations(filter); err != nil {
					return "", err
				}
				// With a line for each, any of them can be granted again.
				revokes := make([]*audit.Entry, len(relations))
				for i, relation := range relations {
					revokes[i] = &audit.Entry{Point: audit.CLI, Agent: a.governor.Actor, Change: fmt.Sprintf("revoke %s %s", relation.Subject, relation.Permission)}
				}
				return fmt.Sprintf("clear %d %s", result.Cleared, which), a.governor.Log().Append(revokes...)
			})
			if err != nil {
				return err
			}
			a.say("Cleared %d %s", result.Cleared, which)
			if all {
				a.hint("Run `remit permissions sync` to restore those that come from policy files.")
			}
			return emit(a, result)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "remove those that come from policy files too")
	return cmd
}

func (a *app) recoverLost(*cobra.Command, []string) error {
	var result struct {
		Recovered int `json:"recovered"`
	}
	err := a.governor.Update(func(tx *store.Tx) (description string, err error) {
		if result.Recovered, err = tx.RecoverLost(); result.Recovered == 0 {
			return "", err
		}
		return fmt.Sprintf("recover %d manual relation(s), set(s) of grants and trigger(s) of an earlier store", result.Recovered), err
	})
	if err != nil {
		return err
	}
	a.say("Recovered %d manual relation(s), set(s) of grants and trigger(s)", result.Recovered)
	return emit(a, result)
}
