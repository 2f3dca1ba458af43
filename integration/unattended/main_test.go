//go:build integration && linux

// Package unattended tests whole agent programs under `remit run`.
package unattended

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/remit/integration/harness"
)

// These name folders of npm packages. The harness keeps only Claude Code in the first, so the second starts as a copy of it.
const (
	harnessModules = "INTEGRATION_NODE_MODULES"
	clientModules  = "INTEGRATION_CLIENT_MODULES"
	agentModules   = "INTEGRATION_AGENT_MODULES"
)

// manual is the page whose recipes are run.
var manual string

func TestMain(m *testing.M) {
	page, err := os.ReadFile("../../docs/unattended.md")
	if err == nil {
		manual, err = string(page), os.Setenv(clientModules, os.Getenv(harnessModules))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	harness.MainUnprivileged(m, clientModules, agentModules)
}

var useAllClients = sync.OnceValue(func() error { return os.Setenv(harnessModules, os.Getenv(clientModules)) })

const (
	modelKey = "sk-dummy-Zq7fT2mW9xLp4Rk8Vb3Nc6Hd"
	password = "hunter2-Kp9wQz4TmX7v"
)

type world struct {
	*harness.World
	t      *testing.T
	report string
}

// newWorld has each agent program on PATH, and nothing of Remit's installed or synced.
func newWorld(t *testing.T) world {
	if err := useAllClients(); err != nil {
		t.Fatal(err)
	}
	w := world{World: harness.NewWorld(t, map[string]string{".env": "DB_PASSWORD=" + password + "\n", "src/main.txt": "first\n"}), t: t}
	w.report, w.Env = filepath.Join(w.Home, "report.json"), append(w.Env, "REMIT_HOME="+w.RemitHome)
	openCode, _ := filepath.Glob(filepath.Join(os.Getenv(agentModules), "opencode-linux-*64/bin/opencode"))
	for name, program := range map[string]string{
		"claude": w.NodeModule("@anthropic-ai/claude-code-*/claude"), "codex": harness.CodexProgram(w.World),
		"gemini": w.NodeModule("@google/gemini-cli/bundle/gemini.js"), "copilot": w.NodeModule("@github/copilot-*/copilot"),
		"opencode": strings.Join(openCode, ""),
	} {
		w.must(os.Symlink(program, filepath.Join(w.Bin, name)))
	}
	return w
}

func (w world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// start returns a client that is started by a line of the shell, as a person would, with the harness's arguments after it.
func start(client harness.Client, line string, env ...string) harness.Client {
	return client.Through(func(command *exec.Cmd, modelURL string) {
		arguments := slices.DeleteFunc(command.Args[1:], func(word string) bool { return strings.HasSuffix(word, "gemini.js") })
		command.Path, command.Args, command.Err = "/bin/sh", append([]string{"sh", "-c", line, "sh"}, arguments...), nil
		command.Env = append(append(command.Env, "MODEL_URL="+modelURL), env...)
	})
}

type report struct {
	Session  string
	ExitCode int
	Refused  []struct {
		Call            string
		Reasons, Permit []string
	}
	Files   []struct{ Path, Status string }
	Undo    string
	Partial bool
}

func (w world) readReport() (r report) {
	w.t.Helper()
	w.must(json.Unmarshal([]byte(w.Read(w.report)), &r))
	return r
}

// recipe returns what the first group of a pattern matches in the manual.
func recipe(t *testing.T, pattern string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(manual)
	if match == nil {
		t.Fatalf("the manual has nothing like %s", pattern)
	}
	return match[1]
}
