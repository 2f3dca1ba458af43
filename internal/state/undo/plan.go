package undo

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/git"
)

// Options say how much of what some calls changed is to be undone.
type Options struct {
	// Paths, if any, are the absolute names of the only files and folders to put back.
	Paths []string
	// Force puts back even what someone else has changed since.
	Force bool
}

// IsAmong reports whether a name is one of the paths, or lies below one. No paths stand for all.
func IsAmong(name string, paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(chosen string) bool { return chosen == "/" || within(name, chosen) })
}

// Reasons for leaving a file alone that Force overrides.
const (
	ChangedSince      = "it has been changed since"
	EndUnseen         = "Remit did not see the call end, so the change may be someone else's"
	RepositoryChanged = "the repository has been changed since"
)

// Action is the putting back of one name.
type Action struct {
	Name string
	// Now is to become Wanted.
	Now, Wanted State
	// Obstacle, if set, is why the name is left alone.
	Obstacle string

	// movedTo is the name under which the wanted file lies now, if it is to be moved back.
	movedTo string
	// isHidden is set if Now is not known, until the folders above have been opened.
	isHidden bool
}

// Plan is an undo that has not been carried out.
type Plan struct {
	// Actions are sorted by name.
	Actions []Action

	projects []string
	// again plans anew, when some folders have been opened whose earlier states are given.
	again func(opened map[string]State) (*Plan, error)
}

// Plan works out how to put back what some of the history's calls changed.
func (h History) Plan(calls History, options Options) (*Plan, error) {
	interrupted, err := h.interrupted(calls)
	if err != nil {
		return nil, err
	}
	return plan(calls, options, interrupted, nil)
}

func plan(calls History, options Options, interrupted, opened map[string]State) (*Plan, error) {
	files, err := calls.files()
	if err != nil {
		return nil, err
	}
	look := observer{}
	defer look.close()
	p := &Plan{again: func(opened map[string]State) (*Plan, error) { return plan(calls, options, interrupted, opened) }}
	for _, f := range files {
		if !IsAmong(f.Name, options.Paths) || f.Before.kind() == unix.S_IFSOCK {
			continue
		}
		now, err := look.now(f.Name)
		if closed, isOpened := opened[f.Name]; isOpened {
			now = closed
		}
		a := Action{Name: f.Name, Now: now, Wanted: f.Before}
		_, wasInterrupted := interrupted[f.Name]
		last := f.steps[len(f.steps)-1]
		switch {
		case errors.Is(err, unix.EACCES):
			a.isHidden = true
		case err != nil:
			a.Obstacle = err.Error()
		case !options.Force && last.earlier != nil && last.before.Omitted == "" && last.left(f.Name, now) && !f.isAsLeft(now):
			// A job that ran on has overwritten someone else's later work, which is what they would want back.
			a.Wanted = last.before
		case f.Before.Omitted != TooMany && same(f.Name, f.Before, now):
			continue
		case f.Before.Omitted != TooMany && isUnchanged(f.Name, f.Before, f.After) && !f.isAsLeft(now):
			continue // The calls left it as they found it, so its change is all someone else's.
		case f.Lost() != "" && (!now.IsFolder() || f.Before.Omitted != Excluded):
			a.Obstacle = string(f.Lost())
		case f.Before.Omitted == notAtStake && !now.IsFile():
			a.Obstacle = "it has been removed since"
		case options.Force || f.isAsLeft(now) || wasInterrupted && f.isHalfUndone(now):
		case last.isSettled:
			a.Obstacle = ChangedSince
		default:
			a.Obstacle = EndUnseen
		}
		p.Actions = append(p.Actions, a)
	}
	p.findMoves()
	p.spareRepositories(files, options)
	p.closeFolders(files, interrupted, &look)
	for _, call := range calls {
		p.projects = append(p.projects, call.Projects...)
	}
	p.projects = slices.Compact(slices.Sorted(slices.Values(p.projects)))
	return p, nil
}

// interrupted returns the names that an undo was working on when it was killed, since the calls and in their project,
// each with the state in which that undo found it.
func (h History) interrupted(calls History) (map[string]State, error) {
	found := map[string]State{}
	for _, call := range h.Where(func(r Recorded) bool {
		return r.Undoes != "" && len(calls) > 0 && r.Project == calls[0].Project && r.Time.After(calls[0].Time)
	}) {
		steps, err := call.steps()
		if err != nil {
			return nil, err
		}
		for name, s := range steps {
			if _, isKnown := found[name]; s.isSettled {
				delete(found, name)
			} else if !isKnown {
				found[name] = s.before
			}
		}
	}
	return found, nil
}

