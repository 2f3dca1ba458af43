package broker

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/analysis/checkout"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

const (
	// historyPatience bounds the search for a version in git's history.
	historyPatience = 30 * time.Second
	// gitChunk is the size of the pieces in which git writes a file. A write of any other size is the last.
	gitChunk = 16 << 10
)

// checkouts is what a broker remembers of git's writing of protected files.
type checkouts struct {
	// forecasts holds the answer that each git has had, by its thread and command.
	forecasts map[forecastKey]error
	// approvedCheckouts is the protected config that a person has let git replace since the call began.
	approvedCheckouts map[string]bool
	// leftAlone holds, for an edited secret file, the git that is to leave it as it is.
	leftAlone map[string]uint32
	// pending holds, by inode, each file that git has made and is about to fill.
	pending map[inode]*pendingFile
}

type forecastKey struct {
	thread  uint32
	command string
}

type pendingFile struct {
	name    string
	file    *os.File
	content []byte
}

// gitArguments returns the caller's arguments if it is git: git's own options, and the subcommand with its arguments.
func (r *request) gitArguments() (options, command []string) {
	line, err := os.ReadFile(r.procPath("cmdline"))
	if err != nil || !r.isGit() {
		return nil, nil
	}
	return git.SplitArguments(strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")[1:])
}

func (r *request) runsGit(subcommands ...string) bool {
	_, command := r.gitArguments()
	return len(command) > 0 && slices.Contains(subcommands, command[0])
}

func (r *request) isCheckingOut() bool {
	return r.runsGit(append(git.CheckingOut(), "read-tree", "checkout-index", "checkout--worker", "sparse-checkout", "worktree")...) ||
		r.runsGit("am") && r.parent().runsGit("rebase")
}

// requireWholeCheckout comes before git makes a name. If that is how it starts a command which it could not finish, it is refused.
func (r *request) requireWholeCheckout(name string) error {
	if !git.StartsChange(name) || !r.isGit() {
		return nil
	}
	// Git may have a child start its work, as `stash branch` does, or go on without a first lock, as `rebase --continue` does.
	if err := r.parent().forecastOnce(); err != nil {
		return err
	}
	return r.forecastOnce()
}

func (r *request) forecastOnce() error {
	options, command := r.gitArguments()
	key := forecastKey{r.thread, strings.Join(command, "\x00")}
	if _, isKnown := r.forecasts[key]; !isKnown && len(command) > 0 && slices.Contains(git.CheckingOut(), command[0]) {
		if len(r.forecasts) == mostFolders {
			clear(r.forecasts)
		}
		put(&r.forecasts, key, r.forecast(options, command))
	}
	return r.forecasts[key]
}

func (r *request) forecast(options, command []string) error {
	top := r.topOfCaller()
	repo, found := git.At(top)
	if !found || r.isInClone(top) || r.isPrivate(top) || r.isInScratchHome(top) {
		return nil
	}
	forecaster := checkout.Forecaster{Objects: r.objects(repo), IsTrusted: r.Provenance.IsTrusted, IsRefused: func(need policy.AccessNeed) bool {
		if need.CheckedOut {
			return r.checkoutGround(need.Resource.Name) != ""
		}
		return r.bars(rawx.Write, need.Resource.Name, policy.Edit) != ""
	}}
	edited := ""
	forecaster.Foresee = func(name, id string) {
		if r.wouldLoseEdit(repo, name, id) {
			edited = name
		}
	}
	needs := forecaster.Needs(git.Invocation{Dir: r.startingFolder(top, options), Options: options, Command: command, Getenv: r.Getenv})
	if edited != "" {
		return r.reportFinal(edited, "git "+text.Printable(command[0])+" would replace this secret file, which holds what no commit does, so a person must run it")
	} else if len(needs) == 0 {
		return nil
	}
	if note, isPermitted := r.Session.Refuse(needs...); !isPermitted {
		r.notes = append(r.notes, "git "+text.Printable(command[0])+" was stopped before it changed anything.\n"+note)
		return unix.EACCES
	}
	for _, need := range needs {
		if name := need.Resource.Name; need.CheckedOut {
			put(&r.approvedCheckouts, name, true)
		} else {
			put(&r.permitted, name, r.permitted[name]|rawx.Write)
		}
	}
	return nil
}

// requireWholeRemoval comes before a name is removed. `git worktree remove` would take a work tree's files up to the
// first that is protected, and then its record.
func (r *request) requireWholeRemoval(name string) error {
	if len(r.WorkTrees) < 2 || !r.isGit() {
		return nil
	}
	_, command := r.gitArguments()
	if len(command) < 2 || command[0] != "worktree" || command[1] != "remove" {
		return nil
	}
	key := forecastKey{r.thread, strings.Join(command, "\x00")}
	repo, found := git.Find(path.Dir(name))
	isLinked := found && repo.GitDir != repo.CommonDir && slices.Contains(r.WorkTrees, repo.Top) && !fspath.Within(repo.CommonDir, name)
	if isLinked && r.bars(rawx.Write, repo.Top+"/.git", policy.Remove) != "" {
		put(&r.forecasts, key, r.reportFinal(repo.Top, "a work tree can be removed only by a call that spells out `git worktree remove` and its path"))
	}
	return r.forecasts[key]
}

// startingFolder returns where git's pathspecs start from. It has left that folder by now, but a shell passes its name on.
func (r *request) startingFolder(top string, options []string) string {
	environment, _ := os.ReadFile(r.procPath("environ"))
	_, rest, _ := strings.Cut("\x00"+string(environment), "\x00PWD=")
	dir, _, _ := strings.Cut(rest, "\x00")
	for i := 1; i < len(options); i++ {
		if options[i-1] == "-C" && path.IsAbs(options[i]) {
			dir = options[i]
		} else if options[i-1] == "-C" {
			dir += "/" + options[i]
		}
	}
	if found, err := new(fspath.Resolver).Resolve("/", dir); err == nil && fspath.Within(top, found.Name) {
		return found.Name
	}
	return top
}

func (b *Broker) objects(repo git.Repo) git.Objects { return git.Objects{Program: b.Git(), Repo: repo} }

// checkoutGround returns the ground on which git may not give a file a version that people committed, or "".
func (r *request) checkoutGround(name string) policy.Ground {
	if r.isInClone(name) {
		return r.bars(rawx.Write, name, policy.Clone)
	}
	if r.approvedCheckouts[name] {
		return ""
	}
	return r.bars(rawx.Write, name, policy.CheckOut)
}

// mayCheckOut reports whether the caller may remove or make a protected file, as part of a checkout.
func (r *request) mayCheckOut(name string) bool {
	return r.checkoutGround(name) == "" && (r.isInClone(name) && r.isGit() || r.isCheckingOut())
}

// mayCheckOutFolder needs no yes of its own, since the files in it do.
func (r *request) mayCheckOutFolder(name string) bool {
	return r.mayCheckOut(name) || r.checkoutGround(name) == policy.ConfirmRule && r.isCheckingOut()
}

// isTrusted reports whether content for a file is not the agent's own work. Git may have changed its line endings.
func (r *request) isTrusted(name string, content []byte) bool {
	if r.isInClone(name) {
		return true
	}
	repo, found := git.Find(path.Dir(name))
	ctx, cancel := context.WithTimeout(context.Background(), historyPatience)
	defer cancel()
	isTrusted := func(content []byte) bool {
		return r.Provenance.IsTrusted(ctx, r.objects(repo), git.Version{Path: strings.TrimPrefix(name, repo.Top+"/"), ID: repo.BlobID(content)})
	}
	plain := bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return found && (isTrusted(content) || len(plain) < len(content) && isTrusted(plain))
}

// openCheckedOut makes a protected file empty, and gives git a descriptor through which it can only propose the content.
func (r *request) openCheckedOut(name string, flags int, mode uint32) (int, error) {
	entry, err := r.entry(name)
	if err != nil {
		return 0, err
	}
	writable, err := r.create(entry, unix.O_WRONLY, mode)
	if err != nil {
		return 0, err
	}
	pending := &pendingFile{name: name, file: os.NewFile(uintptr(writable), name)}
	var info unix.Stat_t
	if err := unix.Fstat(writable, &info); err != nil {
		return 0, errors.Join(err, pending.file.Close())
	}
	put(&r.pending, inodeOf(&info), pending)
	// A descriptor for neither reading nor writing, on which git can still learn the file's status.
	inert, err := reopen(writable, unix.O_ACCMODE)
	if err != nil {
		return 0, err
	}
	return r.listener.give(r.id, inert, r.freeWatchedNumber(), flags)
}

// writeCheckedOut gathers git's writes, and fills the file once they add up to a trusted version.
func (r *request) writeCheckedOut(file inode) (int, error) {
	pending := r.pending[file]
	piece, err := r.bytes(r.arguments[1], r.arguments[2], largestCopy-uint64(len(pending.content)))
	if err != nil {
		return 0, err
	}
	pending.content = append(pending.content, piece...)
	isTrusted := r.isTrusted(pending.name, pending.content)
	if !isTrusted && len(piece) == gitChunk {
		return len(piece), nil
	}
	delete(r.pending, file)
	defer pending.file.Close()
	n, err := r.node(pending.name)
	if err != nil || inodeOf(&n.info) != file {
		return 0, unix.ESTALE
	}
	need := policy.Access(rawx.Write, r.file(pending.name))
	if need.Note = "git would give it content that no person has committed or approved"; isTrusted || r.report(need) == nil {
		return len(piece), r.commit(undo.Change{Kind: undo.Write, Entry: n.Entry}, func() error {
			_, err := pending.file.Write(pending.content)
			return err
		})
	}
	err = r.commit(undo.Change{Kind: undo.Remove, Entry: n.Entry}, func() error { return unix.Unlinkat(n.Folder, path.Base(n.Name), 0) })
	r.restoreRemoved(pending.name)
	return 0, errors.Join(unix.EACCES, err)
}

// closePending lets go of the files that git has left empty.
func (c *checkouts) closePending() {
	for _, pending := range c.pending {
		pending.file.Close()
	}
	c.pending = nil
}
