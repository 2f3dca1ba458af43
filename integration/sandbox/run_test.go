//go:build integration && linux

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/remit/integration/harness"
)

func TestWhatIsGrantedWorks(t *testing.T) {
	w := newWorld(t)
	w.Env = append(w.Env, "NAMED_TOKEN=named", "OTHER_TOKEN=x", "DATABASE_URL=postgres://app:hunter2@db/app", "COLOUR=red")
	expect(t, confined(w, `cat ../library/book config/dev.yaml && echo new > ../drop/note && mkdir a && mv README.md a/ &&
		python3 -c 'import os; os.rename("config/dev.yaml", "a/dev.yaml")' && echo t > "$(mktemp)" && echo e > /dev/stderr &&
		echo "$NAMED_TOKEN,$OTHER_TOKEN,$DATABASE_URL,$COLOUR"`), 0, "words\ndebug\n", "named,remit-stand-in,postgres://app:remit-stand-in@db/app,red")
	if w.Read("../drop/note") != "new\n" || w.Read("a/dev.yaml") != "debug\n" {
		t.Error("a granted write was lost")
	}
	if left, _ := filepath.Glob(w.Path("../tmp/*")); len(left) > 0 {
		t.Errorf("the temporary folder is not private: %v", left)
	}
}

func TestStreamsArgumentsAndExitCodesPassThrough(t *testing.T) {
	w := newWorld(t)
	command := w.RemitCommand("run", "--agent", "dev", "--", "sh", "-c", `cat; printf '[%s]' "$@"; exit 42`, "sh", "a b", "", "\xff'")
	command.Stdin = strings.NewReader("typed ")
	expect(t, command, 42, "typed [a b][][\xff']")
	expect(t, confined(w, "kill -KILL $$"), 137)
	expect(t, w.RemitCommand("run", "--agent", "dev", "--", "no-such-program"), 127, "not found")
	expect(t, w.RemitCommand("run", "--agent", "ghost", "--", "true"), 1, "unknown agent")
}

func TestASignalArrivesOnce(t *testing.T) {
	const counter = `python3 -c '
import signal, sys, time
heard = []
signal.signal(signal.SIGINT, lambda *_: heard.append(1))
print("ready", flush=True)
while not heard: time.sleep(0.01)
time.sleep(0.5)
sys.exit(len(heard))'`
	w := newWorld(t)
	for name, c := range map[string]struct {
		sign  int
		flags []string
	}{"to remit": {1, nil}, "to the group, as Ctrl-C is": {-1, nil}, "in a session": {-1, []string{"--session", "s", "--idle", "1s"}}} {
		command := confined(w, counter, c.flags...)
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		startReady(t, command)
		_ = errors.Join(syscall.Kill(c.sign*command.Process.Pid, syscall.SIGINT), command.Wait())
		if heard := command.ProcessState.ExitCode(); heard != 1 {
			t.Errorf("%s: heard %d times", name, heard)
		}
	}
}

func TestTerminalPassesThroughButCannotBeTypedInto(t *testing.T) {
	w := newWorld(t)
	command := w.Command("python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", filepath.Join(w.Bin, "remit"), "run", "--agent", "dev", "--shell", "--",
		`test -t 0 && tty && echo direct > /dev/tty; python3 -c 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")'`)
	command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
	expect(t, command, 0, "/dev/console", "direct", "Operation not permitted")
}

func TestGitWorks(t *testing.T) {
	w := newWorld(t)
	// A tracked file that is carved out, saved well before it was committed.
	w.Run(w.Command("sh", "-c", "touch -d '1 hour ago' config/prod.yaml && git add config .github && git commit -qm first && git branch -m main"))
	expect(t, confined(w, "echo more >> README.md && git add -A && git commit -qm second && git status --short && git ls-files | tr '\\n' ' '"),
		0, "README.md config/dev.yaml config/prod.yaml remit.yaml")
	expect(t, confined(w, "git checkout -q -b topic --track main && git config user.name Tester"), 0)
	if config := w.Read(".git/config"); !strings.Contains(config, `[branch "topic"]`) || !strings.Contains(config, "Tester") {
		t.Errorf("git's bookkeeping was lost:\n%s", config)
	}
}

