package store

import "github.com/ncruces/go-sqlite3"

// File is a registered policy file as it was when last synced.
type File struct {
	Path string
	// UserHome is what "~" meant to the person who synced it.
	UserHome string
	Content  []byte
}

// PutFile registers a file, or replaces its copy.
func (tx *Tx) PutFile(file File) error {
	_, err := tx.exec("INSERT OR REPLACE INTO files (path, user_home, content) VALUES (?, ?, CAST(? AS BLOB))",
		file.Path, file.UserHome, string(file.Content))
	return err
}

// RemoveFile unregisters a file and deletes all that came from it. It reports whether the file was registered.
func (tx *Tx) RemoveFile(path string) (bool, error) {
	_, err := tx.exec("DELETE FROM relations WHERE source = ?1 AND subject IN (SELECT subject FROM rules WHERE file = ?2)",
		string(Config), path)
	if err != nil {
		return false, err
	}
	if _, err := tx.exec("DELETE FROM rules WHERE source = ? AND file = ?", string(Config), path); err != nil {
		return false, err
	}
	removed, err := tx.exec("DELETE FROM files WHERE path = ?", path)
	return removed > 0, err
}

// Files returns the registered files, ordered by path.
func (tx *Tx) Files() ([]File, error) {
	var files []File
	err := tx.query("SELECT path, user_home, content FROM files ORDER BY path", nil, func(row *sqlite3.Stmt) error {
		files = append(files, File{row.ColumnText(0), row.ColumnText(1), row.ColumnBlob(2, nil)})
		return nil
	})
	return files, err
}
