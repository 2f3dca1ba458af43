package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"example.com/remit/internal/client"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
)

// Options fit a search to the calls that it serves.
type Options struct {
	// Proved is set for a call that runs no code and is known to keep to the policy. It needs no placeholders.
	Proved bool
	// AllowGitConfig is set when only git runs, and so its config and worktree records may be written.
	AllowGitConfig bool
	// ScratchHome is the real folder, if any, that keeps what programs write in the home.
	ScratchHome string
	// Redacted are the settings that are shown without their credentials.
	Redacted []toolchain.Fact
	// Sent is given each key under `secrets.send` that a secret file is found to hold.
	Sent func(secret.Sent)
	// Client is set in the two sessions of a client that runs in the sandbox, and is the same for all the calls of each.
	Client *Client
	// Call is what the policy is told of the call. For [Follow], it has been through [WithLinks].
	Call policy.ConfinedCall
}

// Compile searches once, and returns the file system for a call in a working directory. It reads no secret file, so each stand-in is empty.
func Compile(p *policy.Policy, options Options, dir string) (*Plan, error) {
	options.Call = WithLinks(p, options.Call)
	s := newSearch(p, options)
	if err := s.restart(); err != nil {
		return nil, err
	}
	return s.plan().In(dir), nil
}

// plan arranges what the search has found so far.
func (s *search) plan() *Plan {
	plan := &Plan{IsBrokered: !s.options.Call.HeldByMounts, Gaps: gapsOf(s.policy.Patterns(rawx.Path), s.options.Call.HeldByMounts)}
	plan.Mounts = slices.SortedFunc(maps.Values(s.mounts), func(a, b Mount) int { return byPath(a, b.Path) })
	plan.addCaches(s, s.files.Patterns())
	plan.addTemp()
	if plan.addRedacted(s); plan.IsBrokered {
		plan.addScratchHome(s.options.Call.UserHome, s.options.ScratchHome)
		plan.addScratchLinks(s.options.Call.UserHome, s.policy.Projects())
	} else {
		plan.addScratchCaches(s.options.Call.UserHome, s.options.ScratchHome)
	}
	plan.settle()
	if plan.IsBrokered {
		plan.dropWriteMounts()
	} else {
		plan.addPins(slices.Collect(maps.Keys(s.guarded)))
	}
	plan.addClient(s.options.Client)
	return plan
}

// dropWriteMounts leaves out the mounts that show what is shown anyway, since the broker judges writes.
func (p *Plan) dropWriteMounts() {
	p.Mounts = slices.DeleteFunc(slices.Clone(p.Mounts), func(m Mount) bool {
		above := p.Enclosing(path.Dir(m.Path))
		return m.Path != "/" && m.Kind == Bind && above.Kind == Bind && above.Access.Contains(rawx.Read)
	})
}

// Key tells apart the searches that could find different things under one stored policy.
type Key struct {
	patterns     []policy.Pattern
	protection   policy.Protection
	reveal, sent []string
	redacted     []toolchain.Fact
	rest         string
}

// KeyOf returns the key of a search.
func KeyOf(p *policy.Policy, options Options) Key {
	call := options.Call
	return Key{
		p.FileAccess(call).Patterns(), p.Protection(), p.Listed(func(r policy.Rules) []string { return r.Secrets.Reveal }), p.SentKeys(), options.Redacted,
		fmt.Sprintf("%q %q %q %v", p.Caller(), call.UserHome, options.ScratchHome,
			fmt.Sprint(p.IsUnbound(), options.Proved, options.AllowGitConfig, call.ChecksOut, call.Discarded, call.Approved)),
	}
}

// Equal reports whether two searches must find the same.
func (k Key) Equal(other Key) bool {
	return k.rest == other.rest && slices.Equal(k.patterns, other.patterns) && slices.Equal(k.reveal, other.reveal) && slices.Equal(k.sent, other.sent) &&
		slices.Equal(k.redacted, other.redacted) && reflect.DeepEqual(k.protection, other.protection)
}

// WithLinks adds to a call the baseline, and what that and a project's protected config link to.
func WithLinks(p *policy.Policy, call policy.ConfinedCall) policy.ConfinedCall {
	call.System = governor.SettlePatterns(append(toolchain.Baseline(), call.System...))
	for _, project := range p.WorkTrees() {
		config := protectedConfigIn(p, text.EscapeGlob(project))
		call.LinkedConfig = append(call.LinkedConfig, governor.SettlePatterns(config)[len(config):]...)
	}
	return call
}

