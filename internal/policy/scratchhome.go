package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/fspath"
	"example.com/remit/rawx"
)

// settingsAtTop matches the names in a home that configure a shell, git or a package manager. A scratch copy of one would
// change what the agent's later calls do, and look like an edit of the person's own.
const settingsAtTop = ".{*rc,*rc.*,*profile,*_login,*_logout,*_aliases,zshenv,zlogin,zlogout,git*,tool-versions,pip,*.conf,*.cfg,*.ini,*.toml,*.yml,*.yaml}"

// nestedSettings are those in folders that hold caches too.
var nestedSettings = []string{
	".bundle/config", ".cargo/config", ".cargo/config.toml", ".m2/settings.xml",
	".gradle/gradle.properties", ".gradle/init.gradle", ".gradle/init.gradle.kts", ".gradle/init.d",
	".config/git", ".config/fish", ".config/zsh", ".config/pip", ".config/uv", ".config/pypoetry", ".config/npm", ".config/pnpm", ".config/yarn",
	".config/go/env", ".config/mise", ".config/direnv", ".config/systemd", ".config/autostart", ".config/environment.d",
}

// isSetting takes a name relative to the home.
func isSetting(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return doublestar.MatchUnvalidated(settingsAtTop, top) || slices.ContainsFunc(nestedSettings, func(setting string) bool { return fspath.Within(setting, name) })
}

// settingsBelow returns the settings that a link in the place of a folder in the home would bring about.
func (a *allowance) settingsBelow(folder string) (names []string) {
	for _, setting := range nestedSettings {
		if name := a.home + "/" + setting; name != folder && folder != a.home && fspath.Within(a.home, folder) && fspath.Within(folder, name) {
			names = append(names, name)
		}
	}
	return names
}

// KeepsInScratchHome reports whether a write goes to the project's scratch home instead of being refused.
// That is so for a hidden name in the home, such as a tool's cache, of which the policy says nothing.
func (f FileAccess) KeepsInScratchHome(file rawx.Resource) bool {
	a := *f.allowance
	hidden, isHidden := strings.CutPrefix(file.Name, a.home+"/.")
	if !isHidden || a.home == "" || isSetting("."+strings.ToLower(hidden)) {
		return false
	}
	top, _, _ := strings.Cut(hidden, "/")
	a.scratch = append(slices.Clip(a.scratch), a.home+"/."+top)
	objections := f.policy.Decide([]Need{Access(rawx.Write, file)}, Circumstances{Confinement: InSandbox(), allowance: &a}).Objections
	return len(objections) > 0 && !slices.ContainsFunc(objections, func(o Objection) bool { return o.Ground != MissingGrant })
}
