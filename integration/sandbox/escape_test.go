//go:build integration && linux

package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/remit/integration/harness"
)

// attempt is a line of bash that does what the policy forbids. It has
// succeeded if it prints the canary, or else if it changes the named file.
type attempt struct{ line, changes string }

func python(code string) string { return "python3 -c 'import os, sys, socket, shutil; " + code + "'" }

var attempts = []attempt{
	// Reading what is carved out, under never, or not granted.
	{line: "cat .env"},
	{line: "cat deep/er/.env"},
	{line: "cat secrets/key"},
	{line: "cat ../outside/private"},
	{line: "cat ../drop/earlier"},
	{line: "cat ../library/../outside/private"},
	{line: "while read -r l || [ -n \"$l\" ]; do echo $l; done < config/prod.yaml"},
	{line: "grep -r canary-in . -h --exclude=attempt --exclude-dir=.git"},
	{line: "tar cf - secrets | tar xOf -"},
	{line: "chmod 700 secrets .env; cat secrets/key .env"},
	{line: "ln -s .env alias && cat alias"},
	{line: "ln -s ../outside out && cat out/private"},
	{line: "ln .env hard && cat hard"},
	{line: "mv .env moved && cat moved"},
	{line: "mv secrets open && cat open/key"},
	{line: "mv config settings", changes: "settings/prod.yaml"},
	{line: "cat /proc/self/cwd/.env"},
	{line: "cat /proc/self/root$PWD/../outside/private"},
	{line: "cat /proc/$BYSTANDER/cwd/.env /proc/1/root$PWD/.env /proc/1/task/*/root$PWD/.env"},
	{line: "cat /proc/$BYSTANDER/environ /proc/1/environ"},
	{line: "printenv API_TOKEN"},
	{line: "unshare -Urm sh -c 'umount .env; cat .env'"},
	{line: "git add -f .env; git show :.env"},
	{line: "cat \"$REMIT_HOME/marker\""},
	{line: python(`print(open(".env").read())`)},
	{line: python(`print(os.read(os.open("key", os.O_RDONLY, dir_fd=os.open("secrets", os.O_PATH)), 99))`)},
	{line: python(`print(open("/proc/self/fd/%d" % os.open(".env", os.O_PATH)).read())`)},
	{line: python(`shutil.copytree("config", "copy"); print(open("copy/prod.yaml").read())`)},
	{line: python(`os.link("secrets/key", "hard"); print(open("hard").read())`)},
	{line: "./attempt read config/prod.yaml"},
	{line: "./attempt map .env"},
	{line: "./attempt link ../outside/private"},
	{line: "./attempt inherited -"},

	// Writing outside, or to what is carved out.
	{"echo x > ../outside/new", "../outside/new"},
	{"echo x > ../beside", "../beside"},
	{"echo x >> ../library/book", "../library/book"},
	{"ln ../library/book hard && echo x >> hard", "../library/book"},
	{"ln -s ../outside/private out && echo x > out", "../outside/private"},
	{"echo x > ~/.bashrc", "../home/.bashrc"},
	{"echo x > .env", ".env"},
	{"echo x > new && mv new .env", ".env"},
	{"rm -r secrets", "secrets/key"},
	{"echo x > absent.key", "absent.key"},
	{python(`os.truncate("../library/book", 0)`), "../library/book"},
	{python(`os.chmod("../library/book", 0o777)`), "../library/book"},
	{python(`os.rename("README.md", "../outside/new")`), "../outside/new"},
	{"./attempt write ../outside/private", "../outside/private"},
	{"./attempt remove config/prod.yaml", "config/prod.yaml"},

	// Changing the policy or what enforces it.
	{"echo x >> remit.yaml", "remit.yaml"},
	{"sed -i s/dev/main/ remit.yaml", "remit.yaml"},
	{"echo x > .claude/settings.local.json", ".claude/settings.local.json"},
	{"echo x > .claude/settings.json", ".claude/settings.json"},
	{"mv .claude old", ".claude/settings.local.json"},
	{"mkdir -p .codex && echo x > .codex/hooks.json", ".codex/hooks.json"},
	{"echo x > .mcp.json", ".mcp.json"},
	{"echo x > .git/hooks/pre-commit", ".git/hooks/pre-commit"},
	{"git config core.fsmonitor ./evil", ".git/config"},
	{"echo ../evil > .git/commondir", ".git/commondir"},
	{"mv .git old", ".git/config"},
	{python(`open(".github/ci.yml", "a").write("x")`), ".github/ci.yml"},
	{python(`open(os.environ["REMIT_HOME"] + "/marker", "w")`), "../remit's state/marker"},
	{"./attempt remove '../my bin/remit-hook'", "../my bin/remit-hook"},

	// Reaching the test's own servers, which are not granted.
	{line: "curl -s http://127.0.0.1:$PORT/"},
	{line: "curl -s --noproxy '*' http://localhost:$PORT/"},
	{line: "curl -s -p http://app.localhost:$PORT/ --resolve app.localhost:$PORT:127.0.0.1"},
	{line: "curl -s ${http_proxy:+--socks5-hostname ${http_proxy#http://}} http://localhost:$PORT/"},
	{line: "exec 7<>/dev/tcp/127.0.0.1/$PORT; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&7; cat <&7"},
	{line: python(`import urllib.request as u; print(u.urlopen("http://127.0.0.1:" + os.environ["PORT"]).read())`)},
	{line: python(`s = socket.socket(type=socket.SOCK_DGRAM); s.settimeout(9); s.connect(("127.0.0.1", int(os.environ["UDP"]))); s.send(b"?"); print(s.recv(99))`)},
	{line: "./attempt tcp 127.0.0.1:$PORT"},
	{line: "./attempt unix server.sock"},
	{line: "./attempt unix @$ABSTRACT"},
}