// protectedConfigIn returns the patterns of the protected config directly in the folders that a pattern matches.
func protectedConfigIn(p *policy.Policy, folders string) (patterns []string) {
	for _, pattern := range p.Protection().Config {
		if rest, isAnywhere := strings.CutPrefix(pattern, "/**/"); isAnywhere {
			// Git's own folder is large, and holds these only one level down.
			rest = strings.Replace(rest, ".git/**/", ".git/{,worktrees/*/}", 1)
			patterns = append(patterns, path.Join(folders, rest))
		}
	}
	return patterns
}

// cursorsOf returns a cursor for every pattern at which access can change.
func cursorsOf(p *policy.Policy, patterns []policy.Pattern, options Options) []cursor {
	protection := p.Protection()
	cursors := slices.Concat(
		newCursors(closing, true, protection.Private...),
		newCursors(closing, false, protection.ReadOnly...),
		newCursors(closing, false, slices.DeleteFunc(slices.Clone(protection.Config), func(s string) bool { return strings.HasPrefix(s, "/**/") })...),
	)
	// Protected config may lie anywhere. It is sought at the top of each writable tree, and two levels into a project.
	home := text.EscapeGlob(cmp.Or(options.Call.UserHome, "/"))
	folders := []string{home}
	roles := map[policy.List]role{
		policy.AllowList: opening, policy.DenyList: closing, policy.NeverList: never, policy.ExceptList: except, policy.ConfirmList: closing,
	}
	for _, pattern := range patterns {
		cursors = append(cursors, newCursors(roles[pattern.List], closes(pattern), pattern.Glob)...)
		if root, _ := text.SplitGlob(pattern.Glob); grantsWrite(pattern) {
			folders = append(folders, text.EscapeGlob(cmp.Or(root, "/")))
		}
	}
	var reserved []string
	for _, folder := range protection.ClientFolders {
		reserved = append(reserved, text.EscapeGlob(folder))
	}
	for _, name := range client.Folders() {
		reserved = append(reserved, path.Join(home, name))
	}
	for _, project := range p.Projects() {
		project = text.EscapeGlob(project)
		folders = append(folders, project, project+"/*", project+"/*/*")
		for _, name := range append(client.Folders(), ".mcp.json", ".git", ".git/hooks", ".git/commondir") {
			reserved = append(reserved, path.Join(project, name))
		}
	}
	for _, top := range p.WorkTrees()[len(p.Projects()):] {
		top = text.EscapeGlob(top)
		folders, reserved = append(folders, top), append(reserved, top+"/.git/hooks", top+"/.git/commondir")
	}
	slices.Sort(folders)
	configFiles := newCursors(protectedConfig, false, protectedConfigIn(p, "/")...)
	for _, folder := range newCursors(protectedConfig, false, slices.Compact(folders)...) {
		for _, file := range configFiles {
			cursors = append(cursors, cursor{role: protectedConfig, rest: slices.Concat(folder.rest, file.rest)})
		}
	}
	cursors = append(cursors, newCursors(closing, true, reserved...)...)
	for i := range cursors {
		cursors[i].reserves = cursors[i].reserves && options.Call.HeldByMounts && !options.Proved
	}
	return cursors
}

func closes(pattern policy.Pattern) bool {
	return pattern.List == policy.DenyList || pattern.List == policy.NeverList
}

func grantsWrite(pattern policy.Pattern) bool {
	return pattern.List == policy.AllowList && pattern.Allowed.Contains(rawx.Write)
}

// addCaches makes the writable trees that do not exist yet, as a toolchain's cache may not.
func (p *Plan) addCaches(s *search, patterns []policy.Pattern) {
	for _, pattern := range patterns {
		root, rest := text.SplitGlob(pattern.Glob)
		if rest != "/**" || root == "" || !grantsWrite(pattern) || p.Enclosing(root).Access.Contains(rawx.Write) {
			continue
		}
		// A client's folders are its own to make.
		isClients := slices.ContainsFunc(client.Folders(), func(name string) bool { return strings.Contains(root, "/"+name+"/") })
		resolved, resolveErr := new(fspath.Resolver).Resolve("/", root)
		if _, err := os.Lstat(root); !errors.Is(err, fs.ErrNotExist) || isClients || resolveErr != nil || resolved.Name != root {
			continue
		}
		if access := s.access(path.Join(root, policy.AnyName)); access.Contains(rawx.Write) {
			p.put(Mount{Path: root, Kind: Cache, Access: access})
		}
	}
}

// holdsWriteOnly reports whether a folder must not be readable, since Landlock's rights flow down.
func (p *Plan) holdsWriteOnly(folder string) bool {
	return slices.ContainsFunc(p.Mounts, func(m Mount) bool { return m.Access == rawx.Write && fspath.Within(folder, m.Path) })
}

