package record

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The files of a session's folder.
const (
	projectFile     = "project"
	firstFolderFile = "first-folder"
	callPrefix      = "call-"
	skillPrefix     = "skill-"
	subagentPrefix  = "subagent-"
)

// skillLifetime bounds how long a skill is taken to run its scripts, if its caller makes no other call.
const skillLifetime = 2 * time.Minute

// Session is what hook and launcher share of one session of a client's. It lies in Remit's home, which no agent can reach.
type Session struct{ folder string }

func sessionsOf(home string) string { return filepath.Join(home, "sessions") }

// OpenSession returns a session. Nothing is read or created until it is used.
func OpenSession(home, client, id string) Session {
	return Session{filepath.Join(sessionsOf(home), digest(client+"\x00"+id))}
}

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

func (s Session) locked(work func() error) error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	folder, err := os.Open(s.folder)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return work()
}

func (s Session) write(name, content string) error {
	return s.locked(func() error { return os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o600) })
}

// SetProject notes the project that the session belongs to, which its shell may leave.
func (s Session) SetProject(project string) error { return s.write(projectFile, project) }

// Project returns what SetProject noted, or "".
func (s Session) Project() string {
	project, _ := os.ReadFile(filepath.Join(s.folder, projectFile))
	return string(project)
}

// FirstFolder returns the folder that it was first given in the session.
func (s Session) FirstFolder(folder string) (string, error) {
	file := filepath.Join(s.folder, firstFolderFile)
	err := s.locked(func() error {
		first, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(first) == 0 {
			return os.WriteFile(file, []byte(folder), 0o600)
		}
		folder = string(first)
		return err
	})
	return folder, err
}

// AddSubagent notes that a delegate with rules of its own is at work.
func (s Session) AddSubagent(id, kind string) error { return s.write(subagentPrefix+digest(id), kind) }

// RemoveSubagent notes that it has stopped.
func (s Session) RemoveSubagent(id string) error {
	return errors.Join(s.remove(subagentPrefix+digest(id)), s.EndSkill(id), s.DropApprovals(id))
}

// BeginSkill notes that a subagent, or with no id the agent itself, is loading a skill.
func (s Session) BeginSkill(id string) error { return s.write(skillPrefix+digest(id), "") }

// EndSkill notes that it has gone on to another call.
func (s Session) EndSkill(id string) error { return s.remove(skillPrefix + digest(id)) }

func isRunningSkill(entry fs.DirEntry) bool {
	if !strings.HasPrefix(entry.Name(), skillPrefix) {
		return false
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) < skillLifetime
}

func (s Session) remove(name string) error {
	if err := os.Remove(filepath.Join(s.folder, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Subagents returns the types of the delegates at work. A launch with no record may be any one's.
func (s Session) Subagents() (kinds []string, err error) {
	err = s.locked(func() error {
		entries, err := os.ReadDir(s.folder)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), subagentPrefix) {
				continue
			}
			if kind, readErr := os.ReadFile(filepath.Join(s.folder, entry.Name())); readErr == nil {
				kinds = append(kinds, string(kind))
			} else if !errors.Is(readErr, fs.ErrNotExist) {
				return readErr
			}
		}
		return err
	})
	return slices.Compact(slices.Sorted(slices.Values(kinds))), err
}

// Prune removes the sessions of a home in which nothing has happened for a week.
func Prune(home string) {
	entries, _ := os.ReadDir(sessionsOf(home))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 7*24*time.Hour {
			_ = os.RemoveAll(filepath.Join(sessionsOf(home), entry.Name())) // It is tried again at the next start.
		}
	}
}
