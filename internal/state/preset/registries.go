package preset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/text"
)

// npmRegistries returns the usual one, and then those of scopes.
func (m machine) npmRegistries() []string {
	var settings map[string]any
	_ = json.Unmarshal([]byte(strings.Join(m.ask("npm", "config", "list", "--json"), "\n")), &settings) // Without npm there are none.
	urls := m.ask("npm", "config", "get", "registry")
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if url, isText := settings[key].(string); isText && strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			urls = append(urls, url)
		}
	}
	return urls
}

// askPip prints the indexes that pip's settings and variables name, and where the default one keeps its files.
const askPip = `from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options, _ = create_command("install").parse_args([])
print(options.index_url, *options.extra_index_urls, sep="\n")
if options.index_url == PyPI.simple_url: print("https://" + PyPI.file_storage_domain)`

func (m machine) pythonIndexes() []string {
	urls := m.ask("python3", "-c", askPip)
	for _, variable := range []string{"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"} {
		urls = append(urls, strings.Fields(os.Getenv(variable))...)
	}
	return urls
}

// cargoRegistries returns those that cargo has used, or else the one that it would use.
func (m machine) cargoRegistries() (urls []string) {
	userHome, _ := os.UserHomeDir()
	cargoHome := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(userHome, ".cargo"))
	indexes := filepath.Join(cargoHome, "registry", "index")
	entries, _ := os.ReadDir(indexes)
	for _, entry := range entries {
		var settings struct {
			Downloads string `json:"dl"`
			API       string `json:"api"`
		}
		content, _ := os.ReadFile(filepath.Join(indexes, entry.Name(), "config.json"))
		// The folder is named HOST-HASH.
		if end := strings.LastIndex(entry.Name(), "-"); end > 0 && json.Unmarshal(content, &settings) == nil {
			urls = append(urls, "https://"+entry.Name()[:end], settings.Downloads, settings.API)
		}
	}
	if urls != nil {
		return urls
	}
	for _, host := range m.cargoIndexHosts(cargoHome) {
		urls = append(urls, "https://"+host)
		if domain, isIndex := strings.CutPrefix(host, "index."); isIndex {
			// Only the index itself says where the packages and the API are, and the default one keeps them here.
			urls = append(urls, "https://static."+domain, "https://"+domain)
		}
	}
	return urls
}

// cargoIndexHosts has cargo fetch a package through a proxy that only notes each host, since cargo has no stable way to be asked.
func (m machine) cargoIndexHosts(cargoHome string) (hosts []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil
	}
	asked := make(chan string, 8)
	proxy := &http.Server{ReadHeaderTimeout: Patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case asked <- r.URL.Hostname():
		default:
		}
		w.WriteHeader(http.StatusForbidden)
	})}
	go proxy.Serve(listener) //nolint:errcheck // It ends when it is closed.
	defer proxy.Close()
	config, _ := os.ReadFile(filepath.Join(cargoHome, "config.toml"))
	m.askIn(map[string]string{
		"Cargo.toml":  "[package]\nname = 'a'\nversion = '0.1.0'\n[lib]\npath = 'Cargo.toml'\n[dependencies]\nlog = '*'\n[workspace]\n",
		"config.toml": string(config),
	}, func(folder string) []string {
		return []string{
			"env", "CARGO_HOME=" + folder, "CARGO_HTTP_PROXY=http://" + listener.Addr().String(), "no_proxy=", "NO_PROXY=", "CARGO_NET_RETRY=0",
			"CARGO_NET_GIT_FETCH_WITH_CLI=false", "RUSTUP_AUTO_INSTALL=0", "cargo", "fetch",
		}
	})
	for len(asked) > 0 {
		hosts = append(hosts, <-asked)
	}
	return hosts
}

// unreachableRepository matches Maven's words for a repository, or its mirror, that it would have asked.
var unreachableRepository = text.LazyRegexp(`Cannot access \S+ \((https?://[^\s)]+)\) in offline mode`)

// mavenRepositories has Maven, offline, look for a parent that it lacks.
func (m machine) mavenRepositories() (urls []string) {
	output := m.askIn(map[string]string{"pom.xml": "<project><modelVersion>4.0.0</modelVersion><artifactId>a</artifactId>" +
		"<parent><groupId>a</groupId><artifactId>b</artifactId><version>1</version><relativePath/></parent></project>",
	}, func(folder string) []string {
		return []string{"mvn", "--offline", "--batch-mode", "-Dmaven.repo.local=" + folder, "validate"}
	})
	for _, match := range unreachableRepository().FindAllStringSubmatch(output, -1) {
		urls = append(urls, match[1])
	}
	return urls
}

// askIn returns all that a command prints, failed or not, in a temporary folder with some files.
func (m machine) askIn(files map[string]string, words func(folder string) []string) string {
	folder, err := os.MkdirTemp("", "remit-init-")
	if err != nil {
		return ""
	}
	defer os.RemoveAll(folder)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithDeadline(context.Background(), m.deadline)
	defer cancel()
	command := m.command(ctx, folder, words(folder))
	output, _ := command.CombinedOutput()
	return string(output)
}
