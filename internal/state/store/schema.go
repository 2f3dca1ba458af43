package store

import (
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

// migrations[n] takes a database from version n to n+1. Once released, an entry never changes.
var migrations = [...]string{`
	CREATE TABLE relations (
		subject    TEXT NOT NULL,
		relation   TEXT NOT NULL,
		object     TEXT NOT NULL,
		source     TEXT NOT NULL,
		created_at INTEGER NOT NULL DEFAULT (unixepoch()),
		-- In Unix milliseconds, or 0 for a relation that lasts.
		expires_at INTEGER NOT NULL DEFAULT 0,
		-- The source is part of the key, so that a relation held both ways survives the loss of either.
		PRIMARY KEY (subject, relation, object, source)
	) STRICT, WITHOUT ROWID;

	-- All of a subject's policy but its relations, as JSON.
	CREATE TABLE rules (
		subject TEXT NOT NULL,
		source  TEXT NOT NULL,
		file    TEXT NOT NULL,
		rules   TEXT NOT NULL,
		-- The CRC-32 of rules. SQLite does not notice a changed byte, which could undo a deny.
		checksum INTEGER NOT NULL,
		PRIMARY KEY (subject, source)
	) STRICT, WITHOUT ROWID;

	-- The registered policy files, as last synced.
	CREATE TABLE files (
		path      TEXT PRIMARY KEY,
		user_home TEXT NOT NULL,
		content   BLOB NOT NULL
	) STRICT;

	CREATE TABLE triggers (
		id         TEXT PRIMARY KEY,
		definition TEXT NOT NULL
	) STRICT;

	-- The mirror of a fleet's policy, as JSON. It is empty on a machine that belongs to none.
	CREATE TABLE fleet (
		key      TEXT PRIMARY KEY,
		value    TEXT NOT NULL,
		checksum INTEGER NOT NULL
	) STRICT;
`, `
	-- The ids that a file's agents go by, as JSON, where they are not those that it writes.
	ALTER TABLE files ADD COLUMN ids TEXT NOT NULL DEFAULT 'null';

	-- The manual rows and triggers of a database that was moved away, each as a JSON array, until they are recovered.
	CREATE TABLE lost (
		origin TEXT NOT NULL,
		row    TEXT NOT NULL
	) STRICT;
`}

const schemaVersion = len(migrations)

func (tx *Tx) version() (version int, err error) {
	err = tx.query("PRAGMA user_version", nil, func(row *sqlite3.Stmt) error {
		version = row.ColumnInt(0)
		return nil
	})
	if version < 0 || version > schemaVersion {
		return 0, fmt.Errorf("the store %s is of version %d, from a newer Remit (this one reads up to %d): upgrade Remit",
			tx.store.path, version, schemaVersion)
	}
	return version, err
}

// migrate brings the database up to date, all at once or not at all.
func (tx *Tx) migrate() error {
	if version, err := tx.version(); err != nil || version == schemaVersion {
		return err
	}
	if err := tx.conn.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	// Another process may have migrated while this one waited for the lock.
	version, err := tx.version()
	if err != nil {
		return err
	}
	for _, migration := range migrations[version:] {
		if err := tx.conn.Exec(migration); err != nil {
			return err
		}
	}
	if version == 0 {
		err = tx.readSpare()
	} else {
		err = tx.writeSpare()
	}
	if err != nil {
		return err
	}
	return tx.conn.Exec(fmt.Sprintf("PRAGMA user_version = %d; COMMIT", schemaVersion))
}
