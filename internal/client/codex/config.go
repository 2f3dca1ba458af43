package codex

import (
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
		State map[string]hookState
	}
	ManagedHooksOnly bool `toml:"allow_managed_hooks_only"`
}

// hookState is what the person has said of one hook.
type hookState struct {
	Enabled     *bool
	TrustedHash string `toml:"trusted_hash"`
}

func parseConfig(content string) (file config, err error) {
	_, body := settings.CutBOM(content)
	err = toml.Unmarshal([]byte(body), &file)
	return file, err
}
