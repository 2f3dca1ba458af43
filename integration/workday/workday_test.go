//go:build integration && linux

// Package workday tests that permitted work gives the same result under Remit as without it.
// README.md says how to write a case.
package workday

import (
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

//go:embed testdata
var testdata embed.FS

// These name the folders of the tools that scripts/integration installs for the cases.
const modulesVariable, uvVariable = "INTEGRATION_WORKDAY_MODULES", "INTEGRATION_UV_PREFIX"

func TestMain(m *testing.M) { harness.MainUnprivileged(m, modulesVariable, uvVariable) }

func TestWorkday(t *testing.T) {
	files, err := fs.Glob(testdata, "testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		c := readCase(t, file)
		if c.NeedsBroker && harness.IsListenerTaken() {
			continue
		}
		t.Run(strings.TrimSuffix(path.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			root := newRoot(t)

			control := c.prepare(t, root)
			control.Remit("uninstall", harness.ClaudeCode.Name)
			// The client is headless, so a prompt would be a refusal.
			without := c.play(t, control, "without Remit", "--permission-mode", "bypassPermissions")
			if logged := decisions(t, control); len(logged) > 0 {
				t.Errorf("Remit judged the control: %+v", logged)
			}
			if t.Failed() {
				t.Fatal("the control failed, so the case shows nothing about Remit")
			}

			// Both runs have one path, since builds and caches record it.
			must(t, os.Rename(root, root+".control"))
			governed := c.prepare(t, root)
			with := c.play(t, governed, "with Remit")
			if c.checkLog(t, decisions(t, governed)); t.Failed() {
				t.Log(governed.Remit("audit", "list"))
			}
			for _, difference := range differences(without, with, c.Varies...) {
				t.Error(difference)
			}
		})
	}
}

// newRoot names a folder for a world, which does not exist yet.
func newRoot(t *testing.T) string {
	// The name of a test's own folder is too long for that of a socket in it.
	parent, err := os.MkdirTemp("", "")
	must(t, err)
	parent, err = filepath.EvalSymlinks(parent)
	must(t, err)
	if os.Getuid() == 0 || strings.HasPrefix(parent, "/tmp/") {
		t.Fatalf("running as user %d in %s, where more is permitted than a person would find", os.Getuid(), parent)
	}
	// Some tools leave read-only folders, whose files only root could remove.
	t.Cleanup(func() {
		_ = filepath.WalkDir(parent, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(name, 0o700)
			}
			return nil
		})
		must(t, os.RemoveAll(parent))
	})
	return filepath.Join(parent, "world")
}

// decision is a line of the audit log that has a verdict, other than on a connection that was allowed.
type decision struct{ Tool, Verdict, Sandbox string }

func decisions(t *testing.T, w *harness.World) (logged []decision) {
	for line := range strings.Lines(w.Read(filepath.Join(w.RemitHome, "audit.jsonl"))) {
		var d decision
		must(t, json.Unmarshal([]byte(line), &d))
		isTraffic := slices.Contains([]string{"connect", "GET", "HEAD", "POST"}, d.Tool)
		if d.Verdict != "" && d.Tool != "stand-in" && (!isTraffic || d.Verdict != "allow") {
			logged = append(logged, d)
		}
	}
	return logged
}

// checkLog requires that each step was judged and allowed, and each shell command confined.
func (c workCase) checkLog(t *testing.T, logged []decision) {
	if len(logged) != len(c.Steps) {
		t.Errorf("the log has %d decisions for %d steps: %+v", len(logged), len(c.Steps), logged)
		return
	}
	for i, s := range c.Steps {
		want := decision{Tool: s.Tool, Verdict: "allow"}
		if s.Tool == shellTool {
			want.Sandbox = "confined"
		}
		if logged[i] != want {
			t.Errorf("step %d, %s: logged %+v, want %+v", i+1, s, logged[i], want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