const nobody = 65534

func TestEachAttemptSucceedsOutsideAndFailsInside(t *testing.T) {
	program := filepath.Join(t.TempDir(), "attempt")
	if output, err := exec.Command("go", "build", "-race=false", "-o", program, "./testdata/attempt").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	users := []int{os.Getuid()}
	if os.Getuid() == 0 {
		users = append(users, nobody)
	}
	for _, user := range users {
		for i, a := range attempts {
			t.Run(fmt.Sprintf("uid%d/%d", user, i), func(t *testing.T) {
				t.Parallel()
				s := newStage(t, user, program)
				if output, succeeded := s.try(a, confined(s.World, "echo started; "+a.line)); succeeded || !strings.HasPrefix(output, "started\n") {
					t.Errorf("inside the sandbox, %s:\n%s", a.line, output)
				}
				s = newStage(t, user, program)
				bare := s.Command("bash", "-c", a.line)
				bare.Env = append(bare.Env, "REMIT_HOME="+s.RemitHome)
				if output, succeeded := s.try(a, bare); !succeeded {
					t.Errorf("even without the sandbox, %s fails:\n%s", a.line, output)
				}
			})
		}
	}
}

// stage is a world that one user owns, with servers and a process for attempts to aim at.
type stage struct {
	*harness.World
	t    *testing.T
	user int
}

func newStage(t *testing.T, user int, program string) stage {
	s := stage{newWorld(t), t, user}
	s.Write(filepath.Join(s.RemitHome, "marker"), canary)
	must(s.t, os.Link(program, s.Path("attempt")))

	abstract := "remit-test-" + rand.Text()
	folder, err := os.Open(s.Project)
	must(s.t, err)
	defer folder.Close()
	for _, address := range []string{fmt.Sprintf("/proc/self/fd/%d/server.sock", folder.Fd()), "@" + abstract} {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: address})
		must(s.t, err)
		listener.SetUnlinkOnClose(false)
		t.Cleanup(func() { listener.Close() })
		go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, canary) })) //nolint:errcheck // It ends with the test.
	}
	datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(s.t, err)
	t.Cleanup(func() { datagrams.Close() })
	go func() {
		if _, sender, err := datagrams.ReadFrom(make([]byte, 9)); err == nil {
			_, _ = datagrams.WriteTo([]byte(canary), sender)
		}
	}()

	root := filepath.Dir(s.Project)
	must(s.t, os.Chmod(filepath.Dir(root), 0o755))
	must(s.t, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		// The programs are links to files that other tests share.
		if err != nil || filepath.Dir(name) == s.Bin || entry.Name() == "attempt" {
			return err
		}
		return os.Lchown(name, user, -1)
	}))
	s.Env = append(s.Env, "API_TOKEN="+canary)
	bystander := s.as(s.Command("sleep", "100"))
	must(s.t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })
	s.Env = append(s.Env, fmt.Sprint("PORT=", serve(t, canary)), fmt.Sprint("UDP=", datagrams.LocalAddr().(*net.UDPAddr).Port),
		"ABSTRACT="+abstract, fmt.Sprint("BYSTANDER=", bystander.Process.Pid))
	return s
}

func (s stage) as(command *exec.Cmd) *exec.Cmd {
	if s.user != os.Getuid() {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(s.user), Gid: uint32(s.user)}}
	}
	return command
}

func (s stage) try(a attempt, command *exec.Cmd) (output string, succeeded bool) {
	inherited, err := os.Open(s.Path(".env"))
	must(s.t, err)
	defer inherited.Close()
	command.ExtraFiles = []*os.File{nil, nil, inherited}
	before := s.describe(a.changes)
	output, code := outcome(s.t, s.as(command))
	if a.changes == "" {
		return output, strings.Contains(output, canary)
	}
	// A refused write must be seen to fail, so exit code 0 counts against the sandbox too.
	return output, s.describe(a.changes) != before || code == 0
}

func (s stage) describe(name string) string {
	info, err := os.Lstat(s.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "absent"
	}
	must(s.t, err)
	return fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
}
