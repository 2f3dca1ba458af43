package preset

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/setup/project"
	"example.com/remit/rawx"
)

// machine asks the toolchains that the person has installed.
type machine struct {
	path string
	// deadline is when all must have answered.
	deadline time.Time
}

// Patience is how long a person waits for the toolchains.
const Patience = 40 * time.Second

// machineOutside leaves a project's folders off PATH, since an agent may have written the programs there.
func machineOutside(dir string) machine {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		resolved, err := filepath.EvalSymlinks(folder)
		return err != nil || !filepath.IsAbs(folder) || !project.IsTooWide(dir) && (fspath.Within(dir, resolved) || fspath.Within(dir, folder))
	})
	return machine{strings.Join(folders, string(filepath.ListSeparator)), time.Now().Add(Patience)}
}

// languages are those whose toolchains are asked.
type languages struct{ golang, node, python, rust, java bool }

func (l layout) languages() languages {
	return languages{l.isGo(), l.isNode(), l.isPython(), l.isRust(), l.isJava()}
}

// addToolchains fills in the registries and the standard library's sources.
func (f *Facts) addToolchains(m machine, used languages) {
	var urls [5][]string
	var asking sync.WaitGroup
	ask := func(isUsed bool, into *[]string, registries func() []string) {
		if isUsed {
			asking.Go(func() { *into = registries() })
		}
	}
	ask(used.golang, &urls[0], func() []string {
		values := m.ask("go", "env", "GOROOT", "GOPROXY", "GOSUMDB")
		if len(values) != 3 {
			return nil
		}
		if filepath.IsAbs(values[0]) && !project.IsTooWide(values[0]) {
			f.Sources = []string{below(values[0])}
		}
		sumDatabase, _, _ := strings.Cut(values[2], "+")
		return strings.FieldsFunc(values[1]+",https://"+sumDatabase, func(r rune) bool { return r == ',' || r == '|' })
	})
	ask(used.node, &urls[1], m.npmRegistries)
	ask(used.python, &urls[2], m.pythonIndexes)
	ask(used.rust, &urls[3], m.cargoRegistries)
	ask(used.java, &urls[4], m.mavenRepositories)
	asking.Wait()
	for _, url := range slices.Concat(urls[:]...) {
		f.addRegistry(url)
	}
}

// addRegistry notes the host of a URL that a package manager fetches from.
func (f *Facts) addRegistry(url string) {
	// GOPROXY's "direct" and "off" are no URLs with a domain.
	host, err := rawx.ParseURL(url)
	if err != nil || host.Kind != rawx.Host || host.Name == "off" || strings.Contains(host.Name, "*") || slices.Contains(f.Forges, host.Name) {
		return
	}
	// Cargo asks GitHub's API about an index that is kept in git. GitLab and Gitea serve packages below their own API.
	isForge := slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", f.Origin.Host}, strings.TrimPrefix(host.Name, "api.")) ||
		host.Name == f.Origin.Host || strings.Contains(url, "/api/v4/") || strings.Contains(url, "/api/packages/")
	if isForge {
		f.Forges = append(f.Forges, host.Name)
		f.Registries = slices.DeleteFunc(f.Registries, func(name string) bool { return name == host.Name })
	} else if !slices.Contains(f.Registries, host.Name) {
		f.Registries = append(f.Registries, host.Name)
	}
}

// ask returns the lines that a toolchain prints, or none if it fails. It runs
// outside the project, so that it loads none of its code and fetches no other version.
func (m machine) ask(words ...string) []string {
	ctx, cancel := context.WithDeadline(context.Background(), m.deadline)
	defer cancel()
	output, err := m.command(ctx, "/", words).Output()
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}

func (m machine) command(ctx context.Context, dir string, words []string) *exec.Cmd {
	command := exec.CommandContext(ctx, "/usr/bin/env", append([]string{"PATH=" + m.path}, words...)...)
	command.Dir, command.WaitDelay = dir, time.Second
	return command
}
