package jail

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"example.com/remit/internal/enforce/sandbox/plan"
)

// prepareHome makes a scratch home, with a place for each mount in it. They stay, since
// to remove one would take the mount away from other sessions.
func prepareHome(p *plan.Plan, home plan.Mount) error {
	if err := os.MkdirAll(home.Text, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(home.Text)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, mount := range p.Mounts {
		if mount.Path == "/" || p.Enclosing(path.Dir(mount.Path)) != home {
			continue
		}
		kind := fs.ModeDir
		if mount.Kind == plan.Link {
			kind = fs.ModeSymlink
		} else if info, err := os.Lstat(mount.Path); err == nil && !info.IsDir() {
			kind = 0
		}
		if err := makePlace(root, mount.Path[len(home.Path)+1:], kind, mount.Text); err != nil {
			return err
		}
	}
	return nil
}

// makePlace replaces whatever else a program has left under the name, or on the way to it.
func makePlace(root *os.Root, name string, kind fs.FileMode, linkText string) error {
	if folder := path.Dir(name); folder != "." {
		if err := makePlace(root, folder, fs.ModeDir, ""); err != nil {
			return err
		}
	}
	info, err := root.Lstat(name)
	if err == nil {
		if present, _ := root.Readlink(name); info.Mode().Type() == kind && (kind != fs.ModeSymlink || present == linkText) {
			return reopenFolder(root, name, info)
		}
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	switch kind {
	case fs.ModeDir:
		err = root.Mkdir(name, 0o755)
	case fs.ModeSymlink:
		err = root.Symlink(linkText, name)
	default:
		// A call that is not granted the file finds it closed, and not empty.
		err = root.WriteFile(name, nil, 0)
	}
	if errors.Is(err, fs.ErrExist) {
		// Another session has just made it.
		return nil
	}
	return err
}

// reopenFolder keeps a program's chmod from shutting later calls out of their grants.
func reopenFolder(root *os.Root, name string, info fs.FileInfo) error {
	if !info.IsDir() || info.Mode()&0o700 == 0o700 {
		return nil
	}
	return root.Chmod(name, info.Mode()|0o700)
}
