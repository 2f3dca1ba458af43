package starter

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/setup/project"
	"example.com/remit/rawx"
)

// confinement is what a project's toolchain must be granted to work in the sandbox.
type confinement struct {
	// Workplaces are where code may run.
	Workplaces []string
	// Programs are the tools that lie outside the baseline, and their settings.
	Programs   []string
	Caches     []string
	Registries []string
}

func confinementOf(dir string) *confinement {
	c := &confinement{
		Workplaces: append([]string{"./**"}, temporaryFolders()...),
		Programs:   append(trees(installations(dir)...), "~/.gitconfig", "~/.config/git/{config,ignore,attributes}"),
	}
	if isGo(dir) {
		c.Programs = append(c.Programs, "~/.config/go/env")
		if values := ask("go", "env", "GOCACHE", "GOMODCACHE", "GOPATH", "GOPROXY", "GOSUMDB"); len(values) == 5 {
			firstPath, _, _ := strings.Cut(values[2], ":")
			sumDatabase, _, _ := strings.Cut(values[4], "+")
			c.Caches = trees(values[0], values[1], filepath.Join(firstPath, "pkg", "sumdb"))
			c.addRegistries(strings.FieldsFunc(values[3]+",https://"+sumDatabase, func(r rune) bool { return r == ',' || r == '|' })...)
		}
	}
	if isNode(dir) {
		c.Caches = append(c.Caches, trees(ask("npm", "config", "get", "cache")...)...)
		c.addRegistries(ask("npm", "config", "get", "registry")...)
		c.addCachesFor(dir, "pnpm-lock.yaml", "~/.cache/pnpm/**", "~/.local/share/pnpm/store/**")
		c.addCachesFor(dir, "yarn.lock", "~/.cache/yarn/**", "~/.yarn/berry/**")
		c.addCachesFor(dir, "bun.lock", "~/.bun/install/cache/**")
	}
	if isPython(dir) {
		c.Programs, c.Caches = append(c.Programs, "~/.config/pip/pip.conf", "/etc/pip.conf"), append(c.Caches, "~/.cache/pip/**")
		c.addCachesFor(dir, "uv.lock", "~/.cache/uv/**")
		c.addCachesFor(dir, "poetry.lock", "~/.cache/pypoetry/**")
		c.addRegistries(pythonIndex()...)
	}
	if isRust(dir) {
		c.Programs = append(c.Programs, "~/.rustup/**", "~/.cargo/config.toml")
		c.Caches = append(c.Caches, "~/.cargo/registry/**", "~/.cargo/git/**")
		c.addRegistries(cargoRegistries()...)
	}
	return c
}

func (c *confinement) addCachesFor(dir, lockFile string, patterns ...string) {
	if project.Has(dir, lockFile) {
		c.Caches = append(c.Caches, patterns...)
	}
}

// addRegistries skips what is no URL with a domain, such as GOPROXY's "direct" and "off".
func (c *confinement) addRegistries(urls ...string) {
	for _, url := range urls {
		host, err := rawx.ParseURL(url)
		if err == nil && host.Kind == rawx.Host && host.Name != "off" && !slices.Contains(c.Registries, host.Name) {
			c.Registries = append(c.Registries, host.Name)
		}
	}
}

// installations returns the folders, outside the baseline and the project, that the usual tools are installed in.
func installations(dir string) (folders []string) {
	userHome, _ := os.UserHomeDir()
	for _, tool := range []string{"git", "make", "rg", "jq", "go", "node", "npm", "pnpm", "bun", "python3", "uv", "cargo", "mise"} {
		program, err := exec.LookPath(tool)
		if err != nil {
			continue
		}
		target, _ := filepath.EvalSymlinks(program)
		for _, file := range []string{program, target} {
			// The libraries of bin/tool lie beside bin, unless that folder holds much else.
			folder := filepath.Dir(file)
			if parent := filepath.Dir(folder); slices.Contains([]string{"bin", "shims"}, filepath.Base(folder)) &&
				!project.IsTooWide(parent) && parent != filepath.Join(userHome, ".local") && !strings.HasPrefix(dir, parent+"/") {
				folder = parent
			}
			isCovered := slices.ContainsFunc(slices.Concat(plan.Baseline(), []string{dir + "/**"}), rawx.Resource{Kind: rawx.Path, Name: file}.Matches)
			if !isCovered && !slices.ContainsFunc(folders, func(other string) bool { return strings.HasPrefix(folder, other+"/") }) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

func pythonIndex() []string {
	if configured := ask("python3", "-m", "pip", "config", "get", "global.index-url"); configured != nil {
		return configured
	}
	return ask("python3", "-c",
		"from pip._internal.models.index import PyPI as p; print(p.simple_url); print('https://' + p.file_storage_domain)")
}

// cargoRegistries returns those that cargo has used, since it has no stable way to be asked.
func cargoRegistries() (urls []string) {
	userHome, _ := os.UserHomeDir()
	indexes := filepath.Join(userHome, ".cargo", "registry", "index")
	entries, _ := os.ReadDir(indexes)
	for _, entry := range entries {
		var settings struct {
			Downloads string `json:"dl"`
		}
		content, _ := os.ReadFile(filepath.Join(indexes, entry.Name(), "config.json"))
		// The folder is named HOST-HASH.
		if end := strings.LastIndex(entry.Name(), "-"); end > 0 && json.Unmarshal(content, &settings) == nil {
			urls = append(urls, "https://"+entry.Name()[:end], settings.Downloads)
		}
	}
	return urls
}
