package logins

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"path/filepath"
	"strings"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// npmSetting is a value of npm's, with where it is set.
type npmSetting struct{ value, source string }

// npmSettings returns npm's settings, those that win last.
func (p Person) npmSettings() map[string]npmSetting {
	settings := map[string]npmSetting{}
	users := cmp.Or(p.Getenv("npm_config_userconfig"), p.Getenv("NPM_CONFIG_USERCONFIG"), p.inHome(".npmrc"))
	for _, file := range []string{"/etc/npmrc", filepath.Join(p.Find("node"), "../../etc/npmrc"), users} {
		maps.Copy(settings, p.readNPMSettings(file))
	}
	// The project's file may be a stranger's, and can name any variable. So it gives logins alone, and only for the person's registries.
	for key, setting := range p.readNPMSettings(filepath.Join(p.Project, ".npmrc")) {
		if host, err := rawx.ParseURL("https:" + key); strings.HasPrefix(key, "//") && err == nil && p.IsRegistry(host) {
			settings[key] = setting
		}
	}
	for _, variable := range p.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToLower(name), "npm_config_") {
			settings[name[len("npm_config_"):]] = npmSetting{value, "the environment"}
		}
	}
	return settings
}

func (p Person) readNPMSettings(file string) map[string]npmSetting {
	settings := map[string]npmSetting{}
	expand := func(reference string) string { return p.Getenv(strings.Trim(reference, "${?}")) }
	for line := range strings.Lines(p.read(file)) {
		if key, value, isSetting := strings.Cut(line, "="); isSetting {
			value = strings.Trim(strings.TrimSpace(value), `"'`)
			settings[strings.TrimSpace(key)] = npmSetting{variableInBraces().ReplaceAllStringFunc(value, expand), file}
		}
	}
	return settings
}

var (
	variableInBraces = text.LazyRegexp(`\$\{[^${}]+\}`)
	urlWithPassword  = text.LazyRegexp(`https?://[^\s/@"']+@[^\s"',]+`)
)

// fromRegistries returns the logins that package managers have on a URL's host, by the path below which each holds.
func (p Person) fromRegistries(address *url.URL) map[string]Login {
	byPath := map[string]Login{}
	for registry, login := range p.Registries() {
		if found, err := url.Parse(registry); err == nil && strings.EqualFold(found.Host, address.Host) && (found.Scheme == address.Scheme || isPrivate(address)) {
			byPath[strings.TrimSuffix(found.Path, "/")+"/"] = login
		}
	}
	return byPath
}

// Registries returns the logins of npm, pnpm, Yarn 1, pip and uv, by the URL below which each holds.
func (p Person) Registries() map[string]Login {
	found, settings := map[string]Login{}, p.npmSettings()
	for key, setting := range settings {
		at := strings.LastIndexByte(key, ':')
		if !strings.HasPrefix(key, "//") || at < 0 || setting.value == "" {
			continue
		}
		place, scheme := strings.TrimSuffix(key[:at], "/"), "https:"
		for other, registry := range settings {
			if strings.HasSuffix(strings.ToLower(other), "registry") && strings.HasPrefix(registry.value, "http:"+place) {
				scheme = "http:"
			}
		}
		switch pair, _ := base64.StdEncoding.DecodeString(setting.value); {
		case key[at:] == ":_authToken":
			found[scheme+place] = token("Bearer", setting.value, setting.source)
		case settings[key[:at]+":_authToken"].value != "":
		case key[at:] == ":_auth":
			user, password, _ := strings.Cut(string(pair), ":")
			found[scheme+place] = basic(user, password, setting.source)
		case key[at:] == ":_password":
			found[scheme+place] = basic(settings[key[:at]+":username"].value, string(pair), setting.source)
		}
	}
	texts := map[string]string{}
	for _, file := range []string{p.inConfig("pip/pip.conf"), p.inHome(".pip/pip.conf"), p.Getenv("PIP_CONFIG_FILE"), p.inConfig("uv/uv.toml")} {
		texts[file] = p.read(file)
	}
	for _, name := range []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_EXTRA_INDEX_URL", "GOPROXY"} {
		texts["$"+name] = p.Getenv(name)
	}
	for source, content := range texts {
		for _, written := range urlWithPassword().FindAllString(content, -1) {
			// An index keeps its files beside its listing, so the login holds for the whole host.
			if index, err := url.Parse(written); err == nil {
				password, _ := index.User.Password()
				found[index.Scheme+"://"+index.Host] = basic(index.User.Username(), password, source)
			}
		}
	}
	return found
}
