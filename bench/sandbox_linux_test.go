package bench

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// newShop returns a small Go project just after `remit init`.
func newShop(b *testing.B) machine {
	// The starter grants /tmp. A home inside it would be writable, as no real one is.
	b.Setenv("TMPDIR", "/var/tmp")
	m := newMachine(b, map[string]string{
		".env": "KEY=1\n", "go.mod": "module shop\n\ngo 1.22\n",
		"main.go": "package main\n\nimport \"encoding/json\"\n\nfunc main() { println(json.Valid(nil)) }\n",
	})
	m.run(m.command("remit", "init", "--agent", "dev"))
	return m
}

func (m machine) bare(command ...string) func() {
	return func() { m.run(m.command(command[0], command[1:]...)) }
}

func (m machine) confined(command ...string) func() {
	return m.bare(append([]string{"remit", "run", "--agent", "dev", "--"}, command...)...)
}

// inSession runs a command as a later call of one session.
func (m machine) inSession(command ...string) func() {
	return m.bare(append([]string{"remit", "run", "--agent", "dev", "--session", "s", "--idle", "20s", "--"}, command...)...)
}

// script does nothing, which Remit cannot know.
const script = "./nothing"

// bubblewrap writes the script, and returns a run of it in namespaces with no rule at all.
func (m machine) bubblewrap() func() {
	check(m.b, os.WriteFile(filepath.Join(m.project, script), []byte("#!/bin/sh\n"), 0o755))
	return m.bare("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--bind", m.project, m.project, "--dev", "/dev", "--proc", "/proc", script)
}

// BenchmarkSandboxStart compares `remit run` under the starter policy with its peers.
func BenchmarkSandboxStart(b *testing.B) {
	m := newShop(b)
	bubblewrap := m.bubblewrap()
	b.Run("bubblewrap", func(b *testing.B) { race(b, m.confined(script), bubblewrap) })
	b.Run("bubblewrap, a session's later call", func(b *testing.B) { race(b, m.inSession(script), bubblewrap) })
	b.Run("sandbox-runtime", func(b *testing.B) {
		peer, settings := m.npmInstall("@anthropic-ai/sandbox-runtime", "srt"), filepath.Join(b.TempDir(), "settings.json")
		check(b, os.WriteFile(settings, fmt.Appendf(nil, `{"network": {"allowedDomains": ["example.com"], "deniedDomains": []},
			"filesystem": {"denyRead": [".env"], "allowWrite": [%q], "denyWrite": []}}`, m.project), 0o644))
		race(b, m.confined(script), m.bare(peer, "--settings", settings, script))
	})
}

// BenchmarkSandboxBuild compiles a program and the standard packages that it uses, inside and outside.
func BenchmarkSandboxBuild(b *testing.B) {
	m, build := newShop(b), []string{"go", "build", "-a", "-o", "/dev/null", "."}
	race(b, m.confined(build...), m.bare(build...))
}

