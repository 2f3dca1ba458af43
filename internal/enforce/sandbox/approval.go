package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Approval is a person's yes to capabilities on one path or host.
type Approval struct {
	Capabilities rawx.Capabilities
	Resource     rawx.Resource
	// Recursive extends it to all below a path.
	Recursive bool
}

// ParseApproval reads "read,write=path:/dir/file", "read=path:/dir/" for a whole tree, or "read=host:example.com".
func ParseApproval(words string) (approval Approval, err error) {
	capabilities, resource, _ := strings.Cut(words, "=")
	if approval.Capabilities, err = rawx.ParseCapabilities(strings.Split(capabilities, ",")...); err != nil {
		return approval, err
	}
	switch kind, name, _ := strings.Cut(resource, ":"); {
	case rawx.Kind(kind) == rawx.Host:
		approval.Resource, err = rawx.ParseHost(name)
	case rawx.Kind(kind) == rawx.Path && path.IsAbs(name):
		approval.Resource, approval.Recursive = rawx.Resource{Kind: rawx.Path, Name: path.Clean(name)}, strings.HasSuffix(name, "/") && name != "/"
	default:
		err = fmt.Errorf("%q is not of the form CAPABILITIES=path:/PATH or CAPABILITIES=host:HOST", words)
	}
	return approval, err
}

// withApprovals returns the policy with the approved paths granted. `never`
// and self-protection still bind it. A call that runs no code touches only what
// its needs say, so it may be given a whole folder in order to add or remove one file there.
// One that only reads what was approved, as `ls` and `find` do, is shown all below it.
func withApprovals(p *policy.Policy, approved []Approval, runsCode, onlyReads bool) *policy.Policy {
	var grants []policy.Grant
	var written []rawx.Resource
	for _, approval := range approved {
		if approval.Resource.Kind != rawx.Path {
			continue
		}
		name, scope := approval.Resource.Name, rawx.Scope{}
		allowed := rawx.Read | approval.Capabilities&rawx.Write
		switch {
		case approval.Capabilities&(rawx.Action|rawx.Execute) != 0:
			if permits(p, rawx.Read, name) {
				continue
			}
			// Code was approved to run in a folder that no grant shows. Carve-outs within it stay.
			allowed, scope.Allow = rawx.Read|rawx.Write, []string{below(name)}
			for _, grant := range p.Grants {
				scope.Deny = append(scope.Deny, grant.Paths.Deny...)
			}
		case allowed.Contains(rawx.Write) && !runsCode:
			scope.Allow = []string{below(name)}
			if parent := nearestExisting(path.Dir(name)); !permits(p, rawx.Write, parent) {
				scope.Allow = []string{below(parent)}
			}
		case approval.Recursive || onlyReads || allowed.Contains(rawx.Write):
			scope.Allow = []string{below(name)}
		default:
			scope.Allow = []string{text.EscapeGlob(name)}
		}
		if grants = append(grants, policy.Grant{Grant: rawx.Grant{ID: "approved", Paths: scope, Allowed: allowed}}); allowed.Contains(rawx.Write) {
			written = append(written, approval.Resource)
		}
	}
	return p.Map(func(rules policy.Rules) policy.Rules {
		rules = rules.With(policy.Rules{Grants: grants})
		rules.Confirm.Writes = slices.DeleteFunc(rules.Confirm.Writes, func(pattern string) bool {
			root, _ := text.SplitGlob(pattern)
			return slices.ContainsFunc(written, func(file rawx.Resource) bool { return file.Matches(pattern) || fspath.Within(file.Name, root) })
		})
		return rules
	})
}

// onlyReadsApproved reports whether a call does nothing to any path but read those that were approved.
func onlyReadsApproved(needs []policy.Need, approved []Approval) bool {
	return !slices.ContainsFunc(needs, func(need policy.Need) bool {
		isApproved := slices.ContainsFunc(approved, func(approval Approval) bool { return approval.Resource.Name == need.Resource.Name })
		return need.Refusal != "" || need.Resource.Kind == rawx.Path && (need.Capabilities != rawx.Read || need.Tree != nil || !isApproved)
	})
}

// createApproved makes each absent file that a call with code was approved to
// write, since only what exists can be mounted. A folder is left to the plan to make.
func createApproved(p *policy.Policy, approved []Approval, makesFolders bool) error {
	for _, approval := range approved {
		name := approval.Resource.Name
		holdsAnother := slices.ContainsFunc(approved, func(other Approval) bool { return strings.HasPrefix(other.Resource.Name, name+"/") })
		if approval.Resource.Kind != rawx.Path || !approval.Capabilities.Contains(rawx.Write) || approval.Recursive || holdsAnother ||
			makesFolders || !permits(p, rawx.Write, name) || permits(p, rawx.Write, path.Dir(name)) {
			continue
		}
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
		if err == nil {
			err = file.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func permits(p *policy.Policy, capabilities rawx.Capabilities, name string) bool {
	need := policy.Access(capabilities, rawx.Resource{Kind: rawx.Path, Name: name})
	return len(policy.Decide(p, []policy.Need{need}, policy.Circumstances{Confined: true}).Objections) == 0
}

func below(folder string) string { return path.Join(text.EscapeGlob(folder), "**") }

func nearestExisting(name string) string {
	for ; name != "/"; name = path.Dir(name) {
		if _, err := os.Lstat(name); err == nil {
			break
		}
	}
	return name
}
