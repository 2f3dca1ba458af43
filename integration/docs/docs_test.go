//go:build integration && linux

// Package docs runs the sh examples of the README and the manual, as they are written.
//
// Each page is followed from top to bottom in a world of its own. A command must
// exit 0, unless the page's entry in [pages] says otherwise.
package docs

import (
	"maps"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) {
	// A job in the background ignores Ctrl-C. So would the examples, unless it is caught here.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	harness.Main(m)
}

const top = "../.."

// notRun are the starts of the commands that build and test Remit itself.
var notRun = []string{"go test ./...", "go install ./cmd/...", "scripts/"}

func TestExamples(t *testing.T) {
	requireIsolation(t)
	unmet := maps.Clone(pages)
	for _, path := range append(glob(t, "*.md"), glob(t, "docs/*.md")...) {
		name := filepath.Base(path)
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		commands := commandsIn(t, string(content))
		if len(commands) == 0 {
			continue
		}
		delete(unmet, name)
		// The pages use the daemon's default ports, so they go one at a time.
		t.Run(name, func(t *testing.T) {
			prepare, isKnown := pages[name]
			if !isKnown {
				t.Fatal("this page has examples, and no entry in pages")
			}
			r := newReader(t, string(content))
			r.follow(commands, prepare(r))
		})
	}
	for name := range unmet {
		t.Errorf("%s has an entry in pages, and no example", name)
	}
}

// requireIsolation keeps the examples, with their fixed ports, away from any real daemon or host.
func requireIsolation(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp {
			t.Fatalf("the examples need a network namespace of their own, and this one has the interface %s", i.Name)
		}
	}
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(top, pattern))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// blocksIn returns the fenced blocks of a page that are in one of the languages.
func blocksIn(page string, languages ...string) (blocks []string) {
	for _, match := range fence.FindAllStringSubmatch(page, -1) {
		if slices.Contains(languages, match[1]) {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// commandsIn returns the text of each command of a page that is to be run.
func commandsIn(t *testing.T, page string) (commands []string) {
	for _, block := range blocksIn(page, "sh", "bash", "shell") {
		script, err := syntax.NewParser().Parse(strings.NewReader(block), "")
		if err != nil {
			t.Fatalf("%v, in:\n%s", err, block)
		}
		for _, statement := range script.Stmts {
			command := block[statement.Pos().Offset():statement.End().Offset()]
			if !slices.ContainsFunc(notRun, func(start string) bool { return strings.HasPrefix(command, start) }) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}