// closeFolders gives their modes back to the folders that an interrupted undo had only opened to work in.
func (p *Plan) closeFolders(files []File, interrupted map[string]State, look *observer) {
	for name, was := range interrupted {
		if !was.IsFolder() || was.Mode&ownerRights == ownerRights {
			continue
		}
		isTouched := slices.ContainsFunc(files, func(f File) bool { return f.Name == name })
		if now, _ := look.now(name); !isTouched && now.Mode == was.Mode|ownerRights {
			p.Actions = append(p.Actions, Action{Name: name, Now: now, Wanted: was})
		}
	}
	slices.SortFunc(p.Actions, func(a, b Action) int { return strings.Compare(a.Name, b.Name) })
}

// isHalfUndone reports whether a state is one that lies between two system calls of an undo.
func (f File) isHalfUndone(now State) bool {
	return !now.Exists() || now.IsFolder() || sameContent(f.Name, f.Before, now) || isRewritten(f.Before, now)
}

// isRewritten reports whether a file must be put back in place, so that its other names are put back too.
func isRewritten(wanted, now State) bool {
	return wanted.IsFile() && now.IsFile() && wanted.inode() == now.inode() && wanted.Links > 1 && now.Links > 1
}

// findMoves has what was moved, and is too large to copy or was not kept, moved back.
func (p *Plan) findMoves() {
	created := map[inode]*Action{}
	for i, a := range p.Actions {
		if !a.Wanted.Exists() && a.Now.Exists() {
			created[a.Now.inode()] = &p.Actions[i]
		}
	}
	for i, a := range p.Actions {
		moved := created[a.Wanted.inode()]
		isKept := a.Wanted.Omitted == "" && a.Wanted.Size <= maxCopy
		// The number of a removed file's inode is soon given to a new one.
		if moved == nil || isKept || a.isHidden || a.Now.Exists() || moved.Now.Mode != a.Wanted.Mode || moved.Now.Modified != a.Wanted.Modified {
			continue
		}
		p.Actions[i].movedTo, p.Actions[i].Obstacle, moved.Obstacle = moved.Name, "", ""
	}
}

// spareRepositories keeps each repository whole. Git's files only make sense together, and later work may rest on the calls' objects.
func (p *Plan) spareRepositories(files []File, options Options) {
	type repository struct {
		began                 int64
		isNew, isPartlyUndone bool
	}
	repositories, touched := map[string]*repository{}, map[string]bool{}
	for _, f := range files {
		if gitDir, rest, isMetadata := git.SplitMetadata(f.Name); isMetadata {
			if repositories[gitDir] == nil {
				repositories[gitDir] = &repository{began: f.steps[0].began}
			}
			r := repositories[gitDir]
			r.began, r.isNew, touched[f.Name] = min(r.began, f.steps[0].began), r.isNew || rest == "" && !f.Before.Exists(), true
		}
	}
	for _, a := range p.Actions {
		if gitDir, _, isMetadata := git.SplitMetadata(a.Name); isMetadata && a.Obstacle != "" {
			repositories[gitDir].isPartlyUndone = true
		}
	}
	for gitDir, r := range repositories {
		isUsed := isUsedSince(gitDir, r.began, touched)
		isWhole := IsAmong(gitDir, options.Paths)
		isStuck := !options.Force && (r.isPartlyUndone || r.isNew && isUsed)
		for i, a := range p.Actions {
			isHarmless := git.IsObject(a.Name) || a.Wanted.IsFolder() && !a.Now.Exists()
			if isStuck && !isHarmless && a.Obstacle == "" && within(a.Name, gitDir) {
				p.Actions[i].Obstacle = RepositoryChanged
			}
		}
		if isUsed || r.isPartlyUndone || !isWhole {
			p.Actions = slices.DeleteFunc(p.Actions, func(a Action) bool {
				return within(a.Name, gitDir) && git.IsObject(a.Name) && !a.Wanted.Exists()
			})
		}
	}
}

// isUsedSince reports whether a file of a repository, other than its objects and those named, has changed since a time.
func isUsedSince(gitDir string, since int64, except map[string]bool) (isUsed bool) {
	err := filepath.WalkDir(gitDir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case isAbsent(err):
		case err != nil:
			return err
		case entry.IsDir() && git.IsObject(name):
			return fs.SkipDir
		case !entry.IsDir() && !except[name] && !git.IsObject(name) && entry.Name() != temporaryName:
			state, err := statPath(name)
			isUsed = isUsed || err != nil || state.Changed > since
		}
		return nil
	})
	return isUsed || err != nil
}
