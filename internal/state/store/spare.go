package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/ncruces/go-sqlite3"

	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// spare is a copy, beside the database, of the rows that no policy file can give back, by table.
//
// A new database takes the fleet's rows at once, since they only narrow. It holds the rest as lost until the
// person asks for them: before a project is synced again, its manual grants would hold without its `never`.
type spare map[string][][]string

const (
	fleetTable     = "fleet"
	lostTable      = "lost"
	relationsTable = "relations"
)

// spareQueries select the rows that are copied.
var spareQueries = map[string]string{
	fleetTable:     "SELECT * FROM fleet",
	lostTable:      "SELECT * FROM lost",
	relationsTable: "SELECT * FROM relations WHERE source = 'manual'",
	"rules":        "SELECT * FROM rules WHERE source = 'manual'",
	"triggers":     "SELECT * FROM triggers",
}

func (s *Store) sparePath() string { return s.path + "-spare" }

// selectSpare reads the tables that are copied, but for one. It refuses to put a damaged row in the place of a sound copy.
func (tx *Tx) selectSpare(except string) (spare, error) {
	rows := spare{}
	for table, query := range spareQueries {
		if table == except {
			continue
		}
		err := tx.query(query, nil, func(statement *sqlite3.Stmt) error {
			row := textsOf(statement)
			if table == fleetTable && row[2] != fleetChecksum(row[0], []byte(row[1])) ||
				table == "rules" && row[4] != rulesChecksum([]byte(row[3])) {
				return fmt.Errorf("%w: one of the table %s does not match its checksum", errDamaged, table)
			}
			rows[table] = append(rows[table], row)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func textsOf(statement *sqlite3.Stmt) []string {
	row := make([]string, statement.ColumnCount())
	for i := range row {
		row[i] = statement.ColumnText(i)
	}
	return row
}

// writeSpare writes the whole copy anew. A large one gets a first amendment, for the next transaction to follow.
func (tx *Tx) writeSpare() error {
	rows, err := tx.selectSpare("")
	if err != nil {
		return err
	}
	path := tx.store.sparePath()
	content, _ := json.Marshal(rows) // Strings always encode.
	if len(rows[relationsTable]) >= fewestAmended {
		commits, err := tx.store.commits()
		if err != nil {
			return err
		}
		content = append(append(content, '\n'), amendment{Commit: commits + 1}.line()...)
	}
	if present, err := os.ReadFile(path); bytes.Equal(present, content) || len(rows) == 0 && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// readSpare fills a new database from the copy that an earlier one left.
func (tx *Tx) readSpare() error {
	var rows spare
	content, err := os.ReadFile(tx.store.sparePath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		rows, err = parseSpare(content)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read (move it away too, and join the fleet again if there is one): %w", tx.store.sparePath(), err)
	}
	// What was lost before comes ahead of the manual rows, so that the table is in order of age.
	for _, table := range slices.Sorted(maps.Keys(rows)) {
		for _, row := range rows[table] {
			if table == fleetTable || table == lostTable {
				_, err = tx.insertRow(table, row)
			} else {
				encoded, _ := json.Marshal(row)
				_, err = tx.insertRow(lostTable, []string{table, string(encoded)})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// insertRow leaves alone a row that has the same key.
func (tx *Tx) insertRow(table string, row []string) (int, error) {
	if spareQueries[table] == "" {
		return 0, fmt.Errorf("%w: there is no table %q", errDamaged, table)
	}
	tx.mustRewriteSpare = true
	places := strings.Join(slices.Repeat([]string{"?"}, len(row)), ", ")
	return tx.exec("INSERT OR IGNORE INTO "+table+" VALUES ("+places+")", row...)
}

// HasLost reports whether manual grants or triggers of an earlier database wait for [Tx.RecoverLost].
func (tx *Tx) HasLost() (bool, error) {
	rows, err := tx.column("SELECT origin FROM lost LIMIT 1")
	return len(rows) > 0, err
}

// RecoverLost brings back the manual relations, manual rules and triggers of an earlier database, and counts them.
// A subject that has been given manual rules since keeps those, and gains the earlier grants.
func (tx *Tx) RecoverLost() (recovered int, err error) {
	var lost [][2]string
	err = tx.query("SELECT origin, row FROM lost ORDER BY rowid DESC", nil, func(row *sqlite3.Stmt) error {
		lost = append(lost, [2]string{row.ColumnText(0), row.ColumnText(1)})
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, entry := range lost {
		var row []string
		if err := json.Unmarshal([]byte(entry[1]), &row); err != nil {
			return 0, fmt.Errorf("%w: %w", errDamaged, err)
		}
		added, err := tx.recoverRow(entry[0], row)
		if recovered += added; err != nil {
			return 0, err
		}
	}
	_, err = tx.exec("DELETE FROM lost")
	return recovered, err
}

// recoverRow puts a row under the newer one of the same key, if there is one: only of rules can both be kept.
func (tx *Tx) recoverRow(table string, row []string) (int, error) {
	if table != "rules" || len(row) == 0 {
		return tx.insertRow(table, row)
	}
	subject, err := rebac.ParseSubject(row[0])
	if err != nil {
		return 0, fmt.Errorf("%w: %w", errDamaged, err)
	}
	sets, err := tx.RuleSets(subject)
	if err == nil {
		err = tx.RemoveRules(subject, Manual)
	}
	if err != nil {
		return 0, err
	}
	added, err := tx.insertRow(table, row)
	if newer := Find(sets, subject, Manual); err == nil && newer.Source == Manual {
		err = tx.EditManualRules(subject, newer.replaceKeepingGrants)
	}
	return added, err
}

func (set RuleSet) replaceKeepingGrants(earlier *policy.Rules) error {
	grants := slices.Concat(policy.GrantsBesides(earlier.Grants, set.Rules.Grants), set.Rules.Grants)
	*earlier = set.Rules
	earlier.Grants = grants
	return nil
}
