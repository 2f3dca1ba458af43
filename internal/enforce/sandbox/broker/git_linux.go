package broker

import (
	"bytes"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// foreignLock says why the lock of git's config is guarded: its content is about to become the config.
const foreignLock = "only the program that made a lock on git's config may change it"

// repositories is what a broker remembers of git's work, in the course of which protected names must be made and replaced.
type repositories struct {
	// locks holds a descriptor of each lock on a config that the call has made. An inode that is held cannot be used again.
	locks map[string]*os.File
	// clones are the work trees that were empty when the call made their .git.
	clones []string
	// hooksFolder is one that a person has let the call install hooks in.
	hooksFolder string
}

// gitPart returns what a file is to git, if it is protected as one of git's and for no other reason.
func (r *request) gitPart(name string) git.Part {
	part := git.PartOf(name)
	if part == git.OtherPart || r.bars(rawx.Write, name, policy.Edit) == "" || r.bars(rawx.Read|rawx.Write, name, policy.KeepRepository) != "" {
		return git.OtherPart
	}
	return part
}

func (r *request) isConfig(name string) bool { return r.gitPart(name) == git.ConfigPart }

func (r *request) isPointer(name string) bool { return r.gitPart(name) == git.PointerPart }

func (r *request) isSampleHook(name string) bool { return r.gitPart(name) == git.SamplePart }

func (r *request) isGitFolder(name string) bool {
	return (path.Base(name) == ".git" || path.Base(name) == "hooks") && r.bars(rawx.Write, name, policy.KeepRepository) == ""
}

func (r *request) isLock(name string) bool {
	// A file system may ignore case.
	stem := len(name) - len(git.LockSuffix)
	if stem < 0 || !strings.EqualFold(name[stem:], git.LockSuffix) {
		return false
	}
	return r.isConfig(path.Join(path.Dir(name), strings.ToLower(path.Base(name[:stem]))))
}

func (r *request) ownsLock(name string) bool {
	held, heldErr := r.locks[name].Stat()
	present, err := os.Lstat(name)
	return heldErr == nil && err == nil && os.SameFile(held, present)
}

func (r *repositories) dropLock(name string) {
	if held, is := r.locks[name]; is {
		held.Close()
		delete(r.locks, name)
	}
}

func (r *request) openLock(t target, flags int, mode uint32) (int, error) {
	if !isExclusive(flags) {
		return 0, r.reportFinal(t.name, foreignLock)
	}
	entry, err := r.entry(t.name)
	if err != nil {
		return 0, err
	}
	file, err := r.create(entry, flags, mode)
	if err != nil {
		return 0, err
	}
	if held, err := os.OpenFile(ownPath(file), unix.O_PATH, 0); err == nil {
		r.dropLock(t.name)
		put(&r.locks, t.name, held)
	}
	return r.giveOpened(flags)(file, nil)
}

// renameLock replaces a config, if what changes in it is harmless.
func (r *request) renameLock(from, to target, flags int) error {
	if from.name != to.name+git.LockSuffix || flags != 0 || !r.ownsLock(from.name) {
		return r.reportFinal(to.name, foreignLock)
	}
	return r.renameByCopy(from, to, func(content []byte) ([]byte, error) {
		before, err := os.ReadFile(to.name)
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return nil, err
		}
		isProjects := slices.ContainsFunc(r.WorkTrees, func(top string) bool {
			repo, found := git.At(top)
			return found && to.exists() && (path.Dir(to.name) == repo.CommonDir || path.Dir(to.name) == repo.GitDir)
		})
		change := git.ConfigChange{File: to.name, Before: string(before), After: string(content), IsProjects: isProjects, Remotes: r.Remotes}
		risks, err := change.Risks()
		if err != nil {
			return nil, r.reportFinal(to.name, err.Error()+", so a person must change it")
		}
		return content, r.requireSettings(to.name, risks)
	})
}

// writePointer makes a file that names another of git's folders, if the call could not have prepared that folder.
func (r *request) writePointer(name string, content []byte) error {
	if before, err := os.ReadFile(name); err == nil && bytes.Equal(before, content) {
		return nil
	} else if !errors.Is(err, unix.ENOENT) && r.bars(rawx.Write, name, policy.Remove) != "" {
		return r.reportFinal(name, "it says where the project's repository is, so a person must change it")
	}
	named, isValid := git.PointerTarget(name, string(content))
	found, err := new(fspath.Resolver).Resolve("/", named)
	if !isValid || err != nil || !r.mayPointTo(name, found.Name) {
		return r.reportFinal(name, "it would lead git to a config or hooks that a program can write")
	}
	entry, err := r.entry(name)
	if err != nil {
		return err
	}
	r.noticeRepository(name)
	if err := r.adoptUmask(); err != nil {
		return err
	}
	return r.replace(entry, content, 0o666, nil)
}

func (r *request) mayPointTo(pointer, name string) bool {
	switch folder := path.Dir(pointer); path.Base(pointer) {
	case "commondir":
		return path.Base(path.Dir(folder)) == "worktrees" && name == path.Dir(path.Dir(folder))
	case "gitdir":
		// The record makes a folder part of the project, with all of the project's grants.
		return path.Base(name) == ".git" && r.bars(rawx.Read|rawx.Write, path.Join(path.Dir(name), policy.AnyName), policy.Edit) == ""
	default:
		return !slices.ContainsFunc([]string{"config", "commondir", "hooks/" + policy.AnyName}, func(part string) bool {
			return r.Files.Bars(rawx.Write, r.file(name+"/"+part), policy.Edit) != policy.SelfProtection
		})
	}
}

// noticeRepository notes a work tree that is empty as its .git is made.
func (r *request) noticeRepository(name string) {
	if top := path.Dir(name); path.Base(name) == ".git" && !slices.Contains(r.WorkTrees, top) && r.isGit() && r.isEmpty(top) {
		r.clones = append(r.clones, top)
	}
}

func (r *request) isInClone(name string) bool {
	return slices.ContainsFunc(r.clones, func(top string) bool { return fspath.Within(top, name) })
}

// isOwnWork reports whether a protected name is one that the call's git has made, and may thus adjust or take back.
func (r *request) isOwnWork(name string) bool {
	return r.isInClone(name) && (r.bars(rawx.Write, name, policy.Clone) == "" || r.bars(rawx.Write, name, policy.KeepRepository) == "") && r.isGit()
}
