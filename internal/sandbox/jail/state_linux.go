package jail

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// state is what a jail leaves on the real disk: placeholders and a temporary folder.
//
// Each has a file in the journal, written before the thing is made and locked
// by every jail that relies on it. Locks die with their process, so whoever
// finds a journal file unlocked may remove what it names.
type state struct {
	dir    string
	claims map[string]*os.File
	// temp is the private temporary folder, which is its own lock.
	temp *os.File
}

const (
	journalFolder = "placeholders"
	tempFolders   = "tmp"
)

// lockShared opens a file under a shared lock, and tries again if a sweep removes it meanwhile.
func lockShared(open func() (*os.File, error)) (*os.File, error) {
	for {
		file, err := open()
		if err != nil {
			return nil, err
		}
		var info unix.Stat_t
		err = errors.Join(unix.Flock(int(file.Fd()), unix.LOCK_SH), unix.Fstat(int(file.Fd()), &info))
		if err == nil && info.Nlink > 0 {
			return file, nil
		}
		if file.Close(); err != nil {
			return nil, err
		}
	}
}

// claim keeps a name taken until release: by an empty folder, or by a file if there is content.
func (s *state) claim(name, content string) error {
	entry := s.claims[name]
	if entry == nil {
		journal := filepath.Join(s.dir, journalFolder)
		err := os.MkdirAll(journal, 0o700)
		if err != nil {
			return err
		}
		entry, err = lockShared(func() (*os.File, error) {
			return os.OpenFile(fmt.Sprintf("%s/%x", journal, sha256.Sum256([]byte(name))), os.O_CREATE|os.O_RDWR, 0o600)
		})
		if err != nil {
			return err
		}
		if s.claims == nil {
			s.claims = map[string]*os.File{}
		}
		s.claims[name] = entry
	}
	if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := entry.WriteAt([]byte(name+"\x00"+content), 0); err != nil {
		return err
	}
	if err := makePlaceholder(name, content); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func makePlaceholder(name, content string) error {
	if content == "" {
		return os.Mkdir(name, 0o755)
	}
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// release gives up every claim, and removes the placeholders that no other jail needs.
func (s *state) release() {
	if len(s.claims) == 0 {
		return
	}
	for _, entry := range s.claims {
		entry.Close()
	}
	clear(s.claims)
	// What cannot be removed now stays in the journal for the next sweep.
	_ = Sweep(s.dir)
}

func (s *state) tempFolder() (string, error) {
	if s.temp == nil {
		parent := filepath.Join(s.dir, tempFolders)
		err := os.MkdirAll(parent, 0o700)
		if err != nil {
			return "", err
		}
		if parent, err = filepath.EvalSymlinks(parent); err != nil {
			return "", err
		}
		s.temp, err = lockShared(func() (*os.File, error) {
			for {
				name, err := os.MkdirTemp(parent, "")
				if err != nil {
					return nil, err
				}
				if folder, err := os.Open(name); !errors.Is(err, fs.ErrNotExist) {
					return folder, err
				}
			}
		})
		if err != nil {
			return "", err
		}
	}
	return s.temp.Name(), nil
}

func (s *state) close() error {
	s.release()
	if s.temp != nil {
		s.temp.Close()
	}
	return Sweep(s.dir)
}

// Sweep removes the placeholders and temporary folders of jails that are gone.
func Sweep(stateDir string) error {
	return errors.Join(
		sweepUnlocked(filepath.Join(stateDir, journalFolder), removePlaceholder),
		sweepUnlocked(filepath.Join(stateDir, tempFolders), removeTree),
	)
}

func sweepUnlocked(folder string, remove func(name string) error) (err error) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		file, openErr := os.Open(name)
		if errors.Is(openErr, fs.ErrPermission) && os.Chmod(name, 0o700) == nil {
			file, openErr = os.Open(name)
		}
		if openErr != nil {
			continue
		}
		var info unix.Stat_t
		if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil && unix.Fstat(int(file.Fd()), &info) == nil && info.Nlink > 0 {
			err = errors.Join(err, remove(name))
		}
		file.Close()
	}
	return err
}

// removePlaceholder leaves alone what someone has put to use meanwhile.
func removePlaceholder(entry string) error {
	record, err := os.ReadFile(entry)
	if err != nil {
		return err
	}
	name, content, _ := strings.Cut(string(record), "\x00")
	if content == "" {
		_ = unix.Rmdir(name)
	} else if present, err := os.ReadFile(name); err == nil && strings.HasPrefix(content, string(present)) {
		_ = os.Remove(name)
	}
	return os.Remove(entry)
}

// removeTree also removes read-only folders, such as a Go module cache leaves.
func removeTree(name string) error {
	if os.RemoveAll(name) == nil {
		return nil
	}
	_ = filepath.WalkDir(name, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(name)
}
