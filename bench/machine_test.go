package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
)

// machine is a throwaway project, HOME and Remit home, with Remit's programs built as for a release.
type machine struct {
	b            *testing.B
	bin, project string
	env          []string
}

func newMachine(b *testing.B, files map[string]string) machine {
	b.Helper()
	root, err := filepath.EvalSymlinks(b.TempDir())
	check(b, err)
	m := machine{b: b, bin: filepath.Join(root, "bin"), project: filepath.Join(root, "shop")}
	m.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(root, "home"), "REMIT_HOME=" + filepath.Join(root, "state")}
	for _, folder := range []string{m.bin, m.project, filepath.Join(root, "home")} {
		check(b, os.Mkdir(folder, 0o755))
	}
	for name, content := range files {
		check(b, os.WriteFile(filepath.Join(m.project, name), []byte(content), 0o644))
	}
	for dir, packages := range map[string][]string{"..": {"./cmd/..."}, ".": {"./testdata/empty", "./testdata/emptyserver"}} {
		build := exec.Command("go", append([]string{"build", "-o", m.bin}, packages...)...)
		build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
		m.run(build)
	}
	m.run(m.command("git", "init", "--quiet"))
	return m
}

func (m machine) command(program string, arguments ...string) *exec.Cmd {
	if _, err := os.Stat(filepath.Join(m.bin, program)); err == nil {
		program = filepath.Join(m.bin, program)
	}
	command := exec.Command(program, arguments...)
	command.Dir, command.Env = m.project, m.env
	return command
}

// npmInstall fetches a peer, and returns the path of its program.
func (m machine) npmInstall(module, program string) string {
	folder := m.b.TempDir()
	install := m.command("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-package-lock", module)
	install.Env = os.Environ()
	m.run(install)
	return filepath.Join(folder, "node_modules", ".bin", program)
}

func (m machine) run(command *exec.Cmd) []byte {
	m.b.Helper()
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	if err := command.Run(); err != nil {
		m.b.Fatalf("%s: %v\n%s", command, err, output.Bytes())
	}
	return output.Bytes()
}

// synced puts the project's remit.yaml into effect, gives this process the machine's environment, and opens its home.
func (m machine) synced() *governor.Governor {
	m.run(m.command("remit", "permissions", "sync", "remit.yaml"))
	for _, setting := range m.env {
		name, value, _ := strings.Cut(setting, "=")
		m.b.Setenv(name, value)
	}
	g := governor.Open(os.Getenv("REMIT_HOME"))
	m.b.Cleanup(func() { check(m.b, g.Close()) })
	return g
}

// judging returns a judge of shell commands by the project's remit.yaml.
func (m machine) judging() func(agent, command string) governor.Ruling {
	g := m.synced()
	return func(agent, command string) governor.Ruling {
		ruling, err := g.Check(governor.Request{
			Getenv: os.Getenv, Agent: agent, CanConfine: true, Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: m.project}},
		})
		check(m.b, err)
		return ruling
	}
}
