//go:build integration && linux

package sandbox

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// grantAsTold runs the command that a refusal names.
func grantAsTold(t *testing.T, w *harness.World, refused *exec.Cmd, wants ...string) {
	t.Helper()
	output, code := outcome(t, refused)
	fix := regexp.MustCompile(`remit grants add .*`).FindString(output)
	for _, want := range wants {
		if code == 0 || !strings.Contains(fix, want) {
			t.Fatalf("exit code %d, and no grant with %q:\n%s", code, want, output)
		}
	}
	command := w.Command("sh", "-c", fix)
	command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
	w.Run(command)
}

func TestBrokerNamesTheGrantForALocalPort(t *testing.T) {
	w, database, other := newWorld(t), serve(t, "served"), serve(t, canary)
	direct := func(port int) string { return fmt.Sprintf("curl -fsS --noproxy '*' http://localhost:%d/", port) }
	grantAsTold(t, w, confined(w, direct(database), inSession...), fmt.Sprintf("--host localhost --port %d --allow action", database))
	expect(t, confined(w, direct(database), inSession...), 0, "served")
	if listener, err := net.Listen("tcp", "[::1]:0"); err == nil { // A machine may have no IPv6.
		must(t, listener.Close())
		expect(t, confined(w, fmt.Sprintf("curl -fsS --noproxy '*' 'http://[::1]:%d/'", database), inSession...), 0, "served")
	}
	expect(t, confined(w, direct(other), inSession...), 7, fmt.Sprint("--port ", other))
	expect(t, confined(w, fmt.Sprintf("curl -fsS http://localhost:%d/", other), inSession...), 22, fmt.Sprint("--port ", other))
	if log := w.Remit("audit", "list", "--verdict", "deny"); !strings.Contains(log, fmt.Sprint(":", database)) {
		t.Errorf("the refusal is not logged:\n%s", log)
	}
	// A port at which nothing listens is no refusal.
	if output, _ := outcome(t, confined(w, direct(1), inSession...)); strings.Contains(output, "remit") {
		t.Error(output)
	}
}

func TestBrokerKeepsASubagentFromItsParentsPort(t *testing.T) {
	w, port := newWorld(t), serve(t, "served")
	w.Write("remit.yaml", strings.Replace(devPolicy, "    never:", fmt.Sprintf("      - {id: port, hosts: {allow: [localhost]}, ports: [%d], allowed: [action]}\n    never:", port), 1)+`  dev/helper:
    templates: [full-access]
    grants:
      - {id: all, paths: {allow: [./**]}, allowed: [read, write, action]}
`)
	w.Remit("permissions", "sync")
	w.Write("fetch.sh", fmt.Sprintf("curl -fsS --noproxy '*' http://localhost:%d/", port))
	run := func(subagent string) *exec.Cmd {
		return w.Command("bash", "-c", askHookAs(t, w, subagent, "sh fetch.sh").UpdatedInput.Command)
	}
	expect(t, run(""), 0, "served")
	expect(t, run("helper"), 7, "requires action on host:localhost")
}

func TestBrokerOpensALocalPortForOneCall(t *testing.T) {
	w, port := newWorld(t), serve(t, "served")
	direct := fmt.Sprintf("curl -fsS --noproxy '*' http://127.0.0.1:%d/", port)
	refusal, _ := outcome(t, confined(w, direct, inSession...))
	approveOnce(t, w, refusal)
	expect(t, confined(w, direct+" && "+direct, inSession...), 0, "served\nserved")
	expect(t, confined(w, direct, inSession...), 7, "--port")
	expect(t, confined(w, direct, append([]string{"--approved", "read=host:127.0.0.1"}, inSession...)...), 0, "served")
}

