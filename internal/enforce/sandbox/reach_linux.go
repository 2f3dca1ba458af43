package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// reach says where the confined programs of an agent could have put a program.
type reach struct{ policy *policy.Policy }

// reachOf goes by the widest policy: a subagent that only reads must not run what its parent wrote.
func reachOf(p *policy.Policy) reach { return reach{p.Widest()} }

// mayWrite reports whether a confined program can write a resolved path. A confirm rule is no bar, since git may check such a file out.
func (r reach) mayWrite(name string) bool {
	need := policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: name})
	decision := r.policy.Decide([]policy.Need{need}, policy.Circumstances{Confinement: policy.InSandbox()})
	return !slices.ContainsFunc(decision.Objections, func(o policy.Objection) bool { return o.Ground != policy.ConfirmRule })
}

// mayHaveWritten is mayWrite for a file under any name.
func (r reach) mayHaveWritten(name string) bool {
	resolved, err := filepath.EvalSymlinks(name)
	return err != nil || r.mayWrite(name) || r.mayWrite(resolved)
}

// mayCreate looks at the folders above too. That a wildcard forbids a name in a writable folder proves
// nothing where there is no broker: mounts protect only the matches that they start with, and what the policy names in full.
func (r reach) mayCreate(name string) bool {
	patterns := r.policy.PathGlobs()
	for ; !r.mayWrite(name); name = filepath.Dir(name) {
		if literal := text.EscapeGlob(name); name == "/" || slices.Contains(patterns, literal) || slices.Contains(patterns, literal+"/**") {
			return false
		}
	}
	return true
}

// mayInstall reports whether both the policy and the system let a program be put at a resolved path.
func (r reach) mayInstall(name string) bool {
	folder := filepath.Dir(name)
	info, err := os.Stat(folder)
	// An owner can make a folder writable for a moment.
	isOpen := err != nil || int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() || unix.Access(folder, unix.W_OK) == nil
	// An agent that may write anywhere leaves no safe place to keep to.
	return isOpen && !r.policy.IsUnbound() && r.mayCreate(name)
}

// safePath returns a PATH without links, and without the folders in which the agent could put a program.
func (r reach) safePath(searchPath string) string {
	var folders []string
	for _, folder := range filepath.SplitList(searchPath) {
		resolved, err := filepath.EvalSymlinks(folder)
		if err == nil && filepath.IsAbs(folder) && !r.mayInstall(filepath.Join(resolved, "program")) {
			folders = append(folders, resolved)
		}
	}
	return strings.Join(folders, ":")
}

// find returns a program on PATH that the agent cannot have written, or "" if PATH has none at all. A path is taken as it is.
func (r reach) find(name, searchPath string) (program string, err error) {
	folders := filepath.SplitList(searchPath)
	if filepath.IsAbs(name) {
		folders = []string{filepath.Dir(name)}
	}
	for _, folder := range folders {
		resolved, _ := filepath.EvalSymlinks(folder)
		candidate := filepath.Join(resolved, filepath.Base(name))
		if _, missing := exec.LookPath(candidate); missing != nil || !filepath.IsAbs(candidate) {
			continue
		}
		if target, unresolved := filepath.EvalSymlinks(candidate); unresolved == nil && !r.mayInstall(candidate) && !r.mayInstall(target) {
			return candidate, nil
		}
		err = fmt.Errorf("%s lies only where the agent can write", text.Printable(name))
	}
	return "", err
}
