package git

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// Discover returns the repository that git uses when it starts in the resolved folder dir, or the zero Repo.
// Unlike [Find], it obeys GIT_DIR, finds a bare repository, and passes over a .git that lacks a part.
func Discover(dir string, getenv Getenv) (repo Repo, err error) {
	if named := getenv("GIT_DIR"); named != "" {
		repo, err = open(dir, named)
	} else {
		repo, err = search(dir)
	}
	if common := getenv("GIT_COMMON_DIR"); common != "" && err == nil {
		repo.CommonDir, err = resolve(dir, common)
	}
	return repo, err
}

func search(dir string) (Repo, error) {
	for ; ; dir = path.Dir(dir) {
		if mayExist(dir + "/.git") {
			if repo, err := open(dir, ".git"); err != nil || repo.isComplete() {
				return repo, err
			}
		}
		if _, err := os.Lstat(dir + "/HEAD"); err == nil {
			if repo, err := open(dir, "."); err != nil || repo.isComplete() {
				return Repo{GitDir: repo.GitDir, CommonDir: repo.CommonDir}, err
			}
		}
		if dir == path.Dir(dir) {
			return Repo{}, nil
		}
	}
}

// open follows name, from the folder top, to a repository's folder or to a file that names one.
func open(top, name string) (repo Repo, err error) {
	if !path.IsAbs(name) {
		name = top + "/" + name
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		line, err := readPath(name)
		target, isLink := strings.CutPrefix(line, "gitdir: ")
		if !isLink {
			return Repo{}, cmp.Or(err, fmt.Errorf("%s names no repository", name))
		}
		dir, _ := path.Split(name)
		if name, err = resolve(dir, target); err != nil {
			return Repo{}, err
		}
	}
	if repo.GitDir, err = realPath(name); err != nil {
		return Repo{}, err
	}
	common, err := readPath(repo.GitDir + "/commondir")
	if err != nil && !isMissing(err) {
		return Repo{}, err
	}
	repo.Top = top
	repo.CommonDir, err = resolve(repo.GitDir, cmp.Or(common, "."))
	return repo, err
}

// readPath reads a file that holds a path, in which only the final line breaks do not count.
func readPath(file string) (string, error) {
	data, err := readRegular(file)
	return strings.TrimRight(string(data), "\r\n"), err
}

func resolve(dir, name string) (string, error) {
	if !path.IsAbs(name) {
		name = dir + "/" + name
	}
	return realPath(name)
}

// isComplete makes git's test of a repository: it has a well-formed HEAD, objects and refs.
func (r Repo) isComplete() bool {
	// Git looks at this much of HEAD.
	const headSize, hashDigits = 255, 40
	target, err := os.Readlink(r.GitDir + "/HEAD")
	isDetached := false
	if err != nil {
		data, _ := readRegular(r.GitDir + "/HEAD")
		head := string(data[:min(len(data), headSize)])
		if rest, isSymbolic := strings.CutPrefix(head, "ref:"); isSymbolic {
			target = strings.TrimLeft(rest, blanks+"\n")
		}
		isDetached = len(head)-len(strings.TrimLeft(head, "0123456789abcdefABCDEF")) >= hashDigits
	}
	return (isDetached || strings.HasPrefix(target, "refs/")) &&
		unix.Access(r.CommonDir+"/objects", unix.X_OK) == nil && unix.Access(r.CommonDir+"/refs", unix.X_OK) == nil
}
