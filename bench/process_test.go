package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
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

// medians runs Remit and a peer by turns, so that both meet the same noise.
func medians(b *testing.B, remit, peer func()) (own, theirs time.Duration) {
	b.Helper()
	remit()
	peer()
	var times [2][]time.Duration
	for b.Loop() {
		for i, run := range []func(){remit, peer} {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	return median(times[0]), median(times[1])
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// race reports the medians of Remit and a peer, and their ratio.
func race(b *testing.B, remit, peer func()) {
	b.Helper()
	own, theirs := medians(b, remit, peer)
	b.ReportMetric(own.Seconds()*1000, "remit-ms")
	b.ReportMetric(theirs.Seconds()*1000, "peer-ms")
	b.ReportMetric(float64(own)/float64(theirs), "ratio")
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