func TestOnlyGrantedHostsAreReached(t *testing.T) {
	w, port := newWorld(t), serve(t, "served")
	fetch := func(host, options string) string {
		return fmt.Sprintf("curl -fsS %s http://%s:%d/", options, host, port)
	}
	expect(t, confined(w, fetch("localhost", "")), 22,
		"remit: Permission denied: agent:dev requires read on host:localhost", fmt.Sprintf("--host localhost --port %d --allow read", port))
	if log := w.Remit("audit", "list", "--point", "sandbox", "--verdict", "deny"); !strings.Contains(log, "localhost") {
		t.Errorf("the refusal is not logged:\n%s", log)
	}
	// Neither a wildcard nor the name alone opens an address that is not public.
	w.Remit("grants", "add", "agent:dev", "--id", "names", "--host", "*", "--host", "app.localhost", "--allow", "read")
	expect(t, confined(w, fetch("app.localhost", "")), 22, "requires read on host:127.0.0.1", "app.localhost resolves to this address")
	expect(t, confined(w, fetch("127.0.0.1", "")), 22, "requires read on host:127.0.0.1")
	expect(t, confined(w, fetch("127.0.0.1", ""), "--approved", "read=host:127.0.0.1"), 0, "served")

	w.Remit("grants", "add", "agent:dev", "--id", "local", "--host", "localhost", "--allow", "read")
	for _, options := range []string{"", "--proxytunnel", `--socks5-hostname "${http_proxy#http://}"`, "--noproxy '*'"} {
		expect(t, confined(w, fetch("localhost", options)), 0, "served")
		expect(t, confined(w, fetch("localhost", options+" -d data")), 22, "requires action on host:localhost")
	}
	expect(t, confined(w, fetch("app.localhost", "")), 0, "served")
}

func TestApprovalOpensWhatWasApprovedAndNoMore(t *testing.T) {
	w := newWorld(t)
	w.Write("../outside/open", "shown\n")
	w.Write("../outside/deep/down", canary)
	approve := func(capabilities, name string) []string {
		return []string{"--approved", capabilities + "=path:" + w.Path(name)}
	}
	expect(t, confined(w, "cat ../outside/open && python3 -c 'open(\"../outside/private\")'", approve("read", "../outside/open")...), 1, "shown")
	expect(t, confined(w, "ls ../outside && python3 -c 'open(\"../outside/private\")'", approve("read", "../outside")...), 1, "deep\nopen\nprivate")
	expect(t, confined(w, "find ../outside -name down | sort", approve("read", "../outside")...), 0, "../outside/deep/down")
	expect(t, confined(w, "ls ../outside; cat ../outside/private", approve("read", "../outside")...), 1)
	expect(t, confined(w, "python3 -c 'print(7)' > ../outside/new; cat ../outside/private", approve("write", "../outside/new")...), 1)
	expect(t, confined(w, "rm ../outside/open", approve("write", "../outside/open")...), 0)
	expect(t, confined(w, "echo x > .github/ci.yml", approve("write", ".github/ci.yml")...), 0)
	expect(t, confined(w, "cat .env", approve("read", ".env")...), 0, "empty stand-in")
	if w.Read("../outside/new") != "7\n" || w.Read("../outside/open") != "" || w.Read(".github/ci.yml") != "x\n" {
		t.Error("an approved change did not happen")
	}
}

func TestAnApprovedFolderShowsNoSecretFile(t *testing.T) {
	for pattern, isShown := range map[string]bool{"./**/.env": true, "**/.env": false} {
		w := harness.NewWorld(t, map[string]string{"remit.yaml": `agents: {dev: {grants: [{id: all, paths: {allow: [./**]}, allowed: [read]}], secrets: {files: ["` + pattern + `"]}}}`})
		w.Write("../outside/deep/.env", "KEY="+canary+"\n")
		w.Remit("permissions", "sync", "remit.yaml")
		for _, approval := range []string{"read=path:" + w.Path("../outside") + "/", "action=path:" + w.Path("../outside")} {
			output, _ := outcome(t, confined(w, "grep -r KEY ../outside", "--approved", approval))
			if !strings.Contains(output, "KEY=") || strings.Contains(output, canary) != isShown {
				t.Errorf("with %s secret and %s approved: %s", pattern, approval, output)
			}
		}
	}
}

