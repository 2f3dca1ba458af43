package secret

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path"
	"slices"
	"strings"
)

// standInWord is in the values of a stand-in, so that a program's error shows where one came from.
const standInWord = "remit-stand-in"

// StandInOfLength returns a value of so many bytes that [IsStandIn] knows, if they are at least eight.
func StandInOfLength(size int) string { return (standInWord + strings.Repeat("x", size))[:size] }

// IsStandIn reports whether a credential is one of Remit's dummies.
func IsStandIn(text string) bool {
	return strings.Contains(text, standInWord[:8]) || len(text) >= 16 && strings.Trim(text, "a") == ""
}

// Sent is a key whose real value a proxy may put in the place of its stand-in.
type Sent struct{ Key, StandIn, Value string }

// NewSent returns a key of a file or, if source is "", of the environment. Its stand-in tells nothing of its value but the shape.
func NewSent(source, key, value string) Sent {
	digest := sha256.Sum256([]byte(source + "\x00" + key))
	standIn := value[:tokenPrefix(value)] + standInWord + "-" + hex.EncodeToString(digest[:4])
	return Sent{key, standIn + strings.Repeat("x", max(0, min(len(value), 128)-len(standIn))), value}
}

// StandIn returns a file with the keys and the shape of a secret one, and dummy values for all keys but the revealed ones.
// A package manager's config keeps its settings too. It leaves out comments, and whatever it cannot parse.
func StandIn(name, content string, reveals func(key string) bool) string {
	standIn, _ := StandInSending(name, content, reveals, nil)
	return standIn
}

// StandInSending is StandIn where some keys are under `secrets.send`. It returns those that the file holds.
func StandInSending(name, content string, reveals func(key string) bool, sentKeys []string) (_ string, sent []Sent) {
	var standIn strings.Builder
	isSettings := IsPackageConfig(name)
	content, _ = fromUTF16(content)
	scan(name, content, func(p piece) {
		switch {
		case p.kind == structure, p.kind == value && reveals(p.key):
			standIn.WriteString(p.text)
		case p.kind == value && p.text != "" && slices.Contains(sentKeys, p.key):
			sent = append(sent, NewSent(name, p.key, p.text))
			standIn.WriteString(sent[len(sent)-1].StandIn)
		case p.kind == privateKey:
			standIn.WriteString("\ncmVtaXQtc3RhbmQtaW4=\n")
		case p.kind == value && isSettings:
			standIn.WriteString(withoutCredentials(p))
		case p.kind == value:
			standIn.WriteString(dummy(p))
		}
	})
	return standIn.String(), sent
}

// VariableStandIn returns a dummy for a variable that holds a credential. It returns "" if programs do better without the variable:
// where it only leads to a credential, or is a login that they would send to a host which asks for none.
func VariableStandIn(name, text string) string {
	switch {
	case text == "", isReference(text) && !mayBePassword(text), strings.HasPrefix(name, "GIT_CONFIG_"):
		return ""
	case name == "GITHUB_TOKEN", name == "GH_TOKEN", name == "GITLAB_TOKEN", name == "HF_TOKEN":
		return ""
	case isTelling(name, text):
		return dummy(piece{text: text})
	default:
		return withoutCredentials(piece{text: text})
	}
}

// IsPackageConfig reports whether a file holds a package manager's settings.
func IsPackageConfig(name string) bool {
	switch path.Base(name) {
	case ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", ".bunfig.toml", ".pypirc", "pip.conf", "uv.toml", ".condarc", ".gemrc",
		"settings.xml", "gradle.properties":
		return true
	}
	return strings.HasSuffix(name, "/.cargo/config.toml") || strings.HasSuffix(name, "/.bundle/config")
}

func withoutCredentials(p piece) string {
	// Bundler names a login after its host, and Maven holds a header's in an element named "value".
	isSecret, _ := judgeKey(p.key, p.text)
	isSecret = isSecret || p.key == "value" || strings.HasPrefix(p.key, "BUNDLE_") && strings.Contains(p.text, ":") && !strings.Contains(p.text, "://")
	if isSecret {
		return dummy(p)
	}
	kept := strings.ReplaceAll(Mask(p.text), Masked, standInWord)
	for _, run := range randomRuns(kept) {
		kept = strings.ReplaceAll(kept, run, standInWord)
	}
	return kept
}

// dummy returns a value that passes the checks which the real one is likely to meet at a program's start.
func dummy(p piece) string {
	text := p.text
	isAll := func(set string) bool { return strings.Trim(text, set) == "" }
	variable := strings.TrimSuffix(strings.TrimPrefix(text, "${"), "}")
	switch lower := strings.ToLower(text); {
	case text == "", lower == "true", lower == "false", lower == "null":
		return text
	case len(variable) == len(text)-len("${}") && skip(variable, 0, isWordByte) == len(variable):
		return text
	case isAll("0123456789"):
		return strings.Repeat("1", len(text))
	case isAll("0123456789.+-eE") && len(text) < 32:
		return "1"
	case p.isBare && (text[0] == '[' || text[0] == '{'):
		return text[:1] + map[byte]string{'[': "]", '{': "}"}[text[0]]
	case isAll("0123456789abcdefABCDEF") && len(text) >= 16:
		return strings.Repeat("a", len(text))
	case strings.HasPrefix(text, "{"):
		return "{}"
	}
	if address, err := url.Parse(text); err == nil && address.Host != "" && address.Scheme != "" {
		standIn := url.URL{Scheme: address.Scheme, Host: standInWord + ".invalid"}
		if address.User != nil {
			standIn.User = url.UserPassword(standInWord, standInWord)
		}
		if len(address.Path) > 1 {
			standIn.Path = "/" + standInWord
		}
		return standIn.String()
	}
	if _, domain, isEmail := strings.Cut(text, "@"); isEmail && strings.Contains(domain, ".") && skip(domain, 0, isWordByte) == len(domain) {
		return standInWord + "@example.com"
	}
	standIn := text[:tokenPrefix(text)] + standInWord
	return standIn + strings.Repeat("x", max(0, min(len(text), 128)-len(standIn)))
}
