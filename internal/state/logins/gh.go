package logins

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const gitHub = "github.com"

// ForgeOf returns the host of the GitHub whose API lies on another, or that one itself.
func ForgeOf(host string) string {
	prefix, forge, _ := strings.Cut(host, ".")
	if (prefix == "api" || prefix == "uploads") && (forge == gitHub || strings.HasSuffix(forge, ".ghe.com") && forge != "ghe.com") {
		return forge
	}
	return host
}

// ghHost is an entry of gh's hosts.yml.
type ghHost struct {
	User     string `yaml:"user,omitempty"`
	Token    string `yaml:"oauth_token"`
	Protocol string `yaml:"git_protocol,omitempty"`
}

func (p Person) readGH(name string) []byte {
	return []byte(p.read(filepath.Join(cmp.Or(p.Getenv("GH_CONFIG_DIR"), p.inConfig("gh")), name)))
}

func (p Person) ghHosts() map[string]ghHost {
	hosts := map[string]ghHost{}
	_ = yaml.Unmarshal(p.readGH("hosts.yml"), &hosts) // The real gh reports a broken file.
	if hosts == nil {
		hosts = map[string]ghHost{}
	}
	for _, host := range []string{gitHub, strings.ToLower(cmp.Or(p.Getenv("GH_HOST"), gitHub))} {
		value := cmp.Or(p.Getenv("GH_ENTERPRISE_TOKEN"), p.Getenv("GITHUB_ENTERPRISE_TOKEN"))
		if host == gitHub || strings.HasSuffix(host, ".ghe.com") {
			value = cmp.Or(p.Getenv("GH_TOKEN"), p.Getenv("GITHUB_TOKEN"))
		}
		if entry := hosts[host]; value != "" {
			entry.Token = value
			hosts[host] = entry
		}
	}
	return hosts
}

// GHHosts returns, in order, those to which gh is logged in.
func (p Person) GHHosts() (hosts []string) {
	for host := range p.ghHosts() {
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	return hosts
}

func (p Person) fromGH(ctx context.Context, address *url.URL) Login {
	host := ForgeOf(address.Host)
	entry, isLoggedIn := p.ghHosts()[host]
	if !isLoggedIn || !isPrivate(address) {
		return Login{}
	}
	if entry.Token == "" {
		entry.Token = strings.TrimSpace(p.output(ctx, "/", "", nil, "gh", "auth", "token", "--hostname", host))
	}
	if entry.Token == "" {
		return Login{}
	}
	return token("token", entry.Token, "gh")
}

// GHSettings returns the files of a folder in which gh finds itself logged in as the person is, with a stand-in for each token.
func (p Person) GHSettings(standIn string) map[string]string {
	hosts := p.ghHosts()
	for host, entry := range hosts {
		entry.Token = standIn
		hosts[host] = entry
	}
	var config struct {
		Version  string            `yaml:"version"`
		Protocol string            `yaml:"git_protocol,omitempty"`
		Aliases  map[string]string `yaml:"aliases,omitempty"`
	}
	_ = yaml.Unmarshal(p.readGH("config.yml"), &config) // As above.
	// With no version, gh would try to rewrite its files.
	config.Version = cmp.Or(config.Version, "1")
	hostsText, _ := yaml.Marshal(hosts) // Strings cannot fail.
	configText, _ := yaml.Marshal(config)
	return map[string]string{"hosts.yml": string(hostsText), "config.yml": string(configText)}
}