// devServer starts a web server that outlives its call, and returns a test of whether it answers outside.
func devServer(t *testing.T, w *harness.World, flags ...string) (port int, isUp func() bool) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port = listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	// The call waits for the server, since a session is idle while a job only starts.
	expect(t, confined(w, fmt.Sprintf(`python3 -m http.server -b 127.0.0.1 %d >/dev/null 2>&1 & echo $! > $TMPDIR/pid
		until curl -so /dev/null --noproxy '*' 127.0.0.1:%[1]d; do kill -0 $! || exit; sleep 0.05; done`, port), flags...), 0)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	isUp = func() bool {
		response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d/README.md", port))
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body) == "hello\n"
	}
	eventually(t, "the server answers outside", isUp)
	return port, isUp
}

func TestSessionKeepsADevServer(t *testing.T) {
	w, session := newWorld(t), []string{"--session", "one"}
	port, isUp := devServer(t, w, session...)
	fetch := fmt.Sprintf("curl -fsS http://localhost:%d/README.md", port)
	expect(t, confined(w, fetch+" && "+fetch+" --noproxy '*'", session...), 0, "hello\nhello\n")
	expect(t, confined(w, fetch, "--session", "another"), 22, "Permission denied")
	// A call cannot look through another's eyes, which may see more.
	expect(t, confined(w, "ls /proc/$(cat $TMPDIR/pid)/root/", session...), 2, "Permission denied")
	expect(t, confined(w, "kill $(cat $TMPDIR/pid)", session...), 0)
	eventually(t, "the server is killed", func() bool { return !isUp() })
}

func TestRevokeReachesADevServer(t *testing.T) {
	for name, revoke := range map[string][]string{
		"path": {"grants", "remove", "agent:dev", "extra"}, "relation": {"permissions", "revoke", "agent:dev", "use", "tool:*"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Remit("grants", "add", "agent:dev", "--id", "extra", "--path", "../outside/**", "--allow", "read")
			port, isUp := devServer(t, w, "--session", "s")
			w.Remit("grants", "add", "agent:dev", "--id", "wider", "--path", "~/**", "--allow", "read")
			expect(t, confined(w, fmt.Sprintf("sleep 0.5; curl -fsS http://localhost:%d/README.md", port), "--session", "s"), 0, "hello")
			w.Remit(revoke...)
			eventually(t, "the server is ended", func() bool { return !isUp() })
		})
	}
}

func TestIdleSessionEnds(t *testing.T) {
	w := newWorld(t)
	_, isUp := devServer(t, w, "--session", "s", "--idle", "3s")
	eventually(t, "the session server has gone", func() bool {
		sockets, _ := filepath.Glob(filepath.Join(w.RemitHome, "sandbox", "sessions", "*"))
		temporary, _ := filepath.Glob(filepath.Join(w.RemitHome, "sandbox", "t*", "*"))
		return len(sockets)+len(temporary) == 0
	})
	if isUp() {
		t.Error("the server outlived its session")
	}
}

func TestASessionWaitsForACallThatIsSlowToStart(t *testing.T) {
	w := newWorld(t)
	// A call is logged before it starts, and so waits for this lock.
	log, err := os.OpenFile(filepath.Join(w.RemitHome, "audit.jsonl"), os.O_RDONLY|os.O_CREATE, 0o600)
	must(t, err)
	must(t, syscall.Flock(int(log.Fd()), syscall.LOCK_EX))
	time.AfterFunc(1700*time.Millisecond, func() { log.Close() })
	expect(t, confined(w, "echo ran", "--session", "s", "--idle", "1ms"), 0, "ran")
}

func TestRefusesToRunWithoutNamespaces(t *testing.T) {
	w := newWorld(t)
	// The limit is that of a throwaway user namespace, not the machine's.
	command := w.Command("unshare", "-Ur", "sh", "-c", "echo 0 > /proc/sys/user/max_user_namespaces && remit run --agent dev -- touch ran")
	command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
	expect(t, command, 1, "needs user namespaces", "user.max_user_namespaces")
	if _, err := os.Stat(w.Path("ran")); err == nil {
		t.Error("the program ran")
	}
}
