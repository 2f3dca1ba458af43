package claudecode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/client/settings"
)

// addSandboxSettings returns each addition as its key below "sandbox", and for a list a blank and the item.
func addSandboxSettings(project string, wanted sandboxing.Wanted) (added []string, err error) {
	own := loadSandboxSettings(project)
	switchesOn := wanted.SwitchOn && own.Sandbox.Enabled == nil
	if !switchesOn && (own.Sandbox.Enabled == nil || !*own.Sandbox.Enabled) {
		return nil, nil
	}
	file, err := settings.Load(filepath.Join(project, localSettings), settings.Dialect{BOM: true})
	if err != nil {
		return nil, err
	}
	if switchesOn {
		// The client goes on asking as it did, and a dev server can still listen.
		for _, flag := range []struct {
			key   string
			value bool
		}{{"enabled", true}, {"autoAllowBashIfSandboxed", false}, {"network.allowLocalBinding", true}} {
			if file.Find(pathOf(flag.key)...) != nil {
				continue
			}
			if err := file.SetBool(flag.value, pathOf(flag.key)...); err != nil {
				return nil, err
			}
			added = append(added, flag.key)
		}
	}
	shown := []string{wanted.Launchers}
	// An exception would lift the person's own denials too.
	if !slices.ContainsFunc(slices.Concat(own.Sandbox.Filesystem.DenyRead, own.Permissions.Deny), mayDenyReadInProject) {
		shown = append(shown, wanted.Shown...)
	}
	var excluded []string
	for _, rule := range wanted.Unconfined {
		excluded = append(excluded, strings.TrimSuffix(rule, "*")+":*")
	}
	for _, list := range []struct {
		key   string
		items []string
	}{
		{"excludedCommands", excluded},
		{"filesystem.denyRead", wanted.Hidden},
		{"filesystem.allowRead", shown},
		{"filesystem.allowWrite", wanted.Writable},
		{"filesystem.denyWrite", wanted.ReadOnly(slices.Concat(wanted.Writable, absolute(project, own.Sandbox.Filesystem.AllowWrite)))},
		{"network.allowedDomains", wanted.Hosts},
		{"network.deniedDomains", wanted.ClosedHosts},
	} {
		for _, item := range list.items {
			if isNew, err := file.AddString(item, pathOf(list.key)...); err != nil {
				return nil, err
			} else if isNew {
				added = append(added, list.key+" "+item)
			}
		}
	}
	return added, file.Save()
}

func pathOf(key string) []string { return strings.Split("sandbox."+key, ".") }

// mayDenyReadInProject takes a path of denyRead or a permission rule. One in a dot folder of the home is taken to be elsewhere.
func mayDenyReadInProject(denial string) bool {
	tool, path, isRule := strings.Cut(denial, "(")
	if !isRule {
		path = denial
	}
	return (!isRule || tool == "Read") && strings.ContainsAny(path, "/.*") && !strings.HasPrefix(path, "~/.")
}

func removeSandboxSettings(project string, added []string) error {
	file, err := settings.Load(filepath.Join(project, localSettings), settings.Dialect{BOM: true})
	if err != nil {
		return err
	}
	for _, addition := range added {
		if key, item, isItem := strings.Cut(addition, " "); isItem {
			file.RemoveString(item, pathOf(key)...)
		} else if key != "enabled" || settings.Decoded[bool](file.Find(pathOf(key)...)) {
			// A person who has switched the sandbox off since has the last word.
			file.Remove(pathOf(key)...)
		}
	}
	if file.IsChanged() && file.IsEmpty() && !settings.IsLink(file.Path) {
		return os.Remove(file.Path)
	}
	return file.Save()
}
