package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/policy"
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

// approvedPaths returns the call's approvals of paths, as the policy is to hear of them.
func (call Call) approvedPaths() (paths []policy.ApprovedPath) {
	for _, approval := range call.Approved {
		if name := approval.Resource.Name; approval.Resource.Kind == rawx.Path {
			paths = append(paths, policy.ApprovedPath{
				Capabilities: approval.Capabilities, Name: name, Recursive: approval.Recursive, Folder: nearestExisting(path.Dir(name)),
			})
		}
	}
	return paths
}

// approvedWrites returns the files that the call was approved to write.
func (call Call) approvedWrites() (names []string) {
	for _, approval := range call.Approved {
		if approval.Resource.Kind == rawx.Path && approval.Capabilities.Contains(rawx.Write) {
			names = append(names, approval.Resource.Name)
		}
	}
	return names
}

// approvedHosts returns the call's approvals of hosts.
func (call Call) approvedHosts() policy.Approval {
	needs := call.ApprovedNeeds.Decode()
	for _, approval := range call.Approved {
		needs = append(needs, policy.Access(approval.Capabilities, approval.Resource))
	}
	return egress.Approving(needs)
}

// createApproved makes each absent file that a call with code was approved to write, where it
// needs a mount of its own, since only what exists can be mounted. A folder is left to the plan to make.
func createApproved(files policy.FileAccess, approved []policy.ApprovedPath, makesFolders, isBrokered bool) error {
	has := func(capability rawx.Capabilities, name string) bool {
		return files.On(rawx.Resource{Kind: rawx.Path, Name: name}).Contains(capability)
	}
	mounted := rawx.Write
	if isBrokered {
		mounted = rawx.Read
	}
	for _, approval := range approved {
		name := approval.Name
		holdsAnother := slices.ContainsFunc(approved, func(other policy.ApprovedPath) bool { return strings.HasPrefix(other.Name, name+"/") })
		if !approval.Capabilities.Contains(rawx.Write) || approval.Recursive || holdsAnother ||
			makesFolders || !has(rawx.Write, name) || has(mounted, path.Join(path.Dir(name), policy.AnyName)) {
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

func nearestExisting(name string) string {
	for ; name != "/"; name = path.Dir(name) {
		if _, err := os.Lstat(name); err == nil {
			break
		}
	}
	return name
}
