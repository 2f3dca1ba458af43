package policy

import (
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// AnyName is the name of a file that no pattern names in particular, such as one that does not exist yet.
const AnyName = "\x01"

// ApprovedPath is a person's yes to capabilities on a path, as it reaches the sandbox.
type ApprovedPath struct {
	Capabilities rawx.Capabilities
	Name         string
	// Recursive extends it to all below.
	Recursive bool
	// Folder is the nearest folder above it that exists.
	Folder string
}

// ShowsAllBelow reports whether the yes lets a call read files below the path that it has not named. One to remove or move a folder does not.
func (a ApprovedPath) ShowsAllBelow() bool {
	return a.Recursive && a.Capabilities == rawx.Read || a.Capabilities&(rawx.Action|rawx.Execute) != 0
}

// ConfinedCall is what is known of a call that is about to start in the sandbox.
type ConfinedCall struct {
	Needs []Need
	// RunsCode is set if it may do more than its needs say.
	RunsCode bool
	// HeldByMounts is set where no broker judges its writes by name.
	HeldByMounts bool
	Approved     []ApprovedPath
	// System are the patterns of what every program may read in order to start. `never` binds them as it does a grant.
	System []string
	// Toolchains is the same for what was found on this machine.
	Toolchains rawx.Scope
	// LinkedConfig are the patterns of what a project's protected config links to.
	LinkedConfig []string
	// Logins are the patterns of the files that hold the keys of the client whose call it is. No grant opens them.
	Logins []string
	// Scratch are the temporary folders and caches, which hold no protected config. UserHome does, wherever it lies.
	Scratch  []string
	UserHome string

	// The rest is for a call that is known to keep to the policy.

	// ChecksOut is set if, with no broker, git alone changes the work tree, which `confirm.writes` does not bind.
	ChecksOut bool
	// MayEditConfig, if set, tells the protected config that the call may write.
	MayEditConfig func(name string) bool
	// Discarded are the folders that it removes whole.
	Discarded []string
}

// allowance is what a confined call has besides the policy's rules.
type allowance struct {
	// system grants count in every layer, and approved ones in those that give way to a person's yes.
	system, approved []rawx.Grant
	// confirmed are the patterns of the writes that need no further yes.
	confirmed      []string
	approvedWrites []string
	linkedConfig   []string
	logins         []string
	mayEditConfig  func(name string) bool

	act  Act
	home string
	// governed are the folders whose own config is always protected: the work trees, the home and each tree granted for writing.
	scratch, projects, governed []string
}

func (a *allowance) confirms(file rawx.Resource) bool {
	return a != nil && slices.ContainsFunc(a.confirmed, file.Matches)
}

// approves reports whether a person said yes to a write of this very file.
func (a *allowance) approves(file rawx.Resource) bool {
	return slices.Contains(a.approvedWrites, file.Name)
}

// FileAccess says what the programs of one confined call may do with each file.
type FileAccess struct {
	policy    *Policy
	allowance *allowance
	discarded []string
	// closedRoots returns the places that a rule closes by name.
	closedRoots func() []string
	grants      func() grantIndex
}

// FileAccess returns what the sandbox is to show a call.
func (p *Policy) FileAccess(call ConfinedCall) FileAccess {
	a := &allowance{
		system:       []rawx.Grant{{ID: "system", Paths: rawx.Scope{Allow: call.System}, Allowed: rawx.Read}, toolchainsGrant(call.Toolchains)},
		linkedConfig: call.LinkedConfig, logins: call.Logins, mayEditConfig: call.MayEditConfig,
		home: call.UserHome, scratch: call.Scratch, projects: p.projects, governed: append(p.WorkTrees(), call.UserHome),
	}
	for _, pattern := range p.Patterns(rawx.Path) {
		if root, _ := text.SplitGlob(pattern.Glob); pattern.List == AllowList && pattern.Allowed.Contains(rawx.Write) && !slices.Contains(call.Scratch, root) {
			a.governed = append(a.governed, root)
		}
	}
	a.governed = slices.DeleteFunc(a.governed, func(folder string) bool { return folder == "" })
	if call.ChecksOut {
		a.confirmed = []string{"/**"}
	}
	for _, approved := range call.Approved {
		if p.open(a, approved, call); approved.Capabilities.Contains(rawx.Write) {
			a.approvedWrites = append(a.approvedWrites, approved.Name)
		}
	}
	return FileAccess{p, a, call.Discarded, sync.OnceValue(p.closedRoots), sync.OnceValue(p.indexGrants)}
}

// ToolchainsID stands among a decision's grants for [Circumstances.Shown].
const ToolchainsID = "toolchains"

func toolchainsGrant(paths rawx.Scope) rawx.Grant {
	return rawx.Grant{ID: ToolchainsID, Paths: paths, Allowed: rawx.Read}
}

// open adds what an approval gives. Mounts know no single name in a folder, so a call that runs no code, and thus
// touches only what its needs say, is given a whole folder in order to add or remove one file there.
func (p *Policy) open(a *allowance, approved ApprovedPath, call ConfinedCall) {
	lacks := func(capability rawx.Capabilities, name string) bool {
		return p.Objects(Access(capability, rawx.Resource{Kind: rawx.Path, Name: name}), Circumstances{Confinement: InSandbox()})
	}
	grant := rawx.Grant{ID: "approved", Allowed: rawx.Read | approved.Capabilities&rawx.Write}
	pattern := WithContents(text.EscapeGlob(approved.Name))
	switch writes := approved.Capabilities.Contains(rawx.Write); {
	case approved.Capabilities&(rawx.Action|rawx.Execute) != 0:
		if !lacks(rawx.Read, approved.Name) && !p.isLeftOpen(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: approved.Name}) {
			return
		}
		// Code was approved to run in a folder that no grant shows. Carve-outs within it stay.
		grant.Allowed = rawx.Read | rawx.Write
		for _, other := range p.Patterns(rawx.Path) {
			if other.List == DenyList {
				grant.Paths.Deny = append(grant.Paths.Deny, other.Glob)
			}
		}
	case writes && call.RunsCode:
		if a.confirmed = append(a.confirmed, pattern); call.HeldByMounts {
			// An editor saves by way of a new file beside the old one.
			a.confirmed = append(a.confirmed, path.Join(text.EscapeGlob(approved.Folder), AnyName))
		}
	case writes:
		if lacks(rawx.Write, approved.Folder) {
			pattern = WithContents(text.EscapeGlob(approved.Folder))
		}
		a.confirmed = append(a.confirmed, pattern)
	case !approved.Recursive && !call.onlyReadsApproved():
		pattern = text.EscapeGlob(approved.Name)
	}
	grant.Paths.Allow = []string{pattern}
	a.approved = append(a.approved, grant)
}

