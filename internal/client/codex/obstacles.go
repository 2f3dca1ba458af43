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
	userConfig := filepath.Join(home, "config.toml")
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

	if _, err := os.Lstat(filepath.Join(dir, ".codex")); err != nil {
		obstacles = append(obstacles, settings.Obstacle{
			Problem: "this worktree has no .codex folder, so Codex does not look for the main checkout's hook",
			Fix:     "run here: remit install codex", Certain: true,
		})
	}
	state := user.Hooks.State[fmt.Sprintf("%s:pre_tool_use:%d:%d", entry.File, entry.Group, entry.Position)]
	switch {
	case settings.IsOff(state.Enabled):
		obstacles = append(obstacles, settings.Obstacle{Problem: "the hook is disabled in " + userConfig, Fix: "enable it under /hooks", Certain: true})
	case state.TrustedHash != trustHash(entry.Command) || !user.trusts(dir):
		obstacles = append(obstacles, settings.Obstacle{Problem: "the hook is not trusted yet, so Codex skips it", Fix: trustStep, Certain: true})
	}
	return obstacles, nil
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
func trustHash(command string) string {
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(command) // a string always encodes
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil,
		`{"event_name":"pre_tool_use","hooks":[{"async":false,"command":%s,"onFailure":"block","timeout":%d,"type":"command"}],"matcher":"*"}`,
		bytes.TrimSpace(identity.Bytes()), settings.HookTimeout)))
}