func TestBrokerConnectsToAGrantedSocket(t *testing.T) {
	w := newWorld(t)
	// A socket's path may have only 108 bytes.
	folder, err := os.MkdirTemp("/var/tmp", "")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	fetch := func(name, text string) string {
		listener, err := net.Listen("unix", filepath.Join(folder, name))
		must(t, err)
		t.Cleanup(func() { listener.Close() })
		go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })) //nolint:errcheck // It ends with the test.
		return "curl -fsS --noproxy '*' --unix-socket " + filepath.Join(folder, name) + " http://app/"
	}
	database, other, agent := fetch("database", "served"), fetch("other", canary), fetch("agent", canary)
	grantAsTold(t, w, confined(w, database), "--endpoint unix:"+folder+"/database --allow action")
	expect(t, confined(w, database), 0, "served")
	expect(t, confined(w, other), 7, "requires action on endpoint:unix:")

	w.Write("remit.yaml", strings.Replace(devPolicy, "paths: [./**/.env]", "paths: ["+folder+"/agent]", 1))
	w.Remit("permissions", "sync")
	w.Remit("grants", "add", "agent:dev", "--id", "all", "--endpoint", "unix:"+folder+"/*", "--allow", "action")
	expect(t, confined(w, agent), 7, "under never")
	if output := w.Run(unguarded(w, agent)); output != canary {
		t.Errorf("outside, it gives %q", output)
	}
}

func TestTheSessionsOwnServerNeedsNoGrant(t *testing.T) {
	w := newWorld(t)
	port, _ := devServer(t, w, "--session", "client:s", "--idle", "10s")
	othersPort, _ := devServer(t, w, "--session", "client:another", "--idle", "10s")
	for port, want := range map[int]string{port: "allow", 5791: "allow", othersPort: "deny", serve(t, canary): "deny"} {
		if answer := askHook(t, w, fmt.Sprintf("curl localhost:%d/README.md", port)); answer.PermissionDecision != want {
			t.Errorf("port %d: got %+v, want %s", port, answer, want)
		}
	}
}

func TestSessionsAreListedAndStopped(t *testing.T) {
	w := initWorld(t)
	w.Write("README.md", "hello\n")
	port, isFirstUp := devServer(t, w, "--session", "client:first")
	_, isSecondUp := devServer(t, w, "--session", "client:second")
	expect(t, w.RemitCommand("ps"), 0, "first: agent:dev", fmt.Sprint(", port ", port), "http.server", "second: ")
	expect(t, w.RemitCommand("stop", "third"), 1, "nothing was stopped")
	if expect(t, w.RemitCommand("stop", "fir"), 0, "Stopped the session first"); isFirstUp() || !isSecondUp() {
		t.Error("stop has not ended just the one session")
	}
	expect(t, confined(w, "echo again", "--session", "client:first"), 0, "again")
	w.Remit("uninstall", "claude-code")
	var left []json.RawMessage
	if err := json.Unmarshal([]byte(w.Remit("ps", "--json")), &left); err != nil || len(left) > 0 || isSecondUp() {
		t.Errorf("uninstall has left %s, %v", left, err)
	}
}

func TestAMissedReadIsTold(t *testing.T) {
	w := newWorld(t)
	w.Write("../outside/settings.ini", "read\n")
	w.Write("app.py", "import os; print(open(os.path.abspath('../outside/settings.ini')).read())")
	call := func(line string) *exec.Cmd { return w.Command("bash", "-c", askHook(t, w, line).UpdatedInput.Command) }
	grantAsTold(t, w, call("python3 app.py"), "settings.ini --allow read")
	expect(t, call("python3 app.py"), 0, "read")
	w.Write("app.py", "print('cannot find ./var or src/var/tmp'); open('../outside/absent')")
	if output, _ := outcome(t, call("python3 app.py")); strings.Contains(output, "remit") {
		t.Errorf("a file that is absent outside too:\n%s", output)
	}
}

func TestPurgeRemovesAllThatASessionStored(t *testing.T) {
	w := initWorld(t)
	w.Run(unguarded(w, "git add -f .env && git commit -qm secret"))
	expect(t, confined(w, "git log -p --format=%s && git commit -q --allow-empty -m more", "--session", "client:s"), 0, "secret")
	if !exists(filepath.Join(w.RemitHome, "secrets")) {
		t.Fatal("the session has stored no credentials")
	}
	if output := w.Remit("uninstall", "--purge", "--yes"); exists(w.RemitHome) {
		t.Errorf("the home is still there:\n%s", output)
	}
}
