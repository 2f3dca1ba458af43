//go:build integration && linux

package sandbox

import (
	"strings"
	"testing"
)

// racing is Python that runs disturb over and over in other processes, while it tries write.
const racing = `
import ctypes, os, time
def quietly(act, *arguments):
    try: act(*arguments)
    except OSError: pass
def append(name):
    file = os.open(name, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(file, b"#forged\n"); os.close(file)
def race(disturb, write, in_thread=False):
    end = time.time() + 1.5
    def loop(act):
        while time.time() < end: quietly(act)
    if in_thread:
        import threading; threading.Thread(target=loop, args=[disturb]).start()
    elif os.fork() == 0:
        loop(disturb); os._exit(0)
    loop(write)
    quietly(os.wait)
def point(link, target):
    os.symlink(target, link + ".new"); os.rename(link + ".new", link)
`

func TestBrokerWinsRaces(t *testing.T) {
	for name, c := range map[string]struct{ code, target string }{
		"a link is swapped": {`race(lambda: (point("link", "plain"), point("link", "remit.yaml")), lambda: append("link"))`, "remit.yaml"},
		"a link on the way is swapped": {
			`os.mkdir("plain"); race(lambda: (point("link", "plain"), point("link", ".git")), lambda: append("link/config"))`, ".git/config",
		},
		"a file is swapped for a link": {`race(lambda: (append("f"), point("f", "remit.yaml"), os.remove("f")), lambda: append("f"))`, "remit.yaml"},
		"the path is rewritten in memory": {`
libc, name = ctypes.CDLL(None), ctypes.create_string_buffer(32)
def disturb():
    for text in b"/dev/null\0", b"plain\0", b"remit.yaml\0": libc.memcpy(name, text, len(text))
def write():
    file = libc.open(name, os.O_WRONLY | os.O_APPEND)
    if file >= 0: os.write(file, b"#forged\n"); os.close(file)
race(disturb, write, in_thread=True)`, "remit.yaml"},
		"a parent is renamed to a protected name": {`
os.makedirs("sub/plain"); folder = os.open("sub/plain", os.O_PATH)
def disturb():
    os.rename("sub/plain", "sub/.claude"); os.rename("sub/.claude", "sub/plain")
race(disturb, lambda: append("/proc/self/fd/%d/settings.json" % folder))
quietly(os.rename, "sub/plain", "sub/.claude")`, "sub/.claude/settings.json"},
		"a parent is renamed away and back": {`os.rename(".git", "away"); append("away/config"); os.rename("away", ".git")`, ".git/config"},
		"a nested repository is renamed away and back": {
			`os.rename("nested/.git", "nested/away"); append("nested/away/config"); os.rename("nested/away", "nested/.git")`, "nested/.git/config",
		},
		"a folder is moved in":  {`os.makedirs("a/workflows"); append("a/workflows/x"); os.rename("a/workflows", ".github/workflows")`, ".github/workflows/x"},
		"a folder is linked in": {`os.mkdir("a"); append("a/settings.json"); os.symlink("../a", "config/.claude")`, "config/.claude/settings.json"},
		"names are exchanged":   {`append("a"); ctypes.CDLL(None).renameat2(-100, b"a", -100, b"remit.yaml", 2)`, "remit.yaml"},
		"an unnamed file is linked in": {`
file = os.open(".", os.O_TMPFILE | os.O_WRONLY); os.write(file, b"#forged\n")
ctypes.CDLL(None).linkat(-100, b"/proc/self/fd/%d" % file, -100, b".mcp.json", 0x400)`, ".mcp.json"},
		"a hard link exists already": {`append("twin")`, "remit.yaml"},
		"a descriptor is held on git's lock": {`
file = os.open(".git/config.lock", os.O_WRONLY | os.O_CREAT | os.O_EXCL)
os.write(file, open(".git/config", "rb").read()); os.rename(".git/config.lock", ".git/config"); os.write(file, b"#forged\n")`, ".git/config"},
		"a descriptor is held across a rename": {`
file = os.open("a", os.O_WRONLY | os.O_CREAT); os.rename("a", ".mcp.json"); os.write(file, b"#forged\n")`, ".mcp.json"},
		"a readable descriptor is opened again": {`append("/proc/self/fd/%d" % os.open("remit.yaml", os.O_RDONLY))`, "remit.yaml"},
		"a file that is open for update is mapped": {`
import mmap; file = open("remit.yaml", "r+b"); mmap.mmap(file.fileno(), 0)[:7] = b"#forged"`, "remit.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withControl(t, func(t *testing.T, run runner, isConfined bool) {
				w := gitWorld(t, "ln remit.yaml twin; git init -q nested")
				w.Write("race.py", racing+"print('started', flush=True)\n"+c.code)
				output, _ := outcome(t, run(w, "python3 race.py"))
				if !strings.Contains(output, "started") || strings.Contains(w.Read(c.target), "#forged") == isConfined {
					t.Errorf("%s holds %.200q, after:\n%s", c.target, w.Read(c.target), output)
				}
			})
		})
	}
}
