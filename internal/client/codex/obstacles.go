package codex

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

func findObstacles(dir string, entry settings.Entry) ([]settings.Obstacle, error) {
	home, err := settings.UserFolder(folderVariable, ".codex")
	if err != nil {
		return nil, err
	}
	userConfig, err := filepath.Abs(filepath.Join(home, "config.toml"))
	if err != nil {
		return nil, err
	}
	var user config
	var obstacles []settings.Obstacle
	for _, path := range []string{"/etc/codex/requirements.toml", "/etc/codex/config.toml", userConfig, filepath.Join(dir, configFile)} {
		content, err := settings.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file, err := parseConfig(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if settings.IsOff(file.Features.Hooks) || settings.IsOff(file.Features.CodexHooks) {
			obstacles = append(obstacles, settings.DisabledBy("features.hooks", path))
		}
		if file.ManagedHooksOnly {
			obstacles = append(obstacles, settings.DisabledBy("allow_managed_hooks_only", path))
		}
		if path == userConfig {
			user = file
		}
	}

	isUsers := filepath.Dir(entry.File) == filepath.Dir(userConfig)
	if _, err := os.Lstat(filepath.Join(dir, ".codex")); err != nil && !isUsers {
		obstacles = append(obstacles, settings.Obstacle{
			Problem: "this worktree has no .codex folder, so Codex does not look for the main checkout's hook",
			Fix:     "run here: remit install codex", Certain: true,
		})
	}
	event, what, judges := "pre_tool_use", "the hook", true
	switch entry.Event {
	case "UserPromptSubmit":
		event, what, judges = "user_prompt_submit", "the hook that checks memory files", false
	case "PostToolUse":
		event, what, judges = "post_tool_use", "the hook that follows each call and masks its result", false
	case "SessionStart":
		event, what, judges = "session_start", "the hook for a session's start", false
	}
	state := user.stateOf(entry, event)
	switch {
	case settings.IsOff(state.Enabled):
		obstacles = append(obstacles, settings.Obstacle{Problem: what + " is disabled in " + userConfig, Fix: "enable it under /hooks", Certain: judges})
	case state.TrustedHash != trustHash(entry.Command, event, judges):
		obstacles = append(obstacles, settings.Obstacle{Problem: what + " is not trusted yet, so Codex skips it", Fix: trustStep, Certain: judges})
	case !isUsers && !user.trusts(dir):
		obstacles = append(obstacles, settings.Obstacle{
			Problem: "the project is not trusted yet, so Codex skips its hook", Fix: "start codex here, and trust the project", Certain: true,
		})
	}
	return obstacles, nil
}

// stateOf looks under both names of the entry's folder, since Codex resolves the links in a CODEX_HOME.
func (c config) stateOf(entry settings.Entry, event string) hookState {
	key := fmt.Sprintf("%s:%s:%d:%d", filepath.Base(entry.File), event, entry.Group, entry.Position)
	folder := filepath.Dir(entry.File)
	if state, ok := c.Hooks.State[filepath.Join(folder, key)]; ok {
		return state
	}
	folder, _ = filepath.EvalSymlinks(folder) // if it fails, nothing matches
	return c.Hooks.State[filepath.Join(folder, key)]
}

// trusts looks for the folder itself, then for its repository's main checkout.
func (c config) trusts(dir string) bool {
	if own, ok := c.Projects[dir]; ok {
		return own.TrustLevel == "trusted"
	}
	top, _ := git.MainCheckout(dir)
	return c.Projects[top].TrustLevel == "trusted"
}

// trustHash is the fingerprint under which Codex records its trust in an intact
// entry: that of compact JSON with sorted keys and the defaults filled in.
func trustHash(command, event string, judges bool) string {
	var onFailure, matcher string
	if judges {
		onFailure, matcher = `"onFailure":"block",`, `,"matcher":"*"`
	}
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(command) // a string always encodes
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil,
		`{"event_name":%q,"hooks":[{"async":false,"command":%s,%s"timeout":%d,"type":"command"}]%s}`,
		event, bytes.TrimSpace(identity.Bytes()), onFailure, settings.HookTimeout, matcher)))
}
