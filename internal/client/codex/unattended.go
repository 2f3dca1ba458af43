package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/client/unattended"
)

var inSandbox = unattended.Profile{
	Folder: ".codex", Variable: folderVariable, History: "sessions", Helpers: "tmp",
	Shown:   []string{"AGENTS.md", "AGENTS.override.md", "rules", "agents", "prompts"},
	Prepare: prepareStart,
}

// runSettings switch off Codex's own sandbox, which cannot start inside Remit's, and its calls to hosts other than the model's.
var runSettings = []string{
	`sandbox_mode="danger-full-access"`, "features.shell_snapshot=false", "features.plugins=false", "features.apps=false",
	"analytics.enabled=false", "check_for_update_on_startup=false",
}

func prepareStart(s *unattended.Start) error {
	file := s.File("config.toml")
	content, err := settings.ReadFile(file)
	if err != nil {
		return err
	}
	own := unattended.Object{}
	if _, body := settings.CutBOM(content); body != "" {
		if err := toml.Unmarshal([]byte(body), &own); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	s.HideKeys(file, own, "experimental_bearer_token")
	for _, setting := range runSettings {
		override(own, setting)
	}
	copied, err := toml.Marshal(own)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	s.Settings["config.toml"] = string(copied)
	login, err := s.CopyLogin("auth.json", "OPENAI_API_KEY", "access_token", "id_token")
	if err != nil {
		return err
	}
	if s.Is("codex") {
		s.Argv = withoutOwnSandbox(s.Argv)
		applyOptions(own, s.Argv)
	}
	return findModel(s, own, login)
}

// findModel goes by the person's settings and options, and never by the project's, which would get the key.
func findModel(s *unattended.Start, own, login unattended.Object) error {
	name := cmp.Or(own.Text("profiles", own.Text("profile"), "model_provider"), own.Text("model_provider"))
	provider := own.At("model_providers", name)
	if key := provider.Text("env_key"); key != "" {
		s.TakeKeys(key)
	} else {
		s.TakeKeys("CODEX_API_KEY", "OPENAI_API_KEY")
	}
	if address := cmp.Or(provider.Text("base_url"), own.Text("openai_base_url"), s.Getenv("OPENAI_BASE_URL")); address != "" {
		return s.AddModel(address)
	}
	if login.Text("tokens", "access_token") != "" {
		return s.AddModel("https://api.openai.com", cmp.Or(own.Text("chatgpt_base_url"), "https://chatgpt.com"))
	}
	return s.AddModel("https://api.openai.com")
}

// applyOptions adds to the settings what a command line says of them.
func applyOptions(own unattended.Object, argv []string) {
	for i, word := range argv {
		option, value, isJoined := strings.Cut(word, "=")
		if !isJoined && i+1 < len(argv) {
			value = argv[i+1]
		}
		switch option {
		case "--":
			return
		case "-c", "--config":
			override(own, value)
		case "-p", "--profile":
			own["profile"] = value
		}
	}
}

// override applies KEY=VALUE, whose value is TOML or else plain text.
func override(own unattended.Object, setting string) {
	key, spelt, _ := strings.Cut(setting, "=")
	parsed := map[string]any{"value": strings.TrimSpace(spelt)}
	_ = toml.Unmarshal([]byte("value="+spelt), &parsed) // The plain text then stays.
	keys := strings.Split(strings.TrimSpace(key), ".")
	own.At(keys[:len(keys)-1]...)[keys[len(keys)-1]] = parsed["value"]
}

// withoutOwnSandbox drops the options by which Codex would let a command write in a sandbox of its own.
func withoutOwnSandbox(argv []string) (kept []string) {
	for i := 0; i < len(argv); i++ {
		switch word := argv[i]; {
		case word == "--":
			return append(kept, argv[i:]...)
		case word == "--full-auto", word == "--sandbox=workspace-write":
		case slices.Contains([]string{"-s", "--sandbox"}, word) && i+1 < len(argv) && argv[i+1] == "workspace-write":
			i++
		default:
			kept = append(kept, word)
		}
	}
	return kept
}