// onlyReadsApproved reports whether a call does nothing to any path but read those that
// were approved, as `ls` and `find` do. Such a call is shown all below them.
func (call ConfinedCall) onlyReadsApproved() bool {
	return !IsRefused(call.Needs) && !Has(call.Needs, func(need AccessNeed) bool {
		isApproved := slices.ContainsFunc(call.Approved, func(approved ApprovedPath) bool { return approved.Name == need.Resource.Name })
		return need.IsOnPath() && (need.Capabilities != rawx.Read || need.Tree != nil || !isApproved)
	})
}

func (f FileAccess) objections(needs ...Need) []Objection {
	return f.policy.Decide(needs, Circumstances{Confinement: InSandbox(), allowance: f.allowance}).Objections
}

// On returns which of read and write a file gets.
func (f FileAccess) On(file rawx.Resource) (access rawx.Capabilities) {
	need := AccessNeed{Resource: file, Discarded: f.DiscardedAround(file.Name)}
	circumstances := Circumstances{
		Confinement: InSandbox(), allowance: f.allowance, grantsOf: func(layer int) []Grant { return f.grants().mayAllow(layer, file.Name) },
	}
	for need.Capabilities = range (rawx.Read | rawx.Write).Each() {
		if !f.policy.Objects(need, circumstances) {
			access |= need.Capabilities
		}
	}
	return access
}

// Suffices reports whether a call with these needs meets no final objection, and may read and write what it names.
func (f FileAccess) Suffices(needs []Need) bool {
	return !slices.ContainsFunc(f.objections(needs...), func(o Objection) bool {
		need, isAccess := needs[o.Need].(AccessNeed)
		return o.Ground.IsFinal() || isAccess && need.IsOnPath() && need.Capabilities&(rawx.Read|rawx.Write) != 0
	})
}

// DiscardedAround returns the folder, if any, with which a path is to be removed.
func (f FileAccess) DiscardedAround(name string) string {
	for _, folder := range f.discarded {
		if strings.HasPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/") {
			return folder
		}
	}
	return ""
}

// Patterns returns those at whose matches the answer of [FileAccess.On] can change, apart from the policy's [Protection].
// Those of the ExceptList lift all those of the NeverList.
func (f FileAccess) Patterns() []Pattern {
	patterns := f.policy.Patterns(rawx.Path)
	for i := range patterns {
		// One layer's exception does not lift another's `never`.
		if pattern := &patterns[i]; pattern.layer != f.policy.own && pattern.List == NeverList {
			pattern.List = DenyList
		} else if pattern.layer != f.policy.own && pattern.List == ExceptList {
			pattern.List = AllowList
		}
	}
	add := func(role Role, globs ...string) {
		for _, glob := range globs {
			patterns = append(patterns, Pattern{Role: role, Glob: glob, Written: glob})
		}
	}
	for _, grant := range slices.Concat(f.allowance.system, f.allowance.approved) {
		add(Role{List: AllowList, Grant: grant.ID, Allowed: grant.Allowed}, grant.Paths.Allow...)
	}
	for _, grant := range f.allowance.system {
		add(Role{List: DenyList, Grant: grant.ID, Allowed: grant.Allowed}, grant.Paths.Deny...)
	}
	for _, confirmed := range f.allowance.confirmed {
		if folder, isNewEntry := strings.CutSuffix(confirmed, AnyName); isNewEntry {
			// The files that are there already differ from a new one.
			add(Role{List: ConfirmList}, folder+"*")
		}
	}
	add(Role{List: ConfirmList}, f.allowance.linkedConfig...)
	add(Role{List: DenyList}, f.allowance.logins...)
	add(Role{List: AllowList}, f.policy.packageConfigs()...)
	return patterns
}
