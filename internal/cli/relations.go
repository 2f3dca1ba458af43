package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// relationRow is a relation as the command line prints it.
type relationRow struct {
	Subject  rebac.Entity   `json:"subject"`
	Relation rebac.Relation `json:"relation"`
	Object   rebac.Entity   `json:"object"`
	Source   store.Source   `json:"source,omitempty"`
	Expires  time.Time      `json:"expires,omitzero"`
	// Tools are the members of a tool group.
	Tools []string `json:"tools,omitempty"`
}

func rowOf(r store.Relation) relationRow {
	row := relationRow{Subject: r.Subject, Relation: r.Permission.Relation, Object: r.Permission.Object, Source: r.Source, Expires: r.Expires}
	if row.Object.Type == rebac.ToolGroup {
		row.Tools = rebac.ToolsInGroup(row.Object.ID)
	}
	return row
}

func rowsOf(relations []store.Relation) []relationRow {
	rows := make([]relationRow, len(relations))
	for i, relation := range relations {
		rows[i] = rowOf(relation)
	}
	return rows
}

func (a *app) listRelationsCommand() *cobra.Command {
	var subject, relation, object, source string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List relations",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			filter, err := parseRelationFilter(subject, relation, object, source)
			if err != nil {
				return usageError{err}
			}
			return a.listRelations(filter)
		},
	}
	cmd.Flags().StringVar(&subject, "subject", "", "only this subject's, such as agent:dev")
	cmd.Flags().StringVar(&relation, "relation", "", "only this relation, such as access")
	cmd.Flags().StringVar(&object, "object", "", "only those on this object, such as group:contacts")
	cmd.Flags().StringVar(&source, "source", "", "only those from this source: config or manual")
	return cmd
}

func parseRelationFilter(subject, relation, object, source string) (store.Filter, error) {
	filter := store.Filter{Source: store.Source(source)}
	var subjectErr, relationErr, objectErr, sourceErr error
	if subject != "" {
		filter.Subject, subjectErr = rebac.ParseSubject(subject)
	}
	if relation != "" {
		filter.Relation, relationErr = rebac.ParseRelation(relation)
	}
	if object != "" {
		filter.Object, objectErr = rebac.ParseEntity(object)
	}
	if source != "" && filter.Source != store.Config && filter.Source != store.Manual {
		sourceErr = fmt.Errorf("unknown source %q: use config or manual", source)
	}
	return filter, errors.Join(subjectErr, relationErr, objectErr, sourceErr)
}

func (a *app) listRelations(filter store.Filter) error {
	var relations []store.Relation
	err := a.governor.View(func(tx *store.Tx) (err error) {
		relations, err = tx.Relations(filter)
		return err
	})
	if err != nil {
		return err
	}
	rows := rowsOf(relations)
	if len(rows) == 0 {
		a.say("No relations found.")
		return emit(a, rows)
	}
	lines := [][]string{{"SUBJECT", "RELATION", "OBJECT", "SOURCE"}}
	for _, row := range rows {
		lines = append(lines, []string{
			row.Subject.String(), string(row.Relation), row.Object.String(),
			strings.TrimSpace(string(row.Source) + " " + until(row.Expires)), strings.Join(row.Tools, ", "),
		})
	}
	return errors.Join(a.table(lines), emit(a, rows))
}

// spell writes a relation as the relations spec does.
func spell(r store.Relation) string {
	return fmt.Sprintf("(%s) %s (%s)", r.Subject, r.Permission.Relation, r.Permission.Object)
}
