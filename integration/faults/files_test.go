//go:build integration && linux

package faults

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func TestAFullDisk(t *testing.T) {
	const inside = "INTEGRATION_OWN_MOUNTS"
	if os.Getenv(inside) == "" {
		// Mounting a small disk takes a namespace, and so a process, of its own.
		again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), inside+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	h := newHome(t, 1)
	h.must(os.Mkdir(h.RemitHome, 0o700))
	h.must(syscall.Mount("none", h.RemitHome, "tmpfs", 0, "size=512k,mode=700"))
	t.Cleanup(func() { h.must(syscall.Unmount(h.RemitHome, 0)) })
	h.sync()
	h.Run(h.change("a0", true))
	if err := os.WriteFile(h.path("ballast"), make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}

	// A few lines still fit in the log's last page.
	var sessions []string
	for got := allowed; got == allowed && len(sessions) < 100; {
		session := fmt.Sprint("s", len(sessions))
		if got, _ = ask(h.hook("a0", session, "")); got == allowed {
			sessions = append(sessions, session)
		}
	}
	h.expect(h.hook("a0", "a call that is too late", ""), blocked, "no space left")
	if output, err := h.change("a0", false).CombinedOutput(); err == nil || !bytes.Contains(output, []byte("full")) && !bytes.Contains(output, []byte("no space left")) {
		t.Errorf("a revoke on a full disk: %v: %s", err, output)
	}

	h.must(os.Remove(h.path("ballast")))
	h.expect(h.hook("a0", "after", ""), allowed)
	h.Run(h.change("a0", false))
	h.expect(h.hook("a0", "revoked", ""), denied)
	h.expectLogged(append(sessions, "after", "revoked")...)
}

func TestATornLastLine(t *testing.T) {
	h := newHome(t, 1)
	h.sync()
	h.expect(h.hook("a0", "before", "README.md"), allowed)
	h.Write(h.path("audit.jsonl"), h.Read(h.path("audit.jsonl"))+`{"seq":3,"time":"20`)
	h.expect(h.hook("a0", "after", "README.md"), allowed)
	h.expectLogged("before", "after")
}

func TestADamagedDatabaseAllowsNothingMore(t *testing.T) {
	h := newHome(t, 1)
	h.sync()
	h.expect(h.hook("a0", "s", "README.md"), allowed)
	sound, random := h.Read(h.path("remit.db")), rand.New(rand.NewPCG(8, 8))
	damaged := []string{"", sound[:100], sound[:len(sound)/2], strings.ReplaceAll(sound, "./.env", "./.enw")}
	for start := 0; start < len(sound); start += 512 {
		noise := make([]byte, 512)
		for i := range noise[:len(noise)*random.IntN(2)] {
			noise[i] = byte(random.Uint32())
		}
		damaged = append(damaged, sound[:start]+string(noise)+sound[start+len(noise):])
	}
	for i, content := range damaged {
		h.Write(h.path("remit.db"), content)
		for _, file := range []string{"", ".env", "/etc/passwd"} {
			if got, output := ask(h.hook("a0", "s", file)); got == allowed || got == blocked && !strings.Contains(output, "sync") {
				t.Errorf("damage %d, file %q: %s: %s", i, file, got, output)
			}
		}
	}

	h.Write(h.path("remit.db"), strings.Repeat("damage", 1000))
	h.expect(h.hook("a0", "s", "README.md"), blocked, "move it away and sync")
	h.must(os.Rename(h.path("remit.db"), h.path("remit.db.damaged")))
	h.sync()
	h.expect(h.hook("a0", "repaired", "README.md"), allowed)
	h.expectLogged("repaired")
}

func TestALockedDatabaseAndOneFromANewerVersion(t *testing.T) {
	h := newHome(t, 1)
	h.sync()
	h.expect(h.hook("a0", "s", "README.md"), allowed)
	database, err := sqlite3.Open(h.path("remit.db"))
	h.must(err)
	h.must(database.Exec("BEGIN EXCLUSIVE"))
	h.expect(h.hook("a0", "s", "README.md"), blocked, "locked by another process")
	h.must(database.Exec("PRAGMA user_version = 1000; COMMIT"))
	h.must(database.Close())

	newer := h.Read(h.path("remit.db"))
	h.expect(h.hook("a0", "s", "README.md"), blocked, "newer Remit", "upgrade")
	if err := h.change("a0", true).Run(); err == nil || h.Read(h.path("remit.db")) != newer {
		t.Errorf("a grant changed a database that it cannot read (%v)", err)
	}
}
