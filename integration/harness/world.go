//go:build integration

package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const commandTimeout = 3 * time.Minute

// modulesVariable names the folder of the npm packages that scripts/integration installed.
const modulesVariable = "INTEGRATION_NODE_MODULES"

// World is a throwaway machine: a home, a Remit home, and a project that is a git repository.
type World struct {
	Home, RemitHome, Project, Temp string
	// Bin holds this world's own links to remit and remit-hook, which a test may remove.
	Bin string
	// Env is the whole environment of every command. Clients do not get REMIT_HOME.
	Env []string

	t *testing.T
}

// NewWorld lays out a world whose project, "shop", holds the given files.
func NewWorld(t *testing.T, files map[string]string) *World {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return NewWorldIn(t, root, files)
}

// NewWorldIn is [NewWorld] in a given folder, which must be empty and named without links.
func NewWorldIn(t *testing.T, root string, files map[string]string) *World {
	t.Helper()
	w := &World{
		Home:      filepath.Join(root, "home"),
		RemitHome: filepath.Join(root, "remit's state"),
		Project:   filepath.Join(root, "shop"),
		Bin:       filepath.Join(root, "my bin"),
		Temp:      filepath.Join(root, "tmp"),
		t:         t,
	}
	for _, dir := range []string{w.Home, w.Project, w.Bin, w.Temp} {
		w.must(os.Mkdir(dir, 0o755))
	}
	for _, name := range []string{"remit", "remit-hook"} {
		w.must(os.Link(filepath.Join(os.Getenv(binVariable), name), filepath.Join(w.Bin, name)))
	}
	w.Env = []string{
		"PATH=" + w.Bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + w.Home, "TMPDIR=" + w.Temp, "SHELL=/bin/bash",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	for name, content := range files {
		w.Write(name, content)
	}
	w.Run(w.Command("git", "init", "--quiet"))
	return w
}

// Path makes a name in the project absolute.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Project, name)
}

// Write saves a file, making its folders.
func (w *World) Write(name, content string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	w.must(os.WriteFile(w.Path(name), []byte(content), 0o644))
}

// Read returns a file's content, which is empty if there is no such file.
func (w *World) Read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.Path(name))
	if !os.IsNotExist(err) {
		w.must(err)
	}
	return string(content)
}

// Command prepares a program to run in the project.
func (w *World) Command(program string, arguments ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), commandTimeout)
	w.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir = w.Project
	command.Env = append([]string{"PWD=" + w.Project}, w.Env...)
	command.WaitDelay = time.Second
	return command
}

// RemitCommand prepares a run of remit by the operator.
func (w *World) RemitCommand(arguments ...string) *exec.Cmd {
	command := w.Command(filepath.Join(w.Bin, "remit"), arguments...)
	command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
	return command
}

// Remit runs remit as the operator and returns all that it printed. It must succeed.
func (w *World) Remit(arguments ...string) string {
	w.t.Helper()
	return w.Run(w.RemitCommand(arguments...))
}

// Run returns all that a command printed. It must succeed.
func (w *World) Run(command *exec.Cmd) string {
	w.t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// NodeModule finds a file among the npm packages that scripts/integration installed.
func (w *World) NodeModule(pattern string) string {
	w.t.Helper()
	modules := os.Getenv(modulesVariable)
	found, err := filepath.Glob(filepath.Join(modules, pattern))
	if modules == "" || err != nil || len(found) == 0 {
		w.t.Fatalf("%s is not installed: run these tests with scripts/integration", pattern)
	}
	return found[0]
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// SpellOutPreset replaces the project's remit.yaml with all that the preset stands for, so that a test can edit a part of it.
func (w *World) SpellOutPreset() {
	w.Write("remit.yaml", w.Remit("explain", "coding"))
}
