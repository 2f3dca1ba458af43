package toolchain

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// StoresPattern stands, among a grant's paths, for all that is in the package stores.
const StoresPattern = "<stores>"

// stores are where package managers and compilers keep what they have fetched and built.
// A variable in lower case, or one of Go's, may be set in the tool's own config instead.
var stores = []place{
	"$GOCACHE|$CACHE/go-build",
	"$npm_config_cache|$NPM_CONFIG_CACHE|~/.npm", "$CACHE/node-gyp", "$COREPACK_HOME|$XDG_CACHE_HOME/node/corepack",
	"$npm_config_store_dir|$PNPM_HOME/store|$XDG_DATA_HOME/pnpm/store", "$CACHE/pnpm",
	"$YARN_CACHE_FOLDER|$CACHE/yarn", "~/.yarn/berry", "$BUN_INSTALL_CACHE_DIR|~/.bun/install/cache", "$DENO_DIR|$CACHE/deno",
	"$PIP_CACHE_DIR|$CACHE/pip", "$UV_CACHE_DIR|$XDG_CACHE_HOME/uv", "$POETRY_CACHE_DIR|$CACHE/pypoetry",
	"$WORKON_HOME|$XDG_DATA_HOME/virtualenvs", "$PRE_COMMIT_HOME|$XDG_CACHE_HOME/pre-commit",
	"$CARGO_HOME/registry", "$CARGO_HOME/git", "$CARGO_TARGET_DIR",
	"$localRepository|~/.m2/repository", "~/.m2/wrapper", "$GRADLE_USER_HOME/caches", "$GRADLE_USER_HOME/wrapper", "$GRADLE_USER_HOME/jdks",
	"$CCACHE_DIR|$CACHE/ccache", "~/.nuget/packages",
}

// goStores do not lie under a hidden name, so the scratch home cannot stand in for them.
var goStores = []place{"$GOMODCACHE|$GOPATH/pkg/mod", "$GOPATH/pkg/sumdb"}

// CacheFolders returns the folders, below a home, in which most tools keep what they can make again.
func CacheFolders() []string {
	return []string{".cache", ".local/share", ".local/state", ".npm", ".m2/repository", ".cargo/registry", ".cargo/git"}
}

// Stores returns the package stores that a person has, by the names that the tools use. None holds a home or a project.
func Stores(getenv func(name string) string, projects []string) (folders []string) {
	home, configured := getenv("HOME"), withConfig(getenv)
	add := func(places []place, mustExist bool) {
		for _, p := range places {
			folder := p.in(configured)
			if folder != "" && !isShared(folder, path.Clean(home), projects) && !slices.Contains(folders, folder) && (!mustExist || stampOf(folder) != stamp{}) {
				folders = append(folders, folder)
			}
		}
	}
	add(stores, true)
	add(goStores, stampOf(goStores[0].in(configured)) == stamp{} && !isOnPath("go", getenv))
	return folders
}

func isOnPath(program string, getenv func(name string) string) bool {
	return slices.ContainsFunc(filepath.SplitList(getenv("PATH")), func(folder string) bool {
		_, err := os.Stat(folder + "/" + program)
		return err == nil && path.IsAbs(folder)
	})
}

// withConfig returns an environment that has, for the variables that it lacks, what the tools' config files say.
func withConfig(getenv func(name string) string) func(name string) string {
	read := func(p place) string { return readStart(p.in(getenv), largestSettings) }
	goEnv, npmrc := read("$GOENV|$XDG_CONFIG_HOME/go/env"), read("$npm_config_userconfig|$NPM_CONFIG_USERCONFIG|~/.npmrc")
	return func(name string) string {
		switch name {
		case "GOCACHE", "GOMODCACHE", "GOPATH":
			return cmp.Or(getenv(name), valueIn(goEnv, name))
		case "npm_config_cache":
			return cmp.Or(getenv(name), getenv("NPM_CONFIG_CACHE"), valueIn(npmrc, "cache"))
		case "npm_config_store_dir":
			return cmp.Or(getenv(name), valueIn(read("$XDG_CONFIG_HOME/pnpm/rc")+"\n"+npmrc, "store-dir"))
		case "localRepository":
			_, rest, _ := strings.Cut(withoutComments(read("~/.m2/settings.xml")), "<localRepository>")
			folder, _, _ := strings.Cut(rest, "<")
			return strings.TrimSpace(folder)
		default:
			return getenv(name)
		}
	}
}

func withoutComments(xml string) string {
	before, rest, found := strings.Cut(xml, "<!--")
	if !found {
		return xml
	}
	_, after, _ := strings.Cut(rest, "-->")
	return before + withoutComments(after)
}
