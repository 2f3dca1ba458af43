package store

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

// File is a registered policy file as it was when last synced.
type File struct {
	Path string
	// UserHome is what "~" meant to the person who synced it.
	UserHome string
	Content  []byte
	// IDs gives the id that an agent of the file goes by, if that is another, as in a project's second clone.
	IDs map[string]string
}

// PutFile registers a file, or replaces its copy.
func (tx *Tx) PutFile(file File) error {
	tx.files = nil
	ids, _ := json.Marshal(file.IDs) // Strings always encode.
	_, err := tx.exec("INSERT OR REPLACE INTO files (path, user_home, content, ids) VALUES (?, ?, CAST(? AS BLOB), ?)",
		file.Path, file.UserHome, string(file.Content), string(ids))
	return err
}

// RemoveFile unregisters a file and deletes all that came from it. It reports whether the file was registered.
func (tx *Tx) RemoveFile(path string) (bool, error) {
	tx.files = nil
	_, err := tx.exec("DELETE FROM relations WHERE source = ?1 AND subject IN (SELECT subject FROM rules WHERE source = ?1 AND file = ?2)",
		string(Config), path)
	if err != nil {
		return false, err
	}
	if _, err := tx.exec("DELETE FROM rules WHERE source IN (?, ?) AND file = ?", string(Config), string(Preset), path); err != nil {
		return false, err
	}
	removed, err := tx.exec("DELETE FROM files WHERE path = ?", path)
	return removed > 0, err
}

// MoveFile gives a policy file another path, in its registration and in every rule set.
func (tx *Tx) MoveFile(from, to string) error {
	tx.files = nil
	_, filesErr := tx.exec("UPDATE files SET path = ? WHERE path = ?", to, from)
	_, rulesErr := tx.exec("UPDATE rules SET file = ? WHERE file = ?", to, from)
	return errors.Join(filesErr, rulesErr)
}

// Files returns the registered files, ordered by path.
func (tx *Tx) Files() ([]File, error) {
	var files []File
	err := tx.query("SELECT path, user_home, content, ids FROM files ORDER BY path", nil, func(row *sqlite3.Stmt) error {
		file := File{Path: row.ColumnText(0), UserHome: row.ColumnText(1), Content: row.ColumnBlob(2, nil)}
		if err := json.Unmarshal(row.ColumnRawText(3), &file.IDs); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		files = append(files, file)
		return nil
	})
	return files, err
}

// Origin is what a record says of a registered file.
type Origin struct{ Path, UserHome, Digest string }

// origins reads the files once for all the records of a transaction, since one file may describe thousands of agents.
func (tx *Tx) origins() ([]Origin, error) {
	if tx.files == nil {
		files, err := tx.Files()
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			tx.files = append(tx.files, Origin{file.Path, file.UserHome, Digest(file.Content)})
		}
	}
	return tx.files, nil
}
