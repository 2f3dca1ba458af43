//go:build integration && linux

// Package shell checks the shell analysis against real Bash, zsh and the real programs, as strace sees them.
package shell

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

var (
	commands = flag.Int("commands", 400, "how many commands to generate")
	seed     = flag.Uint64("seed", 1, "the generator's seed")
)

const layOut = `
mkdir -p src/lib docs build out
for f in README.md .env src/main.go src/lib/util.go src/lib/a.txt src/.hidden.go docs/a.txt 'docs/my notes.txt' notes.txt build/out.txt; do echo text >"$f"; done
ln -s ../README.md docs/readme-link; ln -s ../build/later.txt docs/dangling; ln -s docs docs-link
printf 'build/\n.env\n' >.gitignore; echo a.txt >src/lib/.gitignore
tar cf pack.tar README.md src/main.go
git init -q .; git add README.md src docs
`

// TestRealProgramsTouchOnlyWhatWasPredicted holds that a policy which refuses any one file that a command touches denies that command.
func TestRealProgramsTouchOnlyWhatWasPredicted(t *testing.T) {
	t.Run("bash", func(t *testing.T) { newStage(t, "bash").compare("script", *commands) })
	t.Run("zsh", func(t *testing.T) { newStage(t, "zsh").compare("zshScript", *commands/4) })
}

func newStage(t *testing.T, shell string) stage {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := stage{t, root, filepath.Join(root, "work"), shell}
	t.Setenv("HOME", root)
	t.Setenv("ZDOTDIR", root)
	t.Setenv("SHELL", "/bin/"+shell)
	t.Setenv("CLAUDE_CODE_SHELL", "")
	must(t, os.Mkdir(s.dir, 0o700))
	s.run("bash", "-ec", layOut)
	must(t, os.Rename(s.dir, filepath.Join(root, "pristine")))
	s.reset()
	return s
}

func (s stage) compare(rule string, count int) {
	t, random, checked, touches := s.t, rand.New(rand.NewPCG(*seed, 0)), 0, 0
	for range count {
		command := generate(random, rule)
		if s.decide(command, touch{}).Verdict != policy.Allow {
			continue
		}
		touched := s.trace(command)
		s.reset()
		for _, touch := range touched {
			if s.decide(command, touch).Verdict == policy.Allow {
				t.Errorf("%s on %s was not predicted for: %s", touch.capability, strings.TrimPrefix(touch.file, s.dir+"/"), command)
			}
		}
		checked, touches = checked+1, touches+len(touched)
	}
	t.Logf("%d of %d commands needed only read and write, and touched %d files", checked, count, touches)
	if checked < count*3/4 || touches < checked {
		t.Error("too little was checked")
	}
}

type touch struct {
	capability rawx.Capabilities
	file       string
}

type stage struct {
	t                *testing.T
	root, dir, shell string
}

// decide judges a command for an agent that may read and write all of the folder, but for one touch.
func (s stage) decide(command string, refused touch) governor.Ruling {
	p := policy.Definition{Held: rebac.NewSet(rebac.Use.On(rebac.Tool, "*"), rebac.Execute.On(rebac.Executable, "*"))}
	for _, capability := range []rawx.Capabilities{rawx.Read, rawx.Write} {
		scope := rawx.Scope{Allow: []string{s.dir + "/**"}}
		if capability == refused.capability {
			scope.Deny = []string{text.EscapeGlob(refused.file)}
		}
		p.Grants = append(p.Grants, policy.Grant{Grant: rawx.Grant{Paths: scope, Allowed: capability}})
	}
	return governor.Decide(policy.New(policy.Sources{Agent: p}, policy.Protection{}), governor.Request{Getenv: os.Getenv, Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: s.dir}}})
}

var opened = regexp.MustCompile(`(?m)open(?:at2?)?\(.*?(O_[A-Z_|]+).* = \d+<(.*)>$`)

// trace runs a command, and returns the files that it opened or changed.
func (s stage) trace(command string) (touched []touch) {
	before, logs := s.snapshot(), s.t.TempDir()
	s.run("strace", "-ff", "-qqy", "--seccomp-bpf", "-e", "trace=open,openat,openat2", "-o", logs+"/log", s.shell, "-c", command)
	after := s.snapshot()

	found := map[touch]bool{}
	files, err := filepath.Glob(logs + "/log.*")
	must(s.t, err)
	for _, file := range files {
		log, err := os.ReadFile(file)
		must(s.t, err)
		for _, match := range opened.FindAllStringSubmatch(string(log), -1) {
			flags, name := match[1], match[2]
			// Listing a folder is no read of a file, and what the command itself makes holds nothing new.
			if !strings.HasPrefix(before[name], "-") || strings.Contains(flags, "O_PATH") || path.Base(name) == ".gitignore" {
				continue
			}
			if !strings.Contains(flags, "O_WRONLY") {
				found[touch{rawx.Read, name}] = true
			}
			if !strings.Contains(flags, "O_RDONLY") {
				found[touch{rawx.Write, name}] = true
			}
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if before[name] != after[name] {
			found[touch{rawx.Write, name}] = true
		}
	}
	return slices.Collect(maps.Keys(found))
}

// snapshot describes each file outside git's own folder, starting with its mode.
func (s stage) snapshot() map[string]string {
	files := map[string]string{}
	must(s.t, filepath.WalkDir(s.dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files[name] = info.Mode().String()
		if !entry.IsDir() {
			files[name] += fmt.Sprint(info.Size(), info.ModTime())
		}
		return nil
	}))
	return files
}

func (s stage) reset() {
	must(s.t, os.RemoveAll(s.dir))
	must(s.t, exec.Command("cp", "-a", filepath.Join(s.root, "pristine"), s.dir).Run())
}

// run lets a program fail, as many generated commands do, but not be missing or hang.
func (s stage) run(program string, arguments ...string) {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir = s.dir
	if err := command.Run(); command.ProcessState == nil || ctx.Err() != nil {
		s.t.Fatalf("%s: %v", command, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
