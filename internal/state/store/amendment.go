package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/ncruces/go-sqlite3"
)

const (
	// fewestAmended is the number of manual relations from which the spare copy is amended, since writing it anew would slow each change.
	fewestAmended = 1000
	// A copy is written anew at every so many commits, and in place of an amendment of more than such a share of it.
	commitsPerRewrite, largestShare = 256, 64
)

// amendment is a line after the first of a large spare copy. It says what one transaction changed.
type amendment struct {
	Relations []relationChange `json:"relations,omitempty"`
	// Others replaces all other tables, if it is present.
	Others spare `json:"others,omitzero"`
	// Commit is the database's count of commits with this one. It is last, for the next transaction to find.
	Commit uint32 `json:"commit"`
}

type relationChange struct {
	Action action   `json:"action"`
	Row    []string `json:"row"`
}

type action string

const (
	put    action = "put"
	remove action = "remove"
)

// keyColumns is how many of a relation's columns are its key. The last of them is its source.
const keyColumns = 4

func (a amendment) line() []byte {
	line, _ := json.Marshal(a) // Strings always encode.
	return append(line, '\n')
}

// changeRelations is exec for a statement that changes relations of one source, or with "" of any.
func (tx *Tx) changeRelations(does action, source Source, sql string, args ...string) (changed int, err error) {
	if source != Manual && source != "" {
		return tx.exec(sql, args...)
	}
	err = tx.query(sql+" RETURNING *", args, func(statement *sqlite3.Stmt) error {
		if changed++; statement.ColumnText(keyColumns-1) == string(Manual) {
			tx.relationChanges = append(tx.relationChanges, relationChange{does, textsOf(statement)})
		}
		return nil
	})
	return changed, err
}

// updateSpare amends a copy that ends with the database's last commit. Any other is written anew,
// as after a crash, a commit that failed, or a database that was restored or edited.
func (tx *Tx) updateSpare() error {
	commits, err := tx.store.commits()
	if err != nil || tx.mustRewriteSpare || commits%commitsPerRewrite == 0 {
		return tx.writeSpare()
	}
	file, err := os.OpenFile(tx.store.sparePath(), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return tx.writeSpare()
	}
	defer file.Close()
	wanted := fmt.Appendf(nil, `"commit":%d}`+"\n", commits)
	end := make([]byte, len(wanted))
	size, _ := file.Seek(0, io.SeekEnd) // A failure leaves no end to match.
	if _, err := file.ReadAt(end, size-int64(len(end))); err != nil || !bytes.Equal(end, wanted) {
		return tx.writeSpare()
	}
	others, err := tx.selectSpare(relationsTable)
	if err != nil {
		return err
	}
	line := amendment{tx.relationChanges, others, commits + 1}.line()
	if int64(len(line)) > size/largestShare {
		return tx.writeSpare()
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Sync())
}

// parseSpare applies a copy's amendments. A last one that is torn was never committed.
func parseSpare(content []byte) (rows spare, err error) {
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	if err := json.Unmarshal(first, &rows); err != nil || len(rest) == 0 {
		return rows, err
	}
	var changes []relationChange
	for _, row := range rows[relationsTable] {
		changes = append(changes, relationChange{put, row})
	}
	for line := range bytes.Lines(rest[:bytes.LastIndexByte(rest, '\n')+1]) {
		var a amendment
		if err := json.Unmarshal(line, &a); err != nil {
			return nil, err
		}
		if changes = append(changes, a.Relations...); a.Others != nil {
			rows = a.Others
		}
	}
	relations := map[[keyColumns]string][]string{}
	for _, change := range changes {
		var key [keyColumns]string
		copy(key[:], change.Row)
		if relations[key] = change.Row; change.Action != put {
			delete(relations, key)
		}
	}
	whole := spare{}
	maps.Copy(whole, rows)
	whole[relationsTable] = slices.SortedFunc(maps.Values(relations), slices.Compare)
	return whole, nil
}
