//go:build integration && linux

package docs

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/server/daemon"
)

// reader is someone who follows a page at a terminal.
type reader struct {
	*harness.World
	t    *testing.T
	page string
	// standIns replace what a page can only give an example of: an id, or another machine's name.
	standIns map[string]string
}

// notes are by the start of the command that each is about. The longest start that fits is taken.
type notes map[string]note

// note is what a page's prose says about one of its commands.
type note struct {
	// before does what the prose has the reader do first.
	before func()
	exit   int
	prints string
	// meanwhile is set for a command that stays in the foreground. It shows that the command works, which is then interrupted.
	meanwhile func(*process)
	// after checks an effect that the command does not print.
	after func()
}

func newReader(t *testing.T, page string) *reader {
	r := &reader{World: harness.NewWorld(t, nil), t: t, page: page, standIns: map[string]string{}}
	// The pages set no REMIT_HOME.
	r.RemitHome = filepath.Join(r.Home, ".local", "state", "remit")
	t.Cleanup(func() { _, _ = daemon.Stop(r.RemitHome) }) // Most pages start none.
	return r
}

func (r *reader) follow(commands []string, all notes) {
	unused := maps.Clone(all)
	for _, command := range commands {
		longest := ""
		for start := range all {
			if strings.HasPrefix(command, start) && len(start) > len(longest) {
				longest = start
			}
		}
		delete(unused, longest)
		r.try(command, all[longest])
	}
	for start := range unused {
		r.t.Errorf("no example starts with %q", start)
	}
}

func (r *reader) try(command string, n note) {
	if n.before != nil {
		n.before()
	}
	for written, actual := range r.standIns {
		command = strings.ReplaceAll(command, written, actual)
	}
	// Each command has a shell of its own, which tells where a `cd` left it.
	lastDir := filepath.Join(r.t.TempDir(), "pwd")
	p := r.start(r.Command("bash", "-u", "-o", "pipefail", "-c", `trap 'pwd >"$0"' EXIT; `+command, lastDir))
	if n.meanwhile != nil {
		n.meanwhile(p)
		p.interrupt()
	}
	<-p.ended
	r.t.Logf("$ %s\n%.2000s", command, p.said())
	if got := p.exitCode(); got != n.exit && (n.meanwhile == nil || got != interrupted) {
		r.t.Fatalf("exit code %d, want %d", got, n.exit)
	}
	if !strings.Contains(p.said(), n.prints) {
		r.t.Fatalf("it did not print %q", n.prints)
	}
	if dir := strings.TrimSpace(r.Read(lastDir)); dir != "" {
		r.Project = dir
	}
	if n.after != nil {
		n.after()
	}
}

// block returns the page's first block in a language.
func (r *reader) block(language string) string {
	blocks := blocksIn(r.page, language)
	if len(blocks) == 0 {
		r.t.Fatalf("the page has no block in the language %q", language)
	}
	return blocks[0]
}

// sync makes a policy the project's, and puts it into effect.
func (r *reader) sync(policy string) {
	r.Write("remit.yaml", policy)
	r.Remit("permissions", "sync", "remit.yaml")
}

// call puts a shell command to the hook as Claude Code would, and returns the id of its line in the log. It is not run.
func (r *reader) call(agent, command string) (id string) {
	event, err := json.Marshal(map[string]any{"cwd": r.Project, "tool_name": "Bash", "tool_input": map[string]string{"command": command}})
	r.must(err)
	hook := r.RemitCommand("hook", "claude-code", "--agent", agent)
	hook.Stdin = strings.NewReader(string(event))
	r.Run(hook)
	var newest struct{ ID string }
	r.must(json.Unmarshal([]byte(r.Remit("audit", "tail", "-n", "1", "--json")), &newest))
	return newest.ID
}

func (r *reader) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *reader) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// process is a running command, in a process group of its own as at a terminal. It ends with the test.
type process struct {
	reader  *reader
	command *exec.Cmd
	input   io.Writer
	output  string
	ended   chan struct{}
}

func (r *reader) start(command *exec.Cmd) *process {
	output, err := os.Create(filepath.Join(r.t.TempDir(), "output"))
	r.must(err)
	defer output.Close()
	input, err := command.StdinPipe()
	r.must(err)
	command.Stdout, command.Stderr, command.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	r.must(command.Start())
	p := &process{reader: r, command: command, input: input, output: output.Name(), ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = command.Wait() // exitCode tells.
	}()
	r.t.Cleanup(func() { <-p.ended })
	return p
}

func (p *process) said() string { return p.reader.Read(p.output) }

func (p *process) send(line string) {
	_, err := io.WriteString(p.input, line+"\n")
	p.reader.must(err)
}

// await returns once the process has printed a text.
func (p *process) await(text string) {
	p.reader.t.Helper()
	p.reader.eventually(p.command.String()+" to print "+text, func() bool {
		p.requireRunning()
		return strings.Contains(p.said(), text)
	})
}

func (p *process) requireRunning() {
	select {
	case <-p.ended:
		p.reader.t.Fatalf("%s ended by itself:\n%s", p.command, p.said())
	default:
	}
}

// interrupt presses Ctrl-C.
func (p *process) interrupt() {
	p.requireRunning()
	p.reader.must(syscall.Kill(-p.command.Process.Pid, syscall.SIGINT))
}

// interrupted is the exit code of a command that Ctrl-C ended.
const interrupted = 128 + int(syscall.SIGINT)

// exitCode is as a shell gives it.
func (p *process) exitCode() int {
	if status := p.command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.command.ProcessState.ExitCode()
}
