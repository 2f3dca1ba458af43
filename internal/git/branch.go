package git

import (
	"cmp"
	"os"
	"strings"
)

const (
	// AnyBranch stands for a branch that is not known. No branch can have this name.
	AnyBranch = "*"
	// maxSymbolicRefs is git's own limit on a chain of them.
	maxSymbolicRefs = 5
)

// Branch returns the branch that is checked out, "" if none is, or AnyBranch
// if it cannot be read, as where the refs are kept in a reftable.
func (r Repo) Branch(getenv Getenv) string {
	if r.GitDir == "" {
		return ""
	}
	own, err := r.OwnConfig()
	if err != nil || cmp.Or(getenv("GIT_REFERENCE_BACKEND"), own.Get("extensions.refstorage"), "files") != "files" {
		return AnyBranch
	}
	branch, file := "", r.GitDir+"/HEAD"
	for range maxSymbolicRefs {
		target, err := symbolicTarget(file)
		if target == "" && err == nil {
			return branch
		}
		var isBranch bool
		if branch, isBranch = strings.CutPrefix(target, "refs/heads/"); !isBranch {
			break
		}
		file = r.CommonDir + "/" + target
	}
	return AnyBranch
}

// symbolicTarget returns the ref that a ref's file stands for, or "" if it is not symbolic. No packed ref is.
func symbolicTarget(file string) (string, error) {
	if target, err := os.Readlink(file); err == nil && strings.HasPrefix(target, "refs/") {
		return target, nil
	}
	data, err := readRegular(file)
	if isMissing(err) {
		return "", nil
	}
	content, _, _ := strings.Cut(string(data), "\x00")
	if target, isSymbolic := strings.CutPrefix(content, "ref:"); isSymbolic {
		return strings.Trim(target, blanks+"\n"), nil
	}
	return "", err
}
