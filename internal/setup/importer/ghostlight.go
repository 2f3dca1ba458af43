package importer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	maxManifestSize = 1 << 20
	sacredDomains   = "content.security.sacred_domains"
	// grantPrefix marks imported grants, so that the next import can replace them.
	grantPrefix = "ghostlight:"
)

// Ghostlight is what a Ghostlight manifest grants and forbids.
type Ghostlight struct {
	Name       string       `json:"name"`
	Version    string       `json:"version"`
	Grants     []rawx.Grant `json:"grants"`
	NeverHosts []string     `json:"neverHosts"`
	Widenings  []Widening   `json:"widenings"`
	// NotCarried lists what the manifest sets that an import does not.
	NotCarried []string `json:"notCarried"`
}

// ReadGhostlight reads the manifest at path.
func ReadGhostlight(path string) (*Ghostlight, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the manifest: %w", err)
	}
	defer file.Close()
	imported, err := parseGhostlight(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return imported, nil
}

func parseGhostlight(file io.Reader) (*Ghostlight, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxManifestSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxManifestSize {
		return nil, fmt.Errorf("a manifest may hold %d MiB at most", maxManifestSize>>20)
	}
	m, err := decodeManifest(content)
	switch {
	case err != nil:
		return nil, err
	case m.Schema == nil || *m.Schema != 3:
		return nil, errors.New(`only a manifest with "schema": 3 can be imported`)
	case m.Name == "" || m.Version == "" || m.Grants == nil:
		return nil, errors.New("a manifest needs a name, a version and a list of grants")
	}
	g := &Ghostlight{Name: m.Name, Version: m.Version, Grants: []rawx.Grant{}, NeverHosts: []string{}, NotCarried: []string{}}
	errs := []error{g.noteMode("the manifest", m.Mode)}
	grantLines, settingLines := itemLines(content, "grants"), itemLines(content, "config")
	for i, grant := range m.Grants {
		if err := g.addGrant(grant); err != nil {
			errs = append(errs, fmt.Errorf("line %d: grant %d (%q): %w", grantLines[i], i+1, grant.ID, err))
		}
	}
	seen := map[string]bool{}
	for i, setting := range m.Config {
		if err := g.addSetting(setting, seen[setting.Key]); err != nil {
			errs = append(errs, fmt.Errorf("line %d: config %q: %w", settingLines[i], setting.Key, err))
		}
		seen[setting.Key] = true
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	g.Widenings = widenings(g.Grants, g.NeverHosts)
	return g, nil
}

func (g *Ghostlight) noteMode(owner, mode string) error {
	switch mode {
	case "":
		return nil
	case "enforce", "observe":
		g.NotCarried = append(g.NotCarried, fmt.Sprintf("the mode %s of %s", mode, owner))
		return nil
	default:
		return fmt.Errorf("unknown mode %q: use enforce or observe", mode)
	}
}

func (g *Ghostlight) addGrant(given manifestGrant) error {
	id := grantPrefix + given.ID
	switch {
	case given.ID == "" || given.Hosts == nil || given.Allowed == nil:
		return errors.New("a grant needs an id, hosts and allowed")
	case slices.ContainsFunc(g.Grants, func(other rawx.Grant) bool { return other.ID == id }):
		return errors.New("an earlier grant has the same id")
	}
	allowed, allowedErr := rawx.ParseCapabilities(given.Allowed...)
	allow, allowErr := hostPatterns(given.Hosts.Allow)
	deny, denyErr := hostPatterns(given.Hosts.Deny)
	g.Grants = append(g.Grants, rawx.Grant{ID: id, Hosts: rawx.Scope{Allow: allow, Deny: deny}, Allowed: allowed})
	return errors.Join(allowedErr, allowErr, denyErr, g.noteMode("the grant "+given.ID, given.Mode))
}

// hostGrammar is narrower than Remit's: what Ghostlight would not load was never in force.
var hostGrammar = sync.OnceValue(func() *regexp.Regexp {
	const label = `[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?`
	return regexp.MustCompile(`^(\*|(\*\.)?` + label + `(\.` + label + `)*)$`)
})

func hostPatterns(written []string) (patterns []string, err error) {
	for _, text := range written {
		if !hostGrammar().MatchString(text) {
			return nil, fmt.Errorf("%q is not a host pattern: write *, *.suffix or a host in ASCII, with no scheme, port, path or trailing dot", text)
		}
		pattern, err := rawx.ParsePattern(rawx.Host, text)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func (g *Ghostlight) addSetting(s setting, isRepeat bool) error {
	switch {
	case isRepeat:
		return errors.New("the key is repeated")
	case s.Level != "mandatory" && s.Level != "recommended":
		return fmt.Errorf("unknown level %q: use mandatory or recommended", s.Level)
	case s.Key != sacredDomains:
		g.NotCarried = append(g.NotCarried, "the setting "+s.Key)
		return checkSetting(s)
	}
	var written []string
	if json.Unmarshal(s.Value, &written) != nil || written == nil || slices.Contains(written, "*") {
		return errors.New("the value must be a list of hosts, with no bare *")
	}
	patterns, err := hostPatterns(written)
	g.NeverHosts = append(g.NeverHosts, patterns...)
	return err
}

// checkSetting checks a setting that is not carried over. An unknown key may be a misspelling of the one that is.
func checkSetting(s setting) error {
	switch s.Key {
	case "content.security.secrets.redact", "audit.enabled", "inbound.pipe.enabled", "outbound.browser.enabled", "manage.web.enabled",
		"browser.tabs.allow_close", "privacy.preserve_target_names", "channels.mcp.enabled", "channels.cli.enabled", "policy.user.enabled":
		return checkValue[bool](s.Value, "true or false")
	case "engine.connection.first_call_wait_ms", "engine.script.budget_ms":
		return checkValue[uint32](s.Value, "a number of milliseconds")
	case "audit.file.path", "audit.syslog.address":
		return checkValue[string](s.Value, "a string")
	case "audit.destination":
		return checkValue(s.Value, "file, stderr, syslog or none", "file", "stderr", "syslog", "none")
	case "governance.mode":
		return checkValue(s.Value, "enforce or observe", "enforce", "observe")
	case "browser.startup":
		return checkValue(s.Value, "on_demand or manual", "on_demand", "manual")
	default:
		return fmt.Errorf("no such key in Ghostlight (the one that Remit imports is %s)", sacredDomains)
	}
}

func checkValue[Value comparable](raw jsontext.Value, expected string, choices ...Value) error {
	var value *Value
	if json.Unmarshal(raw, &value) != nil || value == nil || choices != nil && !slices.Contains(choices, *value) {
		return errors.New("the value must be " + expected)
	}
	return nil
}

// ApplyTo puts the manifest's grants in place of those of an earlier import,
// and returns the ids of the ones that are gone. It only ever adds to never.
func (g *Ghostlight) ApplyTo(rules *policy.Rules) (dropped []string) {
	rules.Grants = slices.DeleteFunc(rules.Grants, func(old policy.Grant) bool {
		wasImported := strings.HasPrefix(old.ID, grantPrefix)
		if wasImported && !slices.ContainsFunc(g.Grants, func(grant rawx.Grant) bool { return grant.ID == old.ID }) {
			dropped = append(dropped, old.ID)
		}
		return wasImported
	})
	for _, grant := range g.Grants {
		rules.Grants = append(rules.Grants, policy.Grant{Grant: grant})
	}
	for _, host := range g.NeverHosts {
		if !slices.Contains(rules.Never.Hosts, host) {
			rules.Never.Hosts = append(rules.Never.Hosts, host)
		}
	}
	return dropped
}
