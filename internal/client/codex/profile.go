package codex

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/client/settings"
)

const (
	profileName = "remit"
	// The profile lies between these lines, at the top of the project's config.toml.
	profileStart = "# Added by remit install, and renewed by remit permissions sync\n"
	profileEnd   = "# End of Remit's settings\n"

	workspace, readOnly, fullAccess = ":workspace", ":read-only", ":danger-full-access"
)

// permissions is the part of a config.toml that bears on the sandbox.
type permissions struct {
	Default   string `toml:"default_permissions"`
	Mode      string `toml:"sandbox_mode"`
	Workspace struct {
		Network  bool     `toml:"network_access"`
		Writable []string `toml:"writable_roots"`
		NoTmp    bool     `toml:"exclude_slash_tmp"`
		NoTmpdir bool     `toml:"exclude_tmpdir_env_var"`
	} `toml:"sandbox_workspace_write"`
	Permissions map[string]struct {
		Filesystem map[string]any
		Network    struct{ Enabled bool }
	}
}

// configFiles returns those that apply in a project, the strongest last.
func configFiles(project string) []string {
	home, _ := settings.UserFolder(folderVariable, ".codex") // With no home there is no such file.
	return []string{"/etc/codex/config.toml", filepath.Join(home, "config.toml"), filepath.Join(project, configFile)}
}

// loadPermissions merges the files, and sets Default to the profile that they choose in either way.
func loadPermissions(project string) (all permissions, err error) {
	for _, path := range configFiles(project) {
		content, err := settings.ReadFile(path)
		chosen := all.Default
		if all.Default, all.Mode = "", ""; err == nil {
			_, body := settings.CutBOM(content)
			err = toml.Unmarshal([]byte(body), &all)
		}
		if err != nil {
			return all, fmt.Errorf("%s: %w", path, err)
		}
		byMode := map[string]string{"read-only": readOnly, "workspace-write": workspace, "danger-full-access": fullAccess}
		all.Default = cmp.Or(all.Default, byMode[all.Mode], chosen, workspace)
	}
	return all, nil
}

func stateByConfig(project string) sandboxing.State {
	all, err := loadPermissions(project)
	if err == nil && all.Default == fullAccess {
		return sandboxing.State{}
	}
	profile := all.Permissions[all.Default]
	state := sandboxing.State{Position: sandboxing.Inside}
	if !profile.Network.Enabled {
		state.ClosedHosts = []string{"*"}
	}
	for path, access := range profile.Filesystem {
		if access, isEntry := access.(string); isEntry {
			addEntry(&state, path, access)
		}
	}
	return withOpenings(state)
}

// addProfile writes a profile that extends the person's own. It adds grants only to Codex's usual one.
func addProfile(project string, wanted sandboxing.Wanted) (added []string, err error) {
	own, err := loadPermissions(project)
	if err != nil || own.Default == fullAccess {
		return nil, err
	}
	var block strings.Builder
	// The first value of a key stands.
	set := func(key, value string) {
		if line := key + " = " + value + "\n"; !strings.Contains(block.String(), "\n"+key+" = ") {
			block.WriteString(line)
		}
	}
	const profile = "permissions." + profileName
	setAccess := func(access string, paths ...string) {
		for _, path := range paths {
			set(profile+".filesystem."+strconv.Quote(path), strconv.Quote(access))
		}
	}
	block.WriteString(profileStart)
	set("default_permissions", strconv.Quote(profileName))
	set(profile+".extends", strconv.Quote(own.Default))
	writable := slices.Concat(wanted.Writable, own.Workspace.Writable)
	open := slices.Concat(writable, sandboxing.TemporaryFolders(), []string{project})
	protected := slices.DeleteFunc(wanted.ReadOnly(open), isUnmaskable)
	for _, glob := range wanted.HiddenAround() {
		glob, isFilesOnly := strings.CutSuffix(glob, sandboxing.FilesOnly)
		// A glob masks only what exists.
		if !strings.ContainsAny(glob, "*?[") && isUnmaskable(glob) &&
			slices.ContainsFunc(open, func(folder string) bool { return strings.HasPrefix(glob, folder+"/") }) {
			glob = regexp.MustCompile(`\w$`).ReplaceAllString(glob, "[$0]")
		}
		// To Codex a glob matches files, and not the contents of a folder.
		if setAccess("deny", glob); !isFilesOnly && strings.ContainsAny(glob, "*?[") {
			setAccess("deny", glob+"/**")
		}
	}
	switch own.Default {
	case readOnly:
		setAccess("read", slices.DeleteFunc(wanted.ReadOnly(nil), isUnmaskable)...)
	case workspace:
		if own.Workspace.NoTmp || own.Workspace.NoTmpdir {
			return nil, errors.New("a profile would undo the exclusions under sandbox_workspace_write")
		}
		setAccess("read", protected...)
		setAccess("write", writable...)
		// With files hidden, an approval no longer opens the network, so the profile must.
		if own.Workspace.Network || len(wanted.Hosts) > 0 {
			set(profile+".network.enabled", "true")
		}
		if !own.Workspace.Network && len(wanted.Hosts) > 0 {
			for _, host := range wanted.ClosedHosts {
				set(profile+".network.domains."+strconv.Quote(host), `"deny"`)
			}
			for _, host := range wanted.Hosts {
				set(profile+".network.domains."+strconv.Quote(host), `"allow"`)
			}
			// Otherwise a test could not reach a server that it has started.
			set(profile+".network.allow_local_binding", "true")
			set("features.network_proxy", "true")
		}
	}
	return []string{profileName}, settings.EditFile(filepath.Join(project, configFile), func(content string) (string, error) {
		mark, body := settings.CutBOM(content)
		edited := block.String() + profileEnd + body
		var check permissions
		if err := toml.Unmarshal([]byte(edited), &check); err != nil || check.Mode != "" {
			return "", fmt.Errorf("%s has sandbox or feature settings of its own: move them to your user's config.toml", configFile)
		}
		return mark + edited, nil
	})
}

func isUnmaskable(path string) bool {
	_, err := os.Lstat(path)
	return err != nil && !masksAbsentPaths
}

func removeProfile(project string, _ []string) error {
	path := filepath.Join(project, configFile)
	content, err := settings.ReadFile(path)
	before, rest, _ := strings.Cut(content, profileStart)
	switch _, after, found := strings.Cut(rest, profileEnd); {
	case !found:
		return err
	case before+after == "" && !settings.IsLink(path):
		return os.Remove(path)
	default:
		return settings.WriteFile(path, before+after)
	}
}
