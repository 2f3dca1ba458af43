package plan

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/client"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Options fit a plan to one call.
type Options struct {
	// Dir is the working directory, which exists in the sandbox even if it is not granted.
	Dir string
	// UserHome holds the clients' own settings.
	UserHome string
	// Proved is set for a call that runs no code and is known to keep to the policy. It needs no placeholders.
	Proved bool
	// AllowGitConfig is set when only git runs, and so its config and worktree records may be written.
	AllowGitConfig bool
	// Call is what the policy is told of the call.
	Call policy.ConfinedCall
}

// Compile returns the file system for a call under a policy.
func Compile(p *policy.Policy, options Options) (*Plan, error) {
	if options.AllowGitConfig {
		options.Call.MayEditConfig = func(name string) bool { return isGitMetadata(p.WorkTrees(), name) }
	}
	w := walker{files: FileAccess(p, options.Call), clientFolders: p.Protection().ClientFolders}
	patterns := w.files.Patterns()
	cursors := cursorsOf(p, patterns, options)
	if options.Proved {
		for i := range cursors {
			cursors[i].reserves = false
		}
	}
	if err := w.walk(cursors); err != nil {
		return nil, err
	}
	plan := &Plan{Pins: w.pins, Gaps: gapsOf(p.Patterns(rawx.Path))}
	for _, mount := range w.mounts {
		plan.put(mount)
	}
	plan.addCaches(&w, patterns)
	plan.addTemp()
	plan.addWorkingFolder(options.Dir)
	plan.settle()
	plan.addPins()
	for _, project := range p.WorkTrees() {
		plan.accommodateGit(project)
	}
	return plan, nil
}

// FileAccess asks the policy what a call gets, given the baseline and what a project's protected config links to.
func FileAccess(p *policy.Policy, call policy.ConfinedCall) policy.FileAccess {
	call.System = governor.SettlePatterns(append(Baseline(), call.System...))
	for _, project := range p.WorkTrees() {
		config := protectedConfigIn(p, text.EscapeGlob(project))
		call.LinkedConfig = append(call.LinkedConfig, governor.SettlePatterns(config)[len(config):]...)
	}
	return p.FileAccess(call)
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
	home := text.EscapeGlob(cmp.Or(options.UserHome, "/"))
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
	return append(cursors, newCursors(closing, true, reserved...)...)
}

func closes(pattern policy.Pattern) bool {
	return pattern.List == policy.DenyList || pattern.List == policy.NeverList
}

func grantsWrite(pattern policy.Pattern) bool {
	return pattern.List == policy.AllowList && pattern.Allowed.Contains(rawx.Write)
}

// addCaches makes the writable trees that do not exist yet, as a toolchain's cache may not.
func (p *Plan) addCaches(w *walker, patterns []policy.Pattern) {
	for _, pattern := range patterns {
		root, rest := text.SplitGlob(pattern.Glob)
		if rest != "/**" || root == "" || !grantsWrite(pattern) || p.Enclosing(root).Access.Contains(rawx.Write) {
			continue
		}
		// A client's folders are its own to make.
		isClients := slices.ContainsFunc(client.Folders(), func(name string) bool { return strings.Contains(root, "/"+name+"/") })
		resolved, resolveErr := w.resolver.Resolve("/", root)
		if _, err := os.Lstat(root); !errors.Is(err, fs.ErrNotExist) || isClients || resolveErr != nil || resolved.Name != root {
			continue
		}
		if access := w.access(path.Join(root, policy.AnyName)); access.Contains(rawx.Write) {
			p.put(Mount{Path: root, Kind: Cache, Access: access})
		}
	}
}

func (p *Plan) addTemp() {
	// Landlock's rights flow down, so under a readable /tmp nothing could be write-only.
	holdsWriteOnly := slices.ContainsFunc(p.Mounts, func(m Mount) bool { return m.Access == rawx.Write && fspath.Within(UsualTemp, m.Path) })
	p.Temp = UsualTemp
	if p.Enclosing(UsualTemp).Access != 0 || holdsWriteOnly {
		p.Temp = SpareTemp
	}
	p.put(Mount{Path: p.Temp, Kind: PrivateTemp, Access: rawx.Read | rawx.Write})
}

func (p *Plan) addWorkingFolder(dir string) {
	if enclosing := p.Enclosing(dir); enclosing.Path != dir && !p.holds(dir) && (enclosing.Kind == Skeleton || enclosing.Kind == PrivateTemp) {
		if _, err := os.Stat(dir); err == nil && !fspath.Within("/proc", dir) && !fspath.Within("/dev", dir) {
			p.put(Mount{Path: dir, Kind: Skeleton})
		}
	}
}

// settle corrects the mounts whose kind depends on those around them.
func (p *Plan) settle() {
	for _, mount := range slices.Clone(p.Mounts[1:]) {
		parent := p.Enclosing(path.Dir(mount.Path))
		switch {
		case mount.Access == rawx.Write && p.hasReadableAbove(mount.Path):
			p.Gaps = append(p.Gaps, mount.Path+" is write-only inside a readable folder, which the kernel cannot express: it is closed")
			p.put(Mount{Path: mount.Path, Kind: Mask})
		case mount.Kind == Skeleton && parent.Kind == Bind && !p.holds(mount.Path):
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

// addPins pins the writable folders above every mount and pin.
func (p *Plan) addPins() {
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

// gapsOf names the rules that mounts, which cover only what exists, cannot fully enforce.
func gapsOf(patterns []policy.Pattern) (gaps []string) {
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