// fill adds files to the project, 20 to a folder, and spreads some secret ones among them.
func (m machine) fill(files, secrets int) {
	for i := range files {
		folder := filepath.Join(m.project, fmt.Sprint("part", i/2000), fmt.Sprint("unit", i/20%100))
		if i%20 == 0 {
			check(m.b, os.MkdirAll(folder, 0o755))
		}
		name, content := fmt.Sprint(i, ".js"), ""
		if secrets > 0 && i%(files/secrets) == 0 {
			name, content = ".env", "API_TOKEN="+rand.Text()+"\n"
		}
		check(m.b, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
}

// BenchmarkSandboxLargeProject times a session's later call among 300,000 files, of which 2,000 are secret.
func BenchmarkSandboxLargeProject(b *testing.B) {
	m := newShop(b)
	m.fill(300_000, 2000)
	bubblewrap, start := m.bubblewrap(), time.Now()
	m.inSession(script)()
	first := time.Since(start)
	race(b, m.inSession(script), bubblewrap)
	b.ReportMetric(first.Seconds()*1000, "first-call-ms")
}

const manyPackages = `{"dependencies": {
	"eslint": "8.57.1", "express": "4.21.2", "jest": "29.7.0", "lodash": "4.17.21", "typescript": "5.6.3", "webpack": "5.97.1"}}`

// BenchmarkSandboxInstall installs a fixed lockfile from a warm cache, with no scripts.
func BenchmarkSandboxInstall(b *testing.B) {
	m := newShop(b)
	cache := "--cache=" + filepath.Join(filepath.Dir(m.project), "home", ".npm")
	check(b, os.WriteFile(filepath.Join(m.project, "package.json"), []byte(manyPackages), 0o644))
	// Only this step has the person's own settings, which say where the registry is.
	fetch := m.command("npm", "install", "--ignore-scripts", "--no-audit", "--omit-lockfile-registry-resolved=false", cache)
	fetch.Env = os.Environ()
	m.run(fetch)
	m.run(m.command("rm", "remit.yaml"))
	m.run(m.command("remit", "init", "--agent", "dev"))
	install := []string{"npm", "ci", "--offline", "--ignore-scripts", "--no-audit", "--no-fund"}
	race(b, m.inSession(install...), m.bare(install...))
}

// BenchmarkSandboxCheckout switches to a branch that adds 5,000 files, and back.
func BenchmarkSandboxCheckout(b *testing.B) {
	m := newShop(b)
	const commit = "git add -A . ':!.env' && git -c user.name=test -c user.email=test@example.com commit -qm files"
	m.run(m.command("sh", "-c", commit+" && git branch small && git switch -qc large"))
	m.fill(5000, 0)
	m.run(m.command("sh", "-c", commit))
	both := []string{"sh", "-c", "git switch -q small && git switch -q large"}
	race(b, m.inSession(both...), m.bare(both...))
}

// BenchmarkSandboxIdle measures a session's two processes while a dev server runs in it and no call comes.
func BenchmarkSandboxIdle(b *testing.B) {
	m := newShop(b)
	m.fill(10_000, 10)
	m.inSession("sh", "-c", "/usr/bin/python3 -m http.server -b 127.0.0.1 0 >/dev/null 2>&1 &")()
	time.Sleep(3 * time.Second)
	const wait = 15 * time.Second
	before, _ := m.sessionUse()
	for b.Loop() {
		time.Sleep(wait)
	}
	after, memory := m.sessionUse()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(after-before)/float64(wait), "%-of-a-core")
	b.ReportMetric(float64(memory)/1024, "MB")
}

// sessionUse returns the processor time of the session server and its init, and the kilobytes that are theirs alone.
// The pages of the program's file are left out, since all sessions share them.
func (m machine) sessionUse() (processor time.Duration, kilobytes int) {
	for _, process := range m.sessionProcesses() {
		for _, thread := range must(filepath.Glob(process + "/task/*/schedstat")) {
			var running time.Duration
			must(fmt.Sscan(string(must(os.ReadFile(thread))), &running))
			processor += running
		}
		kilobytes += kilobytesOf(process, "RssAnon")
	}
	return processor, kilobytes
}

// sessionProcesses returns the folders in /proc of the session server and its init.
func (m machine) sessionProcesses() (folders []string) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		if line, _ := os.ReadFile(file); bytes.HasPrefix(line, []byte("remit-s")) && bytes.Contains(line, []byte(filepath.Dir(m.project))) {
			folders = append(folders, filepath.Dir(file))
		}
	}
	if len(folders) != 2 {
		m.b.Fatalf("the session has %d processes of Remit's, and not 2", len(folders))
	}
	return folders
}

func kilobytesOf(process, kind string) (kilobytes int) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(process+"/status"))), kind+":")
	must(fmt.Sscan(rest, &kilobytes))
	return kilobytes
}
