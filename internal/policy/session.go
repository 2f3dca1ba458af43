package policy

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Leave is what a person's yes gives beyond the call that it was for. It counts in each layer that would otherwise ask.
type Leave struct {
	Relations []rebac.Permission `json:"relations,omitempty"`
	Grants    []Grant            `json:"grants,omitempty"`
}

// IsEmpty reports whether it gives nothing.
func (l Leave) IsEmpty() bool { return len(l.Relations)+len(l.Grants) == 0 }

// NoBranch is the pattern of a grant whose requests may move no ref. Git gives no branch that name.
const NoBranch = "-"

// Machine is what [Policy.Lasting] must know of the file system.
type Machine struct {
	UserHome string
	IsFolder func(name string) bool
}

// Lasting returns the part of a yes to some objections that holds for the rest of the session: the same capability on the same
// resource, and the use of a tool. Nothing lasts of a `confirm` rule, of execute, or of a write to a path.
func (p *Policy) Lasting(needs []Need, objections []Objection, confinement Confinement, machine Machine) (leave Leave) {
	for _, o := range objections {
		switch need := needs[o.Need].(type) {
		case RelationNeed:
			tool := NarrowestRelation(need.AnyOf)
			if o.Ground == MissingRelation && tool.Object.Type == rebac.Tool && !strings.Contains(tool.Object.ID, "*") && tool.Validate() == nil {
				leave.Relations = appendNew(leave.Relations, tool)
			}
		case AccessNeed:
			if o.Ground != MissingGrant || o.capability == rawx.Execute || need.Tree != nil && !need.isRoot(o.resource) {
				continue
			}
			grant := need.narrowestGrant(o.capability, o.resource)
			var grants []Grant
			if o.resource.Kind == rawx.Path {
				grants = p.lastingOnPath(grant, need.isRoot(o.resource), o.resource, confinement, machine)
			} else if lastsOnService(&grant, need, Has(needs, worksOnRepositories)) {
				grants = []Grant{grant}
			}
			for _, grant := range grants {
				if grant.ID = ""; !slices.ContainsFunc(leave.Grants, func(earlier Grant) bool { return reflect.DeepEqual(earlier, grant) }) {
					leave.Grants = append(leave.Grants, grant)
				}
			}
		}
	}
	return leave
}

// lastingOnPath returns what lasts of the grant of one capability on a file. A folder stands for all that is in it, unless it is too wide.
func (p *Policy) lastingOnPath(grant Grant, isRecursive bool, file rawx.Resource, confinement Confinement, machine Machine) []Grant {
	isShown := !p.Objects(Access(rawx.Read, file), Circumstances{Confinement: confinement}) && !p.isLeftOpen(rawx.Read, file)
	isWhole := machine.IsFolder(file.Name) && !machine.isTooWide(file.Name)
	if grant.Allowed == rawx.Action && confinement.holdsFor(p.caller) {
		grant.When = Sandboxed
	}
	switch {
	case grant.Allowed == rawx.Read && isWhole:
		return []Grant{p.readOnAllIn(file)}
	case grant.Allowed == rawx.Read && !isRecursive, grant.Allowed == rawx.Action && isShown:
		return []Grant{grant}
	case grant.Allowed == rawx.Action && isWhole: // Code reads the folder that it runs in.
		return []Grant{grant, p.readOnAllIn(file)}
	default:
		return nil
	}
}

// readOnAllIn leaves out what the policy carves out below the folder.
func (p *Policy) readOnAllIn(folder rawx.Resource) Grant {
	grant := Grant{Grant: rawx.Grant{Paths: rawx.Scope{Allow: []string{WithContents(text.EscapeGlob(folder.Name))}}, Allowed: rawx.Read}}
	for _, pattern := range p.Patterns(rawx.Path) {
		root, _ := text.SplitGlob(pattern.Glob)
		if root = path.Join("/", root); pattern.List == DenyList && !folder.Matches(pattern.Glob) && (fspath.Within(folder.Name, root) || fspath.Within(root, folder.Name)) {
			grant.Paths.Deny = appendNew(grant.Paths.Deny, pattern.Glob)
		}
	}
	return grant
}

// MetByLeave returns the needs on single paths that the session's approvals meet. A sandbox is to treat them as it did at the yes.
func (p *Policy) MetByLeave(needs []Need) (met Approval) {
	for _, need := range Only[AccessNeed](needs) {
		if need.IsOnPath() && need.Tree == nil && !need.Suspected && p.isLeftOpen(need.Capabilities, need.Resource) {
			met = append(met, need)
		}
	}
	return met
}

func (o *Outline) isLeftOpen(capabilities rawx.Capabilities, file rawx.Resource) bool {
	return len(o.leave.Grants) > 0 && o.layers[o.caller].Mode == Ask &&
		rawx.Check(Rules{Grants: o.leave.Grants}.GrantsThatApply(true), file, capabilities).Permitted()
}

// isTooWide holds for the folders that gather unrelated things, and for those where programs keep their logins:
// the home and its own entries, all that is hidden or the Library there, and the top two levels of the machine.
func (m Machine) isTooWide(folder string) bool {
	below, isInHome := strings.CutPrefix(folder, strings.TrimSuffix(m.UserHome, "/")+"/")
	if !isInHome || m.UserHome == "" {
		return fspath.Within(folder, m.UserHome) || strings.Count(folder, "/") < 3
	}
	return !strings.Contains(below, "/") || below[0] == '.' || strings.HasPrefix(strings.ToLower(below), "library/")
}

// lastsOnService keeps a change on a forge to the repository and the branch that were asked about, and so needs them named.
func lastsOnService(grant *Grant, need AccessNeed, isOfRepositories bool) bool {
	request := need.Request
	switch {
	case strings.Contains(need.Resource.Name, "*") || need.IsOnLoopback() && need.Port == 0 || request.HasRepo() && grant.Repos == nil:
		return false
	case grant.Allowed == rawx.Read:
		return true
	case !request.HasRepo():
		return !isOfRepositories && request.Repo == "" && request.Branch == ""
	case request.Branch == "" || request.Branch == AnyBranch && grant.Allowed == rawx.Action:
		grant.Branches = []string{NoBranch}
	}
	return grant.Branches != nil
}

func worksOnRepositories(need CommandNeed) bool { return need.Program == "git" || need.Program == "gh" }

// gain adds what the session's approvals give, if the layer is one that asks.
func (l *layer) gain(leave Leave) {
	if l.Mode == Ask && !leave.IsEmpty() {
		l.Grants, l.approvedTools = slices.Clip(l.Grants), leave.Relations
		for _, grant := range leave.Grants {
			grant.isLeave = true
			l.Grants = append(l.Grants, grant)
		}
		l.matched, l.Stored = l.Rules, append(slices.Clip(l.Stored), Rules{Grants: leave.Grants})
	}
}