func (p *Plan) addScratchHome(home, folder string) {
	if folder == "" || !path.IsAbs(home) || fspath.Within("/proc", home) || fspath.Within("/dev", home) || p.holdsWriteOnly(home) {
		return
	}
	if enclosing := p.Enclosing(home); enclosing.Path != home && enclosing.IsMadeUp() {
		p.put(Mount{Path: home, Kind: ScratchHome, Access: rawx.Read, Text: folder})
	}
}

func (p *Plan) addTemp() {
	p.Temp = UsualTemp
	if p.Enclosing(UsualTemp).Access != 0 || p.holdsWriteOnly(UsualTemp) {
		p.Temp = SpareTemp
	}
	p.put(Mount{Path: p.Temp, Kind: PrivateTemp, Access: rawx.Read | rawx.Write})
}

// In returns the plan for a working directory, which exists in the sandbox even if it is not granted.
func (p *Plan) In(dir string) *Plan {
	enclosing := p.Enclosing(dir)
	if enclosing.Path == dir || !enclosing.IsMadeUp() || p.Holds(dir) || fspath.Within("/proc", dir) || fspath.Within("/dev", dir) {
		return p
	}
	if _, err := os.Stat(dir); err != nil {
		return p
	}
	wider := *p
	wider.Mounts = slices.Clone(p.Mounts)
	wider.put(Mount{Path: dir, Kind: Skeleton})
	wider.settle()
	return &wider
}

// settle corrects the mounts whose kind depends on those around them.
func (p *Plan) settle() {
	for _, mount := range slices.Clone(p.Mounts[1:]) {
		parent := p.Enclosing(path.Dir(mount.Path))
		switch {
		case mount.Access == rawx.Write && p.hasReadableAbove(mount.Path):
			p.Gaps = append(p.Gaps, mount.Path+" is write-only inside a readable folder, which the kernel cannot express: it is closed")
			p.put(Mount{Path: mount.Path, Kind: Mask})
		case mount.Kind == Skeleton && parent.Kind == Bind && !p.Holds(mount.Path):
			// Shown as empty, its files would look deleted.
			p.put(Mount{Path: mount.Path, Kind: Mask})
		case parent.Kind == PrivateTemp && path.Dir(mount.Path) != parent.Path:
			// The folders on the way are not temporary: a write there must fail, not vanish.
			first, _, _ := strings.Cut(mount.Path[len(parent.Path)+1:], "/")
			p.put(Mount{Path: path.Join(parent.Path, first), Kind: Skeleton})
		}
	}
	p.Mounts = slices.DeleteFunc(slices.Clone(p.Mounts), func(m Mount) bool {
		return m.Path != "/" && p.anyAbove(m.Path, func(above Mount) bool { return above.Kind == Mask || above.Kind == Placeholder })
	})
}

func (p *Plan) hasReadableAbove(name string) bool {
	return p.anyAbove(name, func(above Mount) bool { return above.Access.Contains(rawx.Read) })
}

func (p *Plan) anyAbove(name string, test func(Mount) bool) bool {
	for name != "/" {
		above := p.Enclosing(path.Dir(name))
		if test(above) {
			return true
		}
		name = above.Path
	}
	return false
}

// addPins pins the guarded folders that are no mounts, and the writable folders above them and above every mount.
func (p *Plan) addPins(guarded []string) {
	p.Pins = slices.DeleteFunc(guarded, func(name string) bool {
		enclosing := p.Enclosing(name)
		return enclosing.Path == name || !enclosing.Access.Contains(rawx.Write)
	})
	anchored := slices.Clone(p.Pins)
	for _, mount := range p.Mounts {
		anchored = append(anchored, mount.Path)
	}
	for _, name := range anchored {
		above := p.Enclosing(path.Dir(name))
		for folder := path.Dir(name); above.Kind == Bind && above.Access.Contains(rawx.Write) && folder != above.Path; folder = path.Dir(folder) {
			p.Pins = append(p.Pins, folder)
		}
	}
	slices.Sort(p.Pins)
	p.Pins = slices.Compact(p.Pins)
}

// gapsOf names the rules that mounts, which cover only what exists, cannot fully enforce by themselves.
func gapsOf(patterns []policy.Pattern, isHeldByMounts bool) (gaps []string) {
	if !isHeldByMounts {
		return nil
	}
	var closed []string
	for _, pattern := range patterns {
		if closes(pattern) && !isLiteral(pattern.Glob) && !strings.HasPrefix(pattern.Glob, "/proc/") {
			closed = append(closed, pattern.Written)
		}
	}
	if len(closed) > 0 {
		gaps = append(gaps, "these globs hide the files that exist when a call starts, not those made while it runs: "+strings.Join(closed, ", "))
	}
	if slices.ContainsFunc(patterns, func(pattern policy.Pattern) bool { return pattern.List == policy.ConfirmList }) {
		gaps = append(gaps, "confirm.writes makes existing files read-only; a program can still create one that is absent")
	}
	return gaps
}
