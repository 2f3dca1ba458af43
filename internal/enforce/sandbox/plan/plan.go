// Package plan compiles a policy into the file system that a confined call sees.
//
// It holds no rule of its own about who may touch what. It finds the places
// where the answer could change, asks [policy.FileAccess] about each, and mounts there.
package plan

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/rawx"
)

// Plan is a file system, built from nothing by mounting in order. It does not change once it is made.
type Plan struct {
	// Mounts are sorted so that a folder comes before what is in it. The first is "/".
	Mounts []Mount
	// Pins are folders that may not be renamed or removed, since that would
	// move a protected file out from under its rule.
	Pins []string
	// IsBrokered is set if real files are mounted read-only, whatever their Access, and the broker makes each change.
	IsBrokered bool
	// Temp is where the private temporary folder appears.
	Temp string
	// GitConfig holds settings, as key and value, that git needs to cope with the mounts.
	GitConfig [][2]string
	// Gaps are the rules that the kernel cannot fully enforce, in words.
	Gaps []string
}

// Mount is one piece of the file system.
type Mount struct {
	Path string
	Kind Kind
	// Access is read, write or both, for the kinds that show a real file.
	Access rawx.Capabilities
	// Text is a Link's target, the content of an Overlay or a placeholder file, or else what is shown, if it is not the usual.
	Text string
	// OnlyFile, if set, makes a PrivateTemp a folder in memory, which starts with a file of this name that holds Text.
	OnlyFile string
	// Mode and Modified, in Unix nanoseconds, are those of a file that stands in for a secret one. An Overlay has a Mode if it can be run.
	Mode     uint32
	Modified int64
}

// Kind is what a mount shows.
type Kind uint8

const (
	// Bind shows the real file or folder.
	Bind Kind = iota
	// Cache is Bind for a folder that is made, and kept, if it is absent.
	Cache
	// Placeholder is Bind for a protected name that may be absent, where there is no broker.
	// The name is then taken for as long as the sandbox runs: by an empty folder, which git
	// does not see, or by a file if there is Text.
	Placeholder
	// Skeleton is a read-only folder that holds nothing but the mounts below it.
	Skeleton
	// Mask is a file or folder that cannot be opened.
	Mask
	// Link is a symbolic link within a Skeleton.
	Link
	// Overlay is a read-only file in the place of a real one.
	Overlay
	// StandIn is a read-only file that holds Text, in the place of a secret one. It has Access only if its folder has none.
	StandIn
	// Committed is StandIn for a file that git tracks, and holds what the index has.
	Committed
	// PrivateTemp is the private temporary folder, or a client's own.
	PrivateTemp
	// ScratchHome shows the folder that Text names in the place of the home, which is not granted.
	ScratchHome
)

// Enclosing returns the nearest of the mounts at or above a path.
func (p *Plan) Enclosing(name string) Mount {
	for ; ; name = path.Dir(name) {
		if i, found := slices.BinarySearchFunc(p.Mounts, name, byPath); found || name == "/" {
			return p.Mounts[i]
		}
	}
}

// IsHiding reports whether a mount keeps a real file from being read.
func (m Mount) IsHiding() bool { return m.Kind == Mask || m.Kind == StandIn || m.Kind == Committed }

// IsMadeUp reports whether a mount is a folder of the sandbox's own, in which the places for other mounts must be made.
func (m Mount) IsMadeUp() bool {
	return m.Kind == Skeleton || m.Kind == PrivateTemp || m.Kind == ScratchHome
}

// Grants returns the plan without the mounts that give no access, of which there may be thousands.
func (p *Plan) Grants() *Plan {
	grants := &Plan{IsBrokered: p.IsBrokered}
	for _, mount := range p.Mounts {
		if mount.Access != 0 {
			grants.Mounts = append(grants.Mounts, mount)
		}
	}
	return grants
}

// Exceeds reports whether p allows something that the other plan does not.
func (p *Plan) Exceeds(other *Plan) bool {
	return slices.ContainsFunc(slices.Concat(p.Mounts, other.Mounts), func(m Mount) bool {
		return m.Kind != Overlay && !other.Enclosing(m.Path).Access.Contains(p.Enclosing(m.Path).Access)
	})
}

// Holds reports whether a mount lies below a folder.
func (p *Plan) Holds(folder string) bool {
	return slices.ContainsFunc(p.Mounts, func(m Mount) bool { return m.Path != folder && fspath.Within(folder, m.Path) })
}

// put adds a mount in its place, over any at the same path.
func (p *Plan) put(mount Mount) {
	if i, found := slices.BinarySearchFunc(p.Mounts, mount.Path, byPath); found {
		p.Mounts[i] = mount
	} else {
		p.Mounts = slices.Insert(p.Mounts, i, mount)
	}
}

func byPath(m Mount, name string) int { return strings.Compare(m.Path, name) }
