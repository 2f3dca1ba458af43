package undo

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// keepTime is how long the files of trees are kept for, since a client gives its hook only seconds.
const keepTime = 3 * time.Second

// Each call that runs code pays for finding and copying unsaved work, so that has bounds of its own, for each project.
const (
	unsavedTime  = time.Second
	unsavedFiles = 1000
	unsavedBytes = 64 << 20
)

// longestWait is how long a client waits for a call. One that takes longer runs in the background, while the person works on.
const longestWait = 10 * time.Minute

// Sibling begins another journal of the same call, for a program in it that no broker watches.
// A journal's unchanged copies go when it is settled, so it must not be settled before that program has ended.
func (j *Journal) Sibling() *Journal { return j.session.Begin(j.call) }

// HasFilesToKeep reports whether [Journal.KeepNamed] may find any for a call.
func HasFilesToKeep(needs []policy.Need) bool {
	return policy.Has(needs, isChange) || policy.Has(needs, mayChangeAny) || policy.Has(needs, func(need policy.CommandNeed) bool { return need.Unsaved != nil })
}

// mayChangeAny reports whether a need is to run code, which does not say what it will change.
func mayChangeAny(need policy.AccessNeed) bool { return need.IsOnPath() && need.RunsCode() }

// isChange reports whether a need names a file that the call may change.
func isChange(need policy.AccessNeed) bool {
	return need.IsOnPath() && !need.Suspected && need.Capabilities.Contains(rawx.Write)
}

// KeepNamed keeps the files that a call's needs say it will change, for a call that no broker watches.
// For one that runs code, it also keeps those that git could not give back.
// If one cannot be kept, it returns a [*KeepError], and the call should not run.
func (j *Journal) KeepNamed(needs []policy.Need) error {
	changes := slices.DeleteFunc(policy.Only[policy.AccessNeed](needs), func(need policy.AccessNeed) bool { return !isChange(need) })
	for _, command := range policy.Only[policy.CommandNeed](needs) {
		for _, name := range command.Unsaved {
			changes = append(changes, policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: name}))
		}
	}
	runsCode := policy.Has(needs, mayChangeAny)
	return j.transact(func(b *batch) error {
		if j.isNamed = true; runsCode {
			j.keptAt = time.Now().UnixNano()
		}
		k := keeper{batch: b, deadline: time.Now().Add(keepTime)}
		defer k.folders.close()
		for _, need := range changes {
			if k.keepName(need.Resource.Name, mayChange); k.err != nil {
				return k.err
			}
		}
		for _, need := range changes {
			if k.keepBelow(need); k.err != nil {
				return k.err
			}
		}
		if runsCode {
			for _, project := range j.session.scope.projects {
				k.keepUnsaved(project)
			}
		}
		return k.err
	}, func() error { return nil })
}

// keeper keeps files by name.
type keeper struct {
	*batch
	folders  cursor
	deadline time.Time
	isLate   bool
	err      error
}

func (k *keeper) keepName(name string, fate fate) {
	if k.err != nil || !k.covers(name) {
		return
	}
	k.current = name
	switch e, err := k.folders.entry(name); {
	case isAbsent(err):
		// The call may make the folders on the way too.
		k.expect(name)
		k.keepName(path.Dir(name), stays)
	case err == nil:
		k.err = k.keep(e, fate)
	case !errors.Is(err, fs.ErrPermission):
		k.err = err
	}
}

func (k *keeper) keepBelow(need policy.AccessNeed) {
	err := search.Reach(need, func(folder string) bool {
		return k.err == nil && !k.isLate && k.session.scope.leadsIn(folder) && !k.excludes(folder)
	}, func(name string) {
		if k.isLate = k.isLate || time.Now().After(k.deadline); !k.isLate {
			// As with a move, a large tree is worth less than the room that a second one would take.
			k.keepName(name, moves)
		}
	})
	if root, isKnown := k.known(need.Resource.Name); (k.isLate || err != nil) && need.Tree != nil && isKnown && root != nil && root.IsFolder() {
		partial := *root
		partial.Omitted = TooMany
		k.note(need.Resource.Name, &partial)
	}
}

