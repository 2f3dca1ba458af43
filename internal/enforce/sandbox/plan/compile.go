package plan

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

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
	// Discarded are the folders that a call with no code removes whole. The protected config in them is left to go too.
	Discarded []string
}

// Compile returns the file system for a call under a policy.
func Compile(p *policy.Policy, options Options) (*Plan, error) {
	p = withBaseline(p)
	w := walker{policy: p, discarded: options.Discarded, exempt: func(name string) bool { return options.AllowGitConfig && isGitMetadata(p.Projects, name) }}
	cursors := cursorsOf(p, options)
	if options.Proved {
		for i := range cursors {
			cursors[i].reserves = false
		}
	}
	if err := w.walk(cursors); err != nil {
		return nil, err
	}
	plan := &Plan{Pins: w.pins, Gaps: gapsOf(p)}
	for _, mount := range w.mounts {
		plan.put(mount)
	}
	plan.addCaches(&w)
	plan.addTemp()
	plan.addWorkingFolder(options.Dir)
	plan.settle()
	plan.addPins()
	for _, project := range p.Projects {
		plan.accommodateGit(project)
	}
	return plan, nil
}

// withBaseline returns a copy of the policy in which it and its ceilings also
// grant the baseline, and protect what a project's protected config links to.
func withBaseline(p *policy.Policy) *policy.Policy {
	baseline := policy.Rules{Grants: []policy.Grant{{Grant: rawx.Grant{
		ID: "baseline", Paths: rawx.Scope{Allow: governor.SettlePatterns(Baseline())}, Allowed: rawx.Read,
	}}}}
	widened := p.Map(func(rules policy.Rules) policy.Rules { return rules.With(baseline) })
	for _, project := range p.Projects {
		protectedConfig := protectedConfigIn(text.EscapeGlob(project))
		linked := governor.SettlePatterns(protectedConfig)[len(protectedConfig):]
		widened.Protection.ReadOnly = slices.Concat(widened.Protection.ReadOnly, linked)
	}
	return widened
}

// protectedConfigIn returns the patterns of the protected config directly in the folders that a pattern matches.
func protectedConfigIn(folders string) (patterns []string) {
	for _, pattern := range policy.ProtectedConfig() {
		if rest, isAnywhere := strings.CutPrefix(pattern, "/**/"); isAnywhere {
			// Git's own folder is large, and holds these only one level down.
			rest = strings.Replace(rest, ".git/**/", ".git/{,worktrees/*/}", 1)
			patterns = append(patterns, path.Join(folders, rest))
		}
	}
	return patterns
}

func clientFolders() []string { return []string{".claude", ".codex", ".gemini"} }

// cursorsOf returns a cursor for every pattern at which access can change.
func cursorsOf(p *policy.Policy, options Options) []cursor {
	cursors := slices.Concat(
		newCursors(closing, true, p.Protection.Private...),
		newCursors(closing, false, p.Protection.ReadOnly...),
		newCursors(closing, false, p.Confirm.Writes...),
		newCursors(never, true, p.Never.Paths...),
		newCursors(except, false, p.Never.Except...),
		newCursors(closing, false, slices.DeleteFunc(policy.ProtectedConfig(), func(s string) bool { return strings.HasPrefix(s, "/**/") })...),
	)
	// Protected config may lie anywhere. It is sought at the top of each writable tree, and two levels into a project.
	home := text.EscapeGlob(cmp.Or(options.UserHome, "/"))
	folders := []string{home}
	for _, grant := range p.GrantsThatApply(true) {
		cursors = slices.Concat(cursors, newCursors(opening, false, grant.Paths.Allow...), newCursors(closing, true, grant.Paths.Deny...))
		for _, pattern := range grant.Paths.Allow {
			if root, _ := text.SplitGlob(pattern); grant.Allowed.Contains(rawx.Write) {
				folders = append(folders, text.EscapeGlob(cmp.Or(root, "/")))
			}
		}
	}
	var reserved []string
	for _, name := range clientFolders() {
		reserved = append(reserved, path.Join(home, name))
	}
	for _, project := range p.Projects {
		project = text.EscapeGlob(project)
		folders = append(folders, project, project+"/*", project+"/*/*")
		for _, name := range append(clientFolders(), ".mcp.json", ".git", ".git/hooks", ".git/commondir") {
			reserved = append(reserved, path.Join(project, name))
		}
	}
	slices.Sort(folders)
	configFiles := newCursors(protectedConfig, false, protectedConfigIn("/")...)
	for _, folder := range newCursors(protectedConfig, false, slices.Compact(folders)...) {
		for _, file := range configFiles {
			cursors = append(cursors, cursor{role: protectedConfig, rest: slices.Concat(folder.rest, file.rest)})
		}
	}
	cursors = append(cursors, newCursors(closing, true, reserved...)...)
	for _, ceiling := range p.Ceilings {
		for _, c := range cursorsOf(ceiling, options) {
			// One policy's exception does not lift another's `never`.
			switch c.role {
			case never:
				c.role = closing
			case except:
				c.role = opening
			}
			cursors = append(cursors, c)
		}
	}
	return cursors
}

// addCaches makes the writable trees that do not exist yet, as a toolchain's cache may not.
func (p *Plan) addCaches(w *walker) {
	for _, grant := range w.policy.GrantsThatApply(true) {
		for _, pattern := range grant.Paths.Allow {
			root, rest := text.SplitGlob(pattern)
			if rest != "/**" || root == "" || !grant.Allowed.Contains(rawx.Write) || p.Enclosing(root).Access.Contains(rawx.Write) {
				continue
			}
			// A client's folders are its own to make.
			isClients := slices.ContainsFunc(clientFolders(), func(name string) bool { return strings.Contains(root, "/"+name+"/") })
			resolved, resolveErr := w.resolver.Resolve("/", root)
			if _, err := os.Lstat(root); !errors.Is(err, fs.ErrNotExist) || isClients || resolveErr != nil || resolved.Name != root {
				continue
			}
			if access := w.access(path.Join(root, anyName)); access.Contains(rawx.Write) {
				p.put(Mount{Path: root, Kind: Cache, Access: access})
			}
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
func gapsOf(p *policy.Policy) (gaps []string) {
	closed := slices.Clone(p.Never.Paths)
	for _, grant := range p.GrantsThatApply(true) {
		closed = append(closed, grant.Paths.Deny...)
	}
	closed = slices.DeleteFunc(closed, func(pattern string) bool { return isLiteral(pattern) || strings.HasPrefix(pattern, "/proc/") })
	if len(closed) > 0 {
		gaps = append(gaps, "these globs hide the files that exist when a call starts, not those made while it runs: "+strings.Join(closed, ", "))
	}
	if len(p.Confirm.Writes) > 0 {
		gaps = append(gaps, "confirm.writes makes existing files read-only; a program can still create one that is absent")
	}
	return gaps
}
