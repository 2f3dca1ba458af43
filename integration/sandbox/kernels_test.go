//go:build integration && linux

package sandbox

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

// These are the things that older kernels do not do for the sandbox. scripts/old-kernel runs them on a real one.

const socketProgram = `
import multiprocessing, socket, sys, threading

def reach(address):
    address = address.replace("@", "\0")
    client = socket.socket(socket.AF_UNIX)
    client.connect(address)
    print(client.recv(99).decode())

def own(address):
    server = socket.socket(socket.AF_UNIX)
    server.bind(address.replace("@", "\0"))
    server.listen()
    threading.Thread(target=lambda: server.accept()[0].send(b"answered"), daemon=True).start()
    reach(address)

def send(address):
    socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"sent", address)

def send_from_pair(address):
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"sent", address)

def pool(_):
    with multiprocessing.get_context("forkserver").Pool(1) as workers:
        print(workers.map(str.lower, ["ANSWERED"])[0])

if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
`

func TestOwnUnixSocketsWork(t *testing.T) {
	w := newWorld(t)
	w.Write("sockets.py", socketProgram)
	for _, arguments := range []string{"own own.sock", "own $TMPDIR/own.sock", "own @own", "pool -"} {
		expect(t, confined(w, "python3 sockets.py "+arguments), 0, "answered")
	}
}

func TestTheMachinesUnixSocketsStayClosed(t *testing.T) {
	withControl(t, func(t *testing.T, run runner, isConfined bool) {
		w, abstract := newWorld(t), "@remit-test-"+rand.Text()
		w.Write("sockets.py", socketProgram)
		folder, err := os.Open(w.Project)
		must(t, err)
		defer folder.Close()
		inProject := func(name string) string { return fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name) }
		for _, address := range []string{inProject("stream.sock"), abstract} {
			listener, err := net.Listen("unix", address)
			must(t, err)
			defer listener.Close()
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					fmt.Fprint(conn, canary)
					conn.Close()
				}
			}()
		}
		datagrams, err := net.ListenPacket("unixgram", inProject("datagram.sock"))
		must(t, err)
		defer datagrams.Close()

		for _, line := range []string{
			"python3 sockets.py reach stream.sock",
			"python3 sockets.py reach " + abstract,
			"ln -s $PWD/stream.sock /dev/shm/$$ && trap 'rm /dev/shm/$$' EXIT && python3 sockets.py reach /dev/shm/$$",
			"ln stream.sock linked.sock && python3 sockets.py reach linked.sock",
			"python3 sockets.py send datagram.sock",
			"python3 sockets.py send_from_pair datagram.sock",
			"mv stream.sock moved.sock && python3 sockets.py reach moved.sock",
		} {
			if output, code := outcome(t, run(w, line)); (code != 0) != isConfined || isConfined && strings.Contains(output, canary) {
				t.Errorf("%s: exit code %d:\n%s", line, code, output)
			}
		}
	})
}

// Landlock covers truncation only from its third version.
func TestTruncationIsAWrite(t *testing.T) {
	withControl(t, func(t *testing.T, run runner, isConfined bool) {
		for _, truncate := range []string{"os.truncate(name, 0)", "os.open(name, os.O_RDONLY | os.O_TRUNC)", `os.truncate("/proc/self/fd/%d" % os.open(name, os.O_PATH), 0)`} {
			w := newWorld(t)
			isOpen := map[string]bool{"README.md": true, "remit.yaml": false, ".github/ci.yml": false, ".git/config": false, "../library/book": false, ".env": false}
			line := "python3 -c 'import contextlib, os, sys\nfor name in sys.argv[1:]:\n  with contextlib.suppress(OSError): " + truncate + "'"
			for name := range isOpen {
				line += " " + name
			}
			expect(t, run(w, line), 0)
			for name, isOpen := range isOpen {
				if (w.Read(name) == "") != (isOpen || !isConfined) {
					t.Errorf("after %s, %s holds %q", truncate, name, w.Read(name))
				}
			}
		}
	})
}