func (k *keeper) keepUnsaved(project string) {
	deadline := time.Now().Add(min(unsavedTime, time.Until(k.deadline)))
	files := search.Unsaved(project, func(folder string) bool { return !k.excludes(folder) }, deadline)
	room := int64(unsavedBytes)
	for _, file := range files[:min(len(files), unsavedFiles)] {
		if file.Size <= room && time.Now().Before(k.deadline) && k.isAtRest(file.Name) {
			room -= file.Size
			k.keepName(file.Name, mayChange)
		}
	}
}

// isAtRest reports whether a file can be read, and no program is writing it. The changes to a
// running server's database or log are not the call's, and a file that the call does not name must not stop it.
func (k *keeper) isAtRest(name string) bool {
	e, err := k.folders.entry(name)
	if err != nil {
		return false
	}
	file, err := e.open(&State{Mode: unix.S_IFREG})
	if err != nil {
		return false
	}
	defer file.Close()
	hasWriter, _ := findWriter(file) // Where the system cannot tell, the file is kept.
	return !hasWriter
}

// noteNewTrees notes all that is in the folders which the call has made, since its needs may name only their tops.
func (j *Journal) noteNewTrees(folders *cursor) error {
	b := &batch{Journal: j}
	for _, name := range slices.Sorted(maps.Keys(j.touched)) {
		if _, isDone := b.states[name]; j.before[name] == nil && !isDone {
			if e, err := folders.entry(name); err == nil {
				_ = b.expectTree(e, name) // What cannot be listed stays when the call is undone.
			}
		}
	}
	if err := j.append(b.lines); err != nil {
		return err
	}
	b.commit()
	return nil
}

// Suspend leaves it to another process to settle the journal, by [Resume] with the same key.
// An earlier call with that key stays unsettled: its end was not seen, and what has changed since may be the person's work.
func (j *Journal) Suspend(key string) error {
	j.session.mutex.Lock()
	defer j.session.mutex.Unlock()
	note := j.session.suspended(j.call.Session, key)
	if delete(j.session.unsettled, j); j.folder == "" {
		return ignoreAbsent(os.Remove(note))
	}
	return errors.Join(os.WriteFile(note, []byte(filepath.Base(j.folder)), 0o600), j.close())
}

func (s *Session) suspended(session, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(s.folderOf(session), "suspended-"+hex.EncodeToString(sum[:8]))
}

// Resume settles the journal of a client's session that was last suspended with a key, if there is one.
func Resume(home, session, key string) error {
	s := NewSession(home, nil)
	note := s.suspended(session, key)
	name, err := os.ReadFile(note)
	if err != nil {
		return ignoreAbsent(err)
	}
	j := s.Begin(Call{Session: session})
	return errors.Join(os.Remove(note), j.reopen(filepath.Join(s.folderOf(session), string(name))), j.Settle())
}

func (j *Journal) reopen(folder string) error {
	written, err := statPath(filepath.Join(folder, journalFile))
	if err != nil {
		return ignoreAbsent(err)
	}
	j.folder, j.size, j.isNamed = folder, written.Size, true
	b := &batch{Journal: j}
	err = readJournal(folder, func(l line) bool {
		if l.Call != nil {
			j.session.scope.projects, j.keptAt = l.Projects, l.KeptAt
		} else if l.Before != nil {
			b.note(string(l.Name), l.Before)
			b.names, j.kept = append(b.names, string(l.Name)), j.kept+l.Before.Size
		}
		return true
	})
	if err == nil {
		b.commit()
		j.session.unsettled[j] = true
	}
	return err
}

func ignoreAbsent(err error) error {
	if isAbsent(err) {
		return nil
	}
	return err
}
