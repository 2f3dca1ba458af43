package store

import (
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// errDamaged marks a row that SQLite can read but Remit did not write.
var errDamaged = errors.New("a row cannot be read")

// Tx is one transaction.
type Tx struct {
	store      *Store
	conn       *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
	// now is the moment that the transaction holds expiry times against.
	now time.Time
	// files is what origins last read, until a file changes.
	files []Origin
	// relationChanges are what the spare copy has yet to hear of, unless mustRewriteSpare says that they are not all.
	relationChanges  []relationChange
	mustRewriteSpare bool
}

// query runs a statement and hands each row to scan.
func (tx *Tx) query(sql string, args []string, scan func(row *sqlite3.Stmt) error) (err error) {
	statement := tx.statements[sql]
	if statement == nil {
		if statement, _, err = tx.conn.Prepare(sql); err != nil {
			return err
		}
		if tx.statements == nil {
			tx.statements = map[string]*sqlite3.Stmt{}
		}
		tx.statements[sql] = statement
	}
	for i, arg := range args {
		err = errors.Join(err, statement.BindText(i+1, arg))
	}
	for err == nil && statement.Step() {
		err = scan(statement)
	}
	return errors.Join(err, statement.Reset())
}

// exec runs a statement and returns the number of rows that it changed.
func (tx *Tx) exec(sql string, args ...string) (int, error) {
	err := tx.query(sql, args, func(*sqlite3.Stmt) error { return nil })
	return int(tx.conn.Changes()), err
}

// column returns the first column of every row.
func (tx *Tx) column(sql string, args ...string) ([]string, error) {
	var values []string
	err := tx.query(sql, args, func(row *sqlite3.Stmt) error {
		values = append(values, row.ColumnText(0))
		return nil
	})
	return values, err
}

// finish frees the statements and rolls back whatever was not committed.
func (tx *Tx) finish() (err error) {
	for _, statement := range tx.statements {
		err = errors.Join(err, statement.Close())
	}
	if !tx.conn.GetAutocommit() {
		err = errors.Join(err, tx.conn.Exec("ROLLBACK"))
	}
	return err
}
