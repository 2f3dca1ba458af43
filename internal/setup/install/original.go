package install

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"example.com/remit/internal/client/settings"
)

const originalsFolder = "originals"

// original is what Remit keeps of a settings file that it edits, so that it can leave the file as it was found.
type original struct {
	Path string `json:"path"`
	// Dir is the folder whose settings were pinned. It is empty for the user's own file.
	Dir string `json:"dir,omitempty"`
	// NoFile and NoFolder are set if Remit made them.
	NoFile   bool `json:"noFile,omitempty"`
	NoFolder bool `json:"noFolder,omitempty"`
	// Prefix and HooksOff are the values that Remit's replaced.
	Prefix   *string `json:"prefix,omitempty"`
	HooksOff *bool   `json:"hooksOff,omitempty"`
	// Content is kept only if taking Remit's values out again gives other bytes, as it does for
	// an empty file or list. Stripped is the digest of those bytes.
	Content  *string `json:"content,omitempty"`
	Stripped string  `json:"stripped,omitempty"`
}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func (c *Client) originalPath(home, path string) string {
	return filepath.Join(home, originalsFolder, c.Name+"-"+digest(path)[:16]+".json")
}

// readOriginal is not ok for a record that is lost or damaged. Remit's values can be taken out without it.
func readOriginal(record string) (found original, ok bool) {
	content, err := os.ReadFile(record)
	if err != nil || json.Unmarshal(content, &found) != nil {
		return original{}, false
	}
	return found, true
}

func (c *Client) originals(home string) (all []original) {
	records, _ := fs.Glob(os.DirFS(home), originalsFolder+"/"+c.Name+"-*.json") // the pattern is sound
	for _, record := range records {
		if found, ok := readOriginal(filepath.Join(home, record)); ok {
			all = append(all, found)
		}
	}
	return all
}

// holdsRemit reports whether a file has the user's entries or the launcher in it.
func (c *Client) holdsRemit(file *settings.Document) bool {
	return len(c.entries(file, Entry.IsUsers)) > 0 || c.isLauncher(settings.Decoded[string](file.Find(c.prefixSetting()...)))
}

// originalOf describes a file that is about to be edited.
func (c *Client) originalOf(home string, file *settings.Document, dir string) (original, error) {
	found := original{Path: file.Path, Dir: dir}
	if !c.holdsRemit(file) {
		content, err := settings.ReadFile(file.Path)
		if err != nil {
			return found, err
		}
		found.Content, found.NoFile, found.NoFolder = &content, isAbsent(file.Path), isAbsent(filepath.Dir(file.Path))
		found.HooksOff = settings.Decoded[*bool](file.Find(c.Settings.HooksOff))
	} else if earlier, ok := readOriginal(c.originalPath(home, file.Path)); ok {
		found = earlier
	}
	if own := settings.Decoded[*string](file.Find(c.prefixSetting()...)); c.HasLauncher() && own != nil && !c.isLauncher(*own) {
		found.Prefix = own
	}
	return found, nil
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// saveEdited records how a file was found, and then saves it.
func (c *Client) saveEdited(home string, file *settings.Document, found original) error {
	if found.Content != nil && found.Stripped == "" {
		trial, err := settings.Parse(file.Path, file.Content(), c.Settings.Dialect)
		if err == nil {
			err = c.strip(trial, found)
		}
		if err != nil {
			return err
		}
		if found.Stripped = digest(trial.Content()); trial.Content() == *found.Content {
			found.Content = nil
		}
	}
	encoded, err := json.Marshal(found)
	if err != nil {
		return err
	}
	record := c.originalPath(home, file.Path)
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(record, encoded, 0o600, renameio.WithTempDir(filepath.Dir(record))); err != nil {
		return err
	}
	return file.Save()
}

// strip takes Remit's values out of a document, and puts back those that they replaced.
func (c *Client) strip(file *settings.Document, found original) (err error) {
	if found.Dir != "" && settings.IsOff(settings.Decoded[*bool](file.Find(c.Settings.HooksOff))) {
		if found.HooksOff == nil {
			file.Remove(c.Settings.HooksOff)
		} else if err := file.SetBool(*found.HooksOff, c.Settings.HooksOff); err != nil {
			return err
		}
	}
	switch {
	case !c.isLauncher(settings.Decoded[string](file.Find(c.prefixSetting()...))):
	case found.Prefix == nil:
		file.Remove(c.prefixSetting()...)
	default:
		err = file.Set(*found.Prefix, c.prefixSetting()...)
	}
	removeEntries(file, c.entries(file, Entry.IsUsers))
	return err
}

// restore undoes saveEdited, keeping what the person has changed since. It reports whether the file held anything of Remit's.
func (c *Client) restore(home, path string) (held bool, err error) {
	file, err := settings.Load(path, c.Settings.Dialect)
	if err != nil {
		return false, err
	}
	record := c.originalPath(home, path)
	if !c.holdsRemit(file) {
		return false, removeIfPresent(record)
	}
	found, _ := readOriginal(record)
	if err := c.strip(file, found); err != nil {
		return true, err
	}
	switch {
	case found.NoFile && file.IsEmpty() && !settings.IsLink(path) && !isTracked(path):
		if err = os.Remove(path); found.NoFolder {
			_ = os.Remove(filepath.Dir(path)) // fails, as it should, if the folder holds anything else
		}
	case !found.NoFile && found.Content != nil && digest(file.Content()) == found.Stripped:
		err = settings.WriteFile(path, *found.Content)
	default:
		err = file.Save()
	}
	if err != nil {
		return true, err
	}
	return true, removeIfPresent(record)
}
