package broker

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// linkDepth is how far below a new link's target protected names are sought: far enough for .claude/settings.json.
const linkDepth = 2

// requireMove judges a rename by both of its ends, and that of a folder by every name in it too.
func (r *request) requireMove(from, to target) error {
	if err := r.requireMoved(from, to, false); err != nil {
		return err
	}
	switch n, err := r.node(from.name); {
	case err != nil:
		return err
	case n.kind() == unix.S_IFLNK:
		return r.requireMovedLink(n, to.name)
	case n.kind() == unix.S_IFDIR:
		return r.requireContentsMove(from.name, to.name)
	default:
		return nil
	}
}

// requireMoved judges one name of a move. Protected config may move along with the folder that it governs.
func (r *request) requireMoved(from, to target, isCarried bool) error {
	if isCarried && r.bars(rawx.Write, from.name, policy.Edit) == policy.SelfProtection &&
		r.bars(rawx.Read|rawx.Write, from.name, policy.Remove) == "" && r.bars(rawx.Write, to.name, policy.Remove) == "" {
		return nil
	}
	isEmptyName := func(t target) bool {
		return isCarried && from.kind() == unix.S_IFDIR && r.bars(rawx.Write, t.name, policy.Edit) == policy.ConfirmRule
	}
	// A file that may only be written must not become readable by moving.
	leaving := rawx.Write
	if r.bars(rawx.Read|rawx.Write, from.name, policy.Edit) != "" && !isEmptyName(from) {
		if r.bars(rawx.Read, to.name, policy.Edit) == "" {
			leaving |= rawx.Read
		}
		// A linked worktree's files move with it.
		if isCarried && r.checkoutGround(from.name) == "" && r.runsGit("worktree") {
			leaving = rawx.Read
		}
		if !isCarried && r.bars(leaving, from.name, policy.Edit) == policy.ConfirmRule && r.bars(rawx.Write, to.name, policy.Edit) == policy.ConfirmRule {
			// A one-time approval of just one end would be spent on a call that the other end stops.
			return r.report(policy.Access(leaving, r.file(from.name)), policy.Access(rawx.Write, r.file(to.name)))
		}
		if err := r.require(from, leaving); err != nil {
			return err
		}
	}
	if r.bars(rawx.Write, to.name, policy.Edit) == "" || isEmptyName(to) {
		return nil
	}
	if isCarried {
		// Its folder does not exist yet, which is no reason to keep quiet.
		return r.report(policy.Access(rawx.Write, r.file(to.name)))
	}
	return r.refuse(to, rawx.Write)
}

func (r *request) requireContentsMove(from, to string) error {
	entries, err := r.list(from)
	if errors.Is(err, unix.EACCES) {
		return r.reportFinal(from, "it cannot be listed, so Remit cannot tell what would move with it: make it readable, or have a person move it")
	}
	for i := 0; err == nil && i < len(entries); i++ {
		old, moved := target{name: from + "/" + entries[i].Name()}, target{name: to + "/" + entries[i].Name()}
		if entries[i].IsDir() {
			old.seen.Mode = unix.S_IFDIR
		}
		switch err = r.requireMoved(old, moved, true); {
		case err != nil:
		case r.isLock(moved.name):
			err = r.reportFinal(moved.name, foreignLock)
		case entries[i].IsDir():
			err = r.requireContentsMove(old.name, moved.name)
		case entries[i].Type() == fs.ModeSymlink:
			var n node
			if n, err = r.node(old.name); err == nil {
				err = r.requireMovedLink(n, moved.name)
				r.closeLast(2)
			}
		}
	}
	return err
}

// closeLast closes descriptors before the request ends, where there could be too many.
func (r *request) closeLast(count int) {
	closeFiles(r.opened[len(r.opened)-count:])
	r.opened = r.opened[:len(r.opened)-count]
}

func (r *request) list(folder string) ([]fs.DirEntry, error) {
	file, err := unix.Openat2(here, r.realName(folder), &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, err
	}
	opened := os.NewFile(uintptr(file), folder)
	defer opened.Close()
	return opened.ReadDir(-1)
}

func (r *request) requireMovedLink(link node, to string) error {
	text, err := r.readLink(link.file, "")
	if err != nil {
		return err
	}
	return r.requireLinked(to, text)
}

// requireLinked judges a symbolic link by the names that it would bring about: a link called .github makes
// whatever it leads to the project's workflows.
func (r *request) requireLinked(name, text string) error {
	requireExposed := func(exposed string) error {
		if r.bars(rawx.Write, exposed, policy.Edit) == "" || r.mayCheckOut(exposed) && r.isTrusted(name, []byte(text)) {
			return nil
		}
		return r.report(policy.Access(rawx.Write, r.file(exposed)))
	}
	for _, below := range r.Files.ProtectedBelow(name) {
		if r.isGuardedAlike(name, text, below) {
			continue
		}
		if err := requireExposed(below); err != nil {
			return err
		}
	}
	linked := text
	if !path.IsAbs(text) {
		linked = path.Dir(name) + "/" + text
	}
	// Where no protected config counts, as among installed packages, links are many and need no search.
	if r.bars(rawx.Write, name+"/.git", policy.Edit) == "" {
		return nil
	}
	if t, err := r.resolve(here, linked, following); err == nil && t.exists() && t.kind() == unix.S_IFDIR && !r.isPrivate(t.name) {
		return r.requireShown(t.name, name, linkDepth, requireExposed)
	}
	return nil
}

// isGuardedAlike reports whether a link in git's folder leads to a neighbour in which the same name is protected.
// Git makes such a link in each submodule, and gives up on links if it cannot.
func (r *request) isGuardedAlike(link, text, below string) bool {
	isNeighbour := !strings.Contains(text, "/") && text != "." && text != ".."
	return isNeighbour && strings.Contains(link, "/.git/modules/") &&
		r.bars(rawx.Write, path.Join(path.Dir(link), text, below[len(link):]), policy.Edit) == policy.SelfProtection
}

// requireShown refuses to show, under a protected name, a file that the call can write under its own.
func (r *request) requireShown(folder, shownAs string, depth int, requireExposed func(name string) error) error {
	entries, _ := r.list(folder) // What cannot be listed now can also be filled later.
	for _, entry := range entries {
		name, shown := folder+"/"+entry.Name(), shownAs+"/"+entry.Name()
		if r.bars(rawx.Write, name, policy.Edit) != "" {
			continue
		}
		if r.bars(rawx.Write, shown, policy.Edit) == policy.SelfProtection {
			return requireExposed(shown)
		}
		if entry.IsDir() && depth > 1 {
			if err := r.requireShown(name, shown, depth-1, requireExposed); err != nil {
				return err
			}
		}
	}
	return nil
}
