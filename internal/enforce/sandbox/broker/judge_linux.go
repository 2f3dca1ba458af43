package broker

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	// mostLogged and mostTold keep a loop of refused writes from flooding the log and the model's context.
	mostLogged = 200
	mostTold   = 5
	// mostFolders bounds what is remembered of folders.
	mostFolders = 4096
	// linksLifetime is how long the list of guarded files with several names is trusted.
	linksLifetime = time.Second
)

// judge is what a broker remembers in order to judge names.
type judge struct {
	// foldsCase tells for a folder whether it ignores the case of the names in it.
	foldsCase map[string]bool
	// reported holds the names whose refusal has been logged, and permitted those that a person has opened since the call began.
	reported  map[string]bool
	permitted map[string]rawx.Capabilities
	// guardedLinks holds the name of each guarded file that has several.
	guardedLinks map[inode]string
	linksFoundAt time.Time
}

type inode struct{ device, number uint64 }

func inodeOf(info *unix.Stat_t) inode { return inode{info.Dev, info.Ino} }

func put[Key comparable, Value any](table *map[Key]Value, key Key, value Value) {
	if *table == nil {
		*table = map[Key]Value{}
	}
	(*table)[key] = value
}

// file returns a name as the policy is to hear of it.
func (j *judge) file(name string) rawx.Resource {
	folder := path.Dir(name)
	folds, isKnown := j.foldsCase[folder]
	if !isKnown {
		if len(j.foldsCase) == mostFolders {
			clear(j.foldsCase)
		}
		entry, err := new(fspath.Resolver).ResolveEntry(folder, policy.AnyName)
		folds = err != nil || entry.FoldCase
		put(&j.foldsCase, folder, folds)
	}
	return rawx.Resource{Kind: rawx.Path, Name: name, FoldCase: folds}
}

// bars returns the ground on which the call may not have capabilities on a name, or "".
func (b *Broker) bars(capabilities rawx.Capabilities, name string, act policy.Act) policy.Ground {
	if act != policy.EditUnapproved && (b.permitted[name].Contains(capabilities) || b.isDraft(name)) {
		return ""
	}
	if b.isInScratchHome(name) {
		return ""
	}
	ground := b.Files.Bars(capabilities, b.file(name), act)
	if ground == policy.ConfirmRule && act != policy.EditUnapproved && b.hooksFolder != "" && fspath.Within(b.hooksFolder, name) {
		return ""
	}
	return ground
}

// refuse returns the error for a change that the policy bars, or nil if a person has permitted it after all.
func (r *request) refuse(t target, capabilities rawx.Capabilities) error {
	// A change that would fail anyway is no news. Python tries to leave compiled code beside each library that it loads.
	if err := r.failsAnyway(t); err != nil {
		return err
	} else if strings.Contains(t.name+"/", "/__pycache__/") {
		return unix.EACCES
	}
	need := policy.Access(capabilities, r.file(t.name))
	need.Creates = errors.Is(t.missing, unix.ENOENT)
	err := r.report(need)
	if err != nil && need.Creates {
		r.restoreRemoved(t.name)
	}
	return err
}

func (r *request) failsAnyway(t target) error {
	folder := path.Dir(t.name)
	if r.Plan.Enclosing(folder).Kind != plan.Bind {
		return nil
	}
	err := mayAccess(folder, unix.W_OK)
	if err != nil && t.exists() {
		err = mayAccess(t.name, unix.W_OK)
	}
	return err
}

// report logs needs that the policy does not meet, and tells the model. It returns nil if a person has permitted them after all.
func (r *request) report(needs ...policy.AccessNeed) error {
	name, isPermitted := needs[0].Resource.Name, false
	r.note(name, func() (note string) {
		note, isPermitted = r.Session.Refuse(needs...)
		return note
	})
	if !isPermitted {
		return unix.EACCES
	}
	delete(r.reported, name)
	for _, need := range needs {
		put(&r.permitted, need.Resource.Name, r.permitted[need.Resource.Name]|need.Capabilities)
	}
	return nil
}

// reportFinal is report for a change that no one can permit.
func (r *request) reportFinal(name, reason string) error {
	r.note(name, func() string { return r.Session.Fail(name, refusal(reason)) })
	return unix.EACCES
}

type refusal string

func (r refusal) Error() string { return string(r) }

// note logs a name's first refusal, and queues what log returns for the model.
func (r *request) note(name string, log func() string) {
	if r.reported[name] || len(r.reported) == mostLogged {
		return
	}
	put(&r.reported, name, true)
	if note := log(); note != "" && len(r.reported) <= mostTold {
		r.notes = append(r.notes, note)
	} else if note != "" && len(r.reported) == mostTold+1 {
		r.notes = append(r.notes, "more was refused: `remit audit list --verdict deny` lists them")
	}
}

// require returns nil if the call may have capabilities on a target.
func (r *request) require(t target, capabilities rawx.Capabilities) error {
	if r.bars(capabilities, t.name, policy.Edit) == "" {
		return nil
	}
	return r.refuse(t, capabilities)
}

// requireOtherNames refuses a change to a file that a hard link also shows under a guarded name.
func (r *request) requireOtherNames(n node) error {
	if n.info.Nlink < 2 || n.kind() != unix.S_IFREG {
		return nil
	}
	if time.Since(r.linksFoundAt) > linksLifetime {
		r.findGuardedLinks()
	}
	other, isGuarded := r.guardedLinks[inodeOf(&n.info)]
	if !isGuarded || other == n.Name || r.bars(rawx.Write, other, policy.Edit) == "" {
		return nil
	}
	file := r.file(other)
	file.Aliases = []string{n.Name}
	return r.report(policy.Access(rawx.Write, file))
}

func (b *Broker) findGuardedLinks() {
	b.guardedLinks = nil
	for _, root := range b.Guarded() {
		_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // What cannot be listed is passed over.
			if err != nil || !entry.Type().IsRegular() {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				if stat := info.Sys().(*syscall.Stat_t); stat.Nlink > 1 {
					put(&b.guardedLinks, inode{stat.Dev, stat.Ino}, name)
				}
			}
			return nil
		})
	}
	b.linksFoundAt = time.Now()
}
