package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/remit/internal/setup/project"
)

const (
	codexHooks     = ".codex/hooks.json"
	codexConfig    = ".codex/config.toml"
	codexTrustStep = "start codex here, trust the project, and approve the hook under /hooks"
)

func codex() *Client {
	return &Client{
		Name: "codex", Title: "Codex",
		Settings: codexHooks, Event: "PreToolUse", ShellTool: "Bash",
		NextStep:       "Codex skips a hook until you trust it: " + codexTrustStep + ".",
		inMainCheckout: true,
		matcher:        "*",
		handler:        handler{Timeout: hookTimeout, OnFailure: "block"},
		variable:       &variableFile{name: codexConfig, add: addToCodexConfig},
		serverFiles:    codexServerFiles,
		obstacles:      codexObstacles,
	}
}

// codexSettings is the part of a config.toml that bears on the hook.
type codexSettings struct {
	Features struct {
		Hooks      *bool
		CodexHooks *bool `toml:"codex_hooks"`
	}
	Projects map[string]struct {
		TrustLevel string `toml:"trust_level"`
	}
	Hooks struct {
		State map[string]struct {
			Enabled     *bool
			TrustedHash string `toml:"trusted_hash"`
		}
	}
	ManagedHooksOnly bool `toml:"allow_managed_hooks_only"`
	Environment      struct {
		Set map[string]string
	} `toml:"shell_environment_policy"`
}

func parseCodexSettings(content string) (settings codexSettings, err error) {
	err = toml.Unmarshal([]byte(strings.TrimPrefix(content, bom)), &settings)
	return settings, err
}

// addToCodexConfig adds one line. TOML allows it in only one place, which
// depends on the tables already there, so each place is tried on the parser.
func addToCodexConfig(_, content, agent string) (string, error) {
	settings, err := parseCodexSettings(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", codexConfig, err)
	}
	if settings.Environment.Set[agentVariable] == agent {
		return content, nil
	}
	const key = "shell_environment_policy.set." + agentVariable
	assignment := key + " = " + strconv.Quote(agent)
	candidates := []string{withLine(content, 0, assignment)}
	offset := 0
	for line := range strings.Lines(content) {
		offset += len(line)
		table, _, _ := strings.Cut(strings.TrimLeft(line, bom+"[ \t"), "]")
		if rest, ok := strings.CutPrefix(assignment, table+"."); ok {
			candidates = append(candidates, withLine(content, offset, rest))
		}
	}
	for _, candidate := range candidates {
		if settings, err := parseCodexSettings(candidate); err == nil && settings.Environment.Set[agentVariable] == agent {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("set %s in %s yourself", assignment, codexConfig)
}

func codexObstacles(dir string, entry Entry) ([]Obstacle, error) {
	home, err := userFolder("CODEX_HOME", ".codex")
	if err != nil {
		return nil, err
	}
	userConfig := filepath.Join(home, "config.toml")
	var user codexSettings
	var obstacles []Obstacle
	for _, path := range []string{"/etc/codex/requirements.toml", "/etc/codex/config.toml", userConfig, filepath.Join(dir, codexConfig)} {
		content, err := readFile(path)
		if err != nil {
			return nil, err
		}
		settings, err := parseCodexSettings(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if isOff(settings.Features.Hooks) || isOff(settings.Features.CodexHooks) {
			obstacles = append(obstacles, disabledBy("features.hooks", path))
		}
		if settings.ManagedHooksOnly {
			obstacles = append(obstacles, disabledBy("allow_managed_hooks_only", path))
		}
		if path == userConfig {
			user = settings
		}
	}

	if !project.Has(dir, ".codex") {
		obstacles = append(obstacles, Obstacle{
			Problem: "this worktree has no .codex folder, so Codex does not look for the main checkout's hook",
			Fix:     "run here: remit install codex", Certain: true,
		})
	}
	state := user.Hooks.State[fmt.Sprintf("%s:pre_tool_use:%d:%d", entry.file, entry.group, entry.position)]
	switch {
	case isOff(state.Enabled):
		obstacles = append(obstacles, Obstacle{Problem: "the hook is disabled in " + userConfig, Fix: "enable it under /hooks", Certain: true})
	case state.TrustedHash != codexHash(entry.Command) || !user.trusts(dir):
		obstacles = append(obstacles, Obstacle{Problem: "the hook is not trusted yet, so Codex skips it", Fix: codexTrustStep, Certain: true})
	}
	return obstacles, nil
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

// trusts looks for the folder itself, then for its repository's main checkout.
func (s codexSettings) trusts(dir string) bool {
	if own, ok := s.Projects[dir]; ok {
		return own.TrustLevel == "trusted"
	}
	top, _ := mainCheckout(dir)
	return s.Projects[top].TrustLevel == "trusted"
}

// codexHash is the fingerprint under which Codex records its trust in an intact
// entry: that of compact JSON with sorted keys and the defaults filled in.
func codexHash(command string) string {
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(command) // a string always encodes
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil,
		`{"event_name":"pre_tool_use","hooks":[{"async":false,"command":%s,"onFailure":"block","timeout":%d,"type":"command"}],"matcher":"*"}`,
		bytes.TrimSpace(identity.Bytes()), hookTimeout)))
}
