package jail

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// state is what a jail leaves on the real disk: placeholders and a temporary folder.
//
// A placeholder is written into the jail's journal before it is made, and every
// jail that relies on it holds a lock on it. Locks die with their process, so
// whoever finds a journal unlocked may remove the unlocked placeholders that it lists.
type state struct {
	dir     string
	journal *os.File
	claims  map[string]*os.File
	temp    *TempFolder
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
	if held := s.claims[name]; held != nil {
		// It may have been removed by hand since.
		defer held.Close()
		delete(s.claims, name)
	}
	held, err := lockShared(func() (*os.File, error) {
		for {
			file, err := openEntry(name)
			if !errors.Is(err, fs.ErrNotExist) {
				return file, err
			}
			if err := s.record(name, content); err != nil {
				return nil, err
			}
			if err := makePlaceholder(name, content); err != nil && !errors.Is(err, fs.ErrExist) {
				return nil, err
			}
		}
	})
	if err != nil {
		return err
	}
	if s.claims == nil {
		s.claims = map[string]*os.File{}
	}
	s.claims[name] = held
	return nil
}

// openEntry neither follows a link nor waits on a pipe.
func openEntry(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

func (s *state) record(name, content string) (err error) {
	if s.journal == nil {
		folder := filepath.Join(s.dir, journalFolder)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if s.journal, err = lockShared(func() (*os.File, error) { return os.CreateTemp(folder, "") }); err != nil {
			return err
		}
	}
	_, err = s.journal.WriteString(name + "\x00" + content + "\x00")
	return err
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
	for _, held := range s.claims {
		held.Close()
	}
	s.journal.Close()
	s.claims, s.journal = nil, nil
	// What cannot be removed now stays in its journal for the next time.
	_ = sweepUnlocked(filepath.Join(s.dir, journalFolder), removePlaceholders)
}

func (s *state) tempFolder() (_ string, err error) {
	if s.temp == nil {
		if s.temp, err = NewTempFolder(s.dir); err != nil {
			return "", err
		}
	}
	return s.temp.Name(), nil
}

// TempFolder is a folder that is its own lock. If its process is killed, the next jail to end removes it.
type TempFolder struct{ lock *os.File }

// NewTempFolder makes one in a jail's stateDir.
func NewTempFolder(stateDir string) (*TempFolder, error) {
	parent := filepath.Join(stateDir, tempFolders)
	err := os.MkdirAll(parent, 0o700)
	if err != nil {
		return nil, err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return nil, err
	}
	lock, err := lockShared(func() (*os.File, error) {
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
		return nil, err
	}
	return &TempFolder{lock}, nil
}

// Name returns its path, which has no link in it.
func (f *TempFolder) Name() string { return f.lock.Name() }

// Remove removes it with all that it holds. It does nothing for nil.
func (f *TempFolder) Remove() error {
	if f == nil {
		return nil
	}
	return errors.Join(removeTree(f.Name()), f.lock.Close())
}

// close removes what this jail leaves, and what killed ones have left.
func (s *state) close() error {
	s.release()
	return errors.Join(s.temp.Remove(), sweepUnlocked(filepath.Join(s.dir, tempFolders), removeTree))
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

// removePlaceholders removes those that a journal lists, and then the journal unless one is still in use.
func removePlaceholders(journal string) error {
	record, err := os.ReadFile(journal)
	if err != nil {
		return err
	}
	isInUse := false
	for fields := strings.Split(string(record), "\x00"); len(fields) > 2; fields = fields[2:] {
		isInUse = !removePlaceholder(fields[0], fields[1]) || isInUse
	}
	if isInUse {
		return nil
	}
	return os.Remove(journal)
}

// removePlaceholder reports whether no jail needs it. It leaves one that someone has filled meanwhile.
func removePlaceholder(name, content string) bool {
	file, err := openEntry(name)
	if err != nil {
		return true
	}
	defer file.Close()
	var info unix.Stat_t
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil || unix.Fstat(int(file.Fd()), &info) != nil || info.Nlink == 0 {
		return false
	}
	if content == "" {
		_ = unix.Rmdir(name)
	} else if present, err := io.ReadAll(file); err == nil && strings.HasPrefix(content, string(present)) {
		_ = os.Remove(name)
	}
	return true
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
