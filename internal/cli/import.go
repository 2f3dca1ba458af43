package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/importer"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/rebac"
)

func (a *app) importCommand() *cobra.Command {
	ravi := &cobra.Command{
		Use:     "ravi DB",
		Short:   "Import the relations in a Ravi database",
		Example: "  remit import ravi ~/.ravi/ravi.db",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.importRavi(args[0]) },
	}
	var agent string
	ghostlight := &cobra.Command{
		Use:   "ghostlight FILE --agent ID",
		Short: "Import the grants and sacred domains in a Ghostlight manifest",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			subject, err := rebac.ParseSubject("agent:" + strings.TrimPrefix(agent, "agent:"))
			if err != nil {
				return usageError{err}
			}
			return a.importGhostlight(args[0], subject)
		},
	}
	ghostlight.Flags().StringVar(&agent, "agent", "", "the agent that gets the grants")
	ghostlight.MarkFlagsOneRequired("agent")
	return group("import", "Move in from Ravi or Ghostlight", ravi, ghostlight)
}

type raviReport struct {
	// Relations have the source that they had in Ravi.
	Relations   []relationRow      `json:"relations"`
	New         int                `json:"new"`
	Superadmins []string           `json:"superadmins,omitempty"`
	Skipped     []importer.Skipped `json:"skipped,omitempty"`
	Gaps        []importer.Gap     `json:"gaps,omitempty"`
}

func (a *app) importRavi(path string) error {
	ravi, err := importer.ReadRavi(path, time.Now())
	if err != nil {
		return err
	}
	report := raviReport{Relations: rowsOf(ravi.Relations), Skipped: ravi.Skipped}
	fromConfig := 0
	err = a.governor.Update(func(tx *store.Tx) (string, error) {
		for _, relation := range ravi.Relations {
			if relation.Source == store.Config {
				fromConfig++
			}
			if relation.Permission == rebac.Superadmin() {
				report.Superadmins = append(report.Superadmins, relation.Subject.String())
			}
			// No policy file stands behind Ravi's config relations, so as such they would go at the next sync.
			relation.Source = store.Manual
			if isNew, err := tx.AddRelation(relation); err != nil {
				return "", err
			} else if isNew {
				report.New++
			}
		}
		return describeRaviImport(path, report), nil
	})
	if err != nil {
		return err
	}
	agents := ravi.Agents()
	for _, agent := range agents {
		p, err := a.governor.Policy(agent)
		if err != nil {
			return fmt.Errorf("the relations are imported, but the policy cannot be read back: %w", err)
		}
		report.Gaps = append(report.Gaps, importer.Gaps(p.Definition(), ravi.Folders[agent])...)
	}

	a.say("Imported %d relation(s) for %d agent(s): %d new, %d row(s) skipped", len(report.Relations), len(agents), report.New, len(report.Skipped))
	if fromConfig > 0 {
		a.say("%d came from Ravi's agent settings. All are manual here, so no sync removes them.", fromConfig)
	}
	for _, subject := range report.Superadmins {
		a.say("Superadmin: %s passes every check, `never` included", subject)
	}
	for _, skipped := range report.Skipped {
		a.say("Skipped %s: %s", skipped.Row, skipped.Reason)
	}
	for _, gap := range report.Gaps {
		a.say("%s still lacks a grant of %s on %s:", store.Agent(gap.Agent), gap.Lacks, gap.On)
		a.say("  %s", gap.Fix)
	}
	return emit(a, report)
}

func describeRaviImport(path string, report raviReport) string {
	if report.New == 0 {
		return ""
	}
	description := fmt.Sprintf("import %d relation(s) from the Ravi database %s", report.New, path)
	if len(report.Superadmins) > 0 {
		description += "; superadmin: " + strings.Join(report.Superadmins, ", ")
	}
	return description
}

func (a *app) importGhostlight(path string, subject rebac.Entity) error {
	manifest, err := importer.ReadGhostlight(path)
	if err != nil {
		return err
	}
	report := struct {
		Subject rebac.Entity `json:"subject"`
		*importer.Ghostlight
		Dropped []string `json:"dropped,omitempty"`
	}{Subject: subject, Ghostlight: manifest}
	holdsRelations := false
	err = a.governor.Update(func(tx *store.Tx) (string, error) {
		relations, err := tx.Relations(store.Filter{Subject: subject})
		if err != nil {
			return "", err
		}
		holdsRelations = len(relations) > 0
		wire, err := json.Marshal(manifest.Grants)
		if err != nil {
			return "", err
		}
		description := fmt.Sprintf("import to %s from the Ghostlight manifest %s: never %v, grants %s", subject, path, manifest.NeverHosts, wire)
		return description, tx.EditManualRules(subject, func(rules *policy.Rules) error {
			report.Dropped = manifest.ApplyTo(rules)
			return nil
		})
	})
	if err != nil {
		return err
	}

	a.say("Imported %s %s to %s: %d grant(s), %d never host(s)", manifest.Name, manifest.Version, subject, len(manifest.Grants), len(manifest.NeverHosts))
	for _, grant := range manifest.Grants {
		a.say("  %s: %s", grant.ID, describeGrant(policy.Grant{Grant: grant}))
	}
	if len(manifest.NeverHosts) > 0 {
		a.say("  never: %s", strings.Join(manifest.NeverHosts, ", "))
	}
	if len(report.Dropped) > 0 {
		a.say("Removed, from an earlier import: %s", strings.Join(report.Dropped, ", "))
	}
	for _, widening := range manifest.Widenings {
		a.say("Warning: wider than in Ghostlight: %s", widening)
	}
	for _, item := range manifest.NotCarried {
		a.say("Not carried over: %s", item)
	}
	if len(manifest.Widenings) > 0 {
		a.hint("Remit allows the union of the grants. To keep a host narrow, add it to the later grant's deny list and import again.")
	}
	if !holdsRelations {
		a.hint("%s may use no tool yet. For example: remit permissions grant %s use tool:WebFetch", subject, text.ShellWord(subject.String()))
	}
	return emit(a, report)
}
