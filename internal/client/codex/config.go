package codex

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/remit/internal/client/settings"
)

// config is the part of a config.toml that bears on the hook.
type config struct {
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

func parseConfig(content string) (file config, err error) {
	_, body := settings.CutBOM(content)
	err = toml.Unmarshal([]byte(body), &file)
	return file, err
}

// addAgent adds one line. TOML allows it in only one place, which
// depends on the tables already there, so each place is tried on the parser.
func addAgent(_, content, agent string) (string, error) {
	file, err := parseConfig(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", configFile, err)
	}
	if file.Environment.Set[settings.AgentVariable] == agent {
		return content, nil
	}
	const key = "shell_environment_policy.set." + settings.AgentVariable
	assignment := key + " = " + strconv.Quote(agent)
	candidates := []string{settings.WithLine(content, 0, assignment)}
	mark, body := settings.CutBOM(content)
	offset := len(mark)
	for line := range strings.Lines(body) {
		offset += len(line)
		table, _, _ := strings.Cut(strings.TrimLeft(line, "[ \t"), "]")
		if rest, ok := strings.CutPrefix(assignment, table+"."); ok {
			candidates = append(candidates, settings.WithLine(content, offset, rest))
		}
	}
	for _, candidate := range candidates {
		if file, err := parseConfig(candidate); err == nil && file.Environment.Set[settings.AgentVariable] == agent {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("set %s in %s yourself", assignment, configFile)
}
