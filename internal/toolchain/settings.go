package toolchain

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/policy/secret"
)

// settings are the person's own, for the tools that build and check a project.
var settings = []place{
	"$npm_config_userconfig|$NPM_CONFIG_USERCONFIG|~/.npmrc", "$XDG_CONFIG_HOME/pnpm/rc", "$XDG_CONFIG_HOME/pnpm/config.yaml",
	"~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml",
	"$PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf", "~/.pip/pip.conf", "$UV_CONFIG_FILE|$XDG_CONFIG_HOME/uv/uv.toml",
	"$XDG_CONFIG_HOME/uv/.python-version", "$XDG_CONFIG_HOME/pypoetry/config.toml", "$XDG_CONFIG_HOME/ruff/ruff.toml", "~/.condarc", "~/.python-version",
	"$GOENV|$XDG_CONFIG_HOME/go/env", "$CARGO_HOME/config.toml", "$CARGO_HOME/config", "$RUSTUP_HOME/settings.toml",
	"~/.m2/settings.xml", "~/.m2/toolchains.xml", "$GRADLE_USER_HOME/gradle.properties", "$GRADLE_USER_HOME/init.gradle", "~/.gemrc", "~/.bundle/config",
	"~/.tool-versions", "~/.nvmrc", "$XDG_CONFIG_HOME/mise/config.toml", "$XDG_CONFIG_HOME/ccache/ccache.conf", "~/.editorconfig", "$RIPGREP_CONFIG_PATH",
}

// bundles hold the authorities that the person trusts.
var bundles = []place{"$SSL_CERT_FILE", "$NODE_EXTRA_CA_CERTS", "$REQUESTS_CA_BUNDLE", "$CURL_CA_BUNDLE", "$GIT_SSL_CAINFO", "$PIP_CERT"}

// largestSettings is the size past which a file is not searched for credentials.
const largestSettings = 1 << 20

func (s *survey) findSettings() {
	for _, p := range slices.Concat(settings, bundles) {
		s.openSettings(p.in(s.getenv))
	}
}

// Credentials returns those that the sandbox leaves out of the person's settings. Outside it a tool may print them, as `pip config list` does.
func Credentials(getenv func(name string) string, reveals func(key string) bool) (found []secret.Credential) {
	for _, p := range settings {
		name := p.in(getenv)
		if content := readStart(name, largestSettings); content != "" {
			shown := withoutLiterals(name, content)
			isShown := func(credential secret.Credential) bool { return strings.Contains(shown, credential.Value) }
			if shown != content {
				found = append(found, slices.DeleteFunc(secret.InFile(name, content, reveals), isShown)...)
			}
		}
	}
	return found
}

func (s *survey) openSettings(name string) { s.openRedacted(name, withoutLiterals) }

// openRedacted shows a file, without any credential that it holds, and reports whether it is the person's own.
func (s *survey) openRedacted(name string, redact func(name, content string) string) bool {
	if !s.watch(name) {
		return false
	}
	t := s.follow(name)
	if !s.isPersons(t) {
		return false
	}
	// A link may give the file another name than the one that tells its format.
	if !isInBaseline(t.name) && !s.redact(t.name, func(_, content string) string { return redact(name, content) }) {
		s.add(t.name, File)
	}
	return true
}

// redact reports whether a file holds a credential, and if so shows it without.
func (s *survey) redact(name string, redact func(name, content string) string) bool {
	content := readStart(name, largestSettings)
	shown := redact(name, content)
	if shown != content {
		s.watch(name)
		s.facts = append(s.facts, Fact{Kind: s.kind, Path: name, Form: Redacted, Text: shown, IsProgram: s.resolve(name).isProgram()})
	}
	return shown != content
}

func withoutCredentials(name, content string) string {
	revealsNone := func(string) bool { return false }
	switch {
	case strings.Contains(content, "\x00"):
		return content
	case path.Base(name) == "settings.xml", strings.HasSuffix(name, "/.bundle/config"):
		// These name a login in ways that only their own parser knows.
		return secret.StandIn(name, content, revealsNone)
	}
	return secret.RedactSettings(name, content)
}

// withoutLiterals is withoutCredentials for a file that may be a script, which must go on working.
func withoutLiterals(name, content string) string {
	if !strings.Contains(content, "\x00") && (strings.HasPrefix(content, "#!") || isScriptName(name)) {
		return secret.RedactCode(content)
	}
	return withoutCredentials(name, content)
}
