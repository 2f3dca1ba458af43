package claudecode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

var ownSandbox = sandboxing.Sandbox{
	File: localSettings, Variable: "SANDBOX_RUNTIME",
	// Its worktrees lie in .claude.
	Guards: []string{".claude", ".git"},
	// It removes a commondir after each call. Git could not start with that name taken.
	Protects: []string{".claude/settings.json", ".git/config.worktree", ".git/commondir"},
	Inspect:  inspectSandbox, Add: addSandboxSettings, Remove: removeSandboxSettings,
	Limits: []string{
		"the launcher starts inside it, so what no hook sees, such as a skill's script, is held by it but neither judged nor logged",
		"Remit's own commands cannot reach their home from inside it",
	},
}

// sandboxSettings are those of all files together, or of one.
type sandboxSettings struct {
	Sandbox struct {
		Enabled, AllowUnsandboxedCommands *bool
		ExcludedCommands                  []string
		Filesystem                        struct{ DenyRead, AllowRead, DenyWrite, AllowWrite []string }
		Network                           struct{ DeniedDomains []string }
	}
	Permissions struct{ Deny, AdditionalDirectories []string }
	// weakened names a key whose effect Remit does not know.
	weakened string
}

// loadSandboxSettings merges the files as the client does for a session started in dir: lists unite, and the strongest value wins.
func loadSandboxSettings(dir string) (all sandboxSettings) {
	user, _ := userSettings.Path() // With no home there is no such file.
	top, _ := git.MainCheckout(dir)
	paths := []string{user, filepath.Join(dir, ".claude", "settings.json"), filepath.Join(top, localSettings), filepath.Join(dir, localSettings)}
	var contents [][]byte
	for _, path := range append(slices.Compact(paths), managedFiles()...) {
		if content, err := os.ReadFile(path); err == nil {
			contents = append(contents, bytes.TrimPrefix(content, []byte("\ufeff")))
		}
	}
	// The usual case is spared the parsing.
	if !slices.ContainsFunc(contents, func(content []byte) bool { return bytes.Contains(content, []byte(`"sandbox"`)) }) {
		return all
	}
	return mergeSandboxSettings(contents)
}

func mergeSandboxSettings(contents [][]byte) (all sandboxSettings) {
	for _, content := range contents {
		var one sandboxSettings
		if json.Unmarshal(content, &one) != nil {
			continue // Nor does the client load it.
		}
		to, from := &all.Sandbox, &one.Sandbox
		to.Enabled, to.AllowUnsandboxedCommands = cmp.Or(from.Enabled, to.Enabled), cmp.Or(from.AllowUnsandboxedCommands, to.AllowUnsandboxedCommands)
		to.ExcludedCommands = append(to.ExcludedCommands, from.ExcludedCommands...)
		to.Filesystem.DenyRead = append(to.Filesystem.DenyRead, from.Filesystem.DenyRead...)
		to.Filesystem.AllowRead = append(to.Filesystem.AllowRead, from.Filesystem.AllowRead...)
		to.Filesystem.DenyWrite = append(to.Filesystem.DenyWrite, from.Filesystem.DenyWrite...)
		to.Filesystem.AllowWrite = slices.Concat(to.Filesystem.AllowWrite, from.Filesystem.AllowWrite, one.Permissions.AdditionalDirectories)
		to.Network.DeniedDomains = append(to.Network.DeniedDomains, from.Network.DeniedDomains...)
		all.Permissions.Deny = append(all.Permissions.Deny, one.Permissions.Deny...)
		all.weakened = cmp.Or(all.weakened, unknownKey(content))
	}
	return all
}

// unknownKey takes any key that is set, and not known to be harmless, for one that weakens the sandbox. Several do.
func unknownKey(content []byte) string {
	var file struct{ Sandbox map[string]json.RawMessage }
	_ = json.Unmarshal(content, &file) // It has been parsed once.
	for _, object := range []struct{ name, known string }{
		{"", "enabled autoAllowBashIfSandboxed allowUnsandboxedCommands failIfUnavailable excludedCommands ignoreViolations credentials filesystem network"},
		{"filesystem", "denyRead allowRead denyWrite allowWrite"},
		{"network", "allowedDomains deniedDomains allowLocalBinding allowManagedDomainsOnly"},
	} {
		members := file.Sandbox
		if object.name != "" {
			members = nil
			_ = json.Unmarshal(file.Sandbox[object.name], &members) // An absent object has no keys.
		}
		for key, value := range members {
			if !slices.Contains(strings.Fields(object.known), key) && string(value) != "false" && string(value) != "[]" {
				return strings.Replace("sandbox."+object.name+"."+key, "..", ".", 1)
			}
		}
	}
	return ""
}

func inspectSandbox(project string, call *protocol.Event) sandboxing.State {
	dir := project
	if call != nil {
		dir = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), project)
	}
	all := loadSandboxSettings(dir)
	box := &all.Sandbox
	if box.Enabled == nil || !*box.Enabled {
		return sandboxing.State{}
	}
	state := sandboxing.State{
		Position: sandboxing.Inside, Weakened: all.weakened, ClosedHosts: box.Network.DeniedDomains,
		Hidden: box.Filesystem.DenyRead, Shown: box.Filesystem.AllowRead, ReadOnly: box.Filesystem.DenyWrite,
		Writable: absolute(dir, box.Filesystem.AllowWrite),
	}
	switch {
	case call == nil:
	case call.Arguments.Flag("dangerouslyDisableSandbox") && !settings.IsOff(box.AllowUnsandboxedCommands):
		state.Position = sandboxing.Outside
	case slices.ContainsFunc(box.ExcludedCommands, func(rule string) bool { return mayExclude(rule, call.Calls[0].Input.Command) }):
		state.Position = sandboxing.Unsure
	}
	return state
}

func absolute(dir string, folders []string) (names []string) {
	home, _ := os.UserHomeDir()
	for _, folder := range folders {
		if rest, inHome := strings.CutPrefix(folder, "~"); inHome {
			folder = home + rest
		} else if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		names = append(names, filepath.Clean(strings.TrimSuffix(folder, "/**")))
	}
	return names
}

// mayExclude errs towards yes: how the client matches a compound command against excludedCommands varies by version.
func mayExclude(rule, command string) bool {
	start, _, _ := strings.Cut(strings.TrimSuffix(rule, ":*"), "*")
	isCutShort := !strings.HasSuffix(rule, ":*") && start != rule && !strings.HasSuffix(start, " ")
	command = strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(command)
	words := strings.FieldsFunc(command, func(r rune) bool { return r <= ' ' || strings.ContainsRune(";&|()<>`", r) })
	return !slices.ContainsFunc(strings.Fields(start), func(word string) bool {
		return !slices.Contains(words, word) && (!isCutShort || !strings.Contains(command, word))
	})
}
