//go:build integration

// Package git holds Remit's readers of git's files against the system's git and a recent one.
package git

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/git"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the generated cases")
	rounds = flag.Int("rounds", 100, "how many cases each test generates")
)

// world is a throwaway home, with a repository on the branch topic/one at work/App.
type world struct {
	*rand.Rand
	t                  *testing.T
	program, home, top string
	env                map[string]string
}

func withEachGit(t *testing.T, test func(*testing.T, *world)) {
	system, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("system", func(t *testing.T) { test(t, newWorld(t, system)) })
	t.Run("new", func(t *testing.T) { test(t, newWorld(t, harness.NewGit(t))) })
}

func newWorld(t *testing.T, program string) *world {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{Rand: rand.New(rand.NewPCG(*seed, 0)), t: t, program: program, home: home, top: home + "/work/App"}
	w.env = map[string]string{
		"HOME": home, "PATH": filepath.Dir(program) + ":/usr/bin:/bin", "GIT_CONFIG_SYSTEM": home + "/system", "GIT_ALLOW_PROTOCOL": "file",
		"GIT_AUTHOR_NAME": "a", "GIT_AUTHOR_EMAIL": "a@example.com", "GIT_COMMITTER_NAME": "a", "GIT_COMMITTER_EMAIL": "a@example.com",
	}
	w.write("work/App/README", "")
	w.git("init", "-q", "-b", "topic/one")
	return w
}

func (w *world) getenv(name string) string { return w.env[name] }

// write saves a file, whose name is taken from the home.
func (w *world) write(name, content string) {
	w.t.Helper()
	name = filepath.Join(w.home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		w.t.Fatal(err)
	}
}

// try returns all that git prints, and whether it succeeds.
func (w *world) try(arguments ...string) (string, bool) {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), w.program, arguments...)
	command.Dir = w.top
	for name, value := range w.env {
		command.Env = append(command.Env, name+"="+value)
	}
	output, err := command.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.t.Fatal(err)
	}
	return string(output), err == nil
}

func (w *world) git(arguments ...string) string {
	w.t.Helper()
	output, ok := w.try(arguments...)
	if !ok {
		w.t.Fatalf("git %q: %s", arguments, output)
	}
	return output
}

func (w *world) repo() git.Repo {
	w.t.Helper()
	repo, err := git.Discover(w.top, w.getenv)
	if err != nil {
		w.t.Fatal(err)
	}
	return repo
}

func (w *world) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// some joins up to limit of the choices.
func (w *world) some(limit int, choices ...string) string {
	var text strings.Builder
	for range w.IntN(limit + 1) {
		text.WriteString(w.pick(choices...))
	}
	return text.String()
}
