//go:build integration && linux

package workday

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v4"

	"example.com/remit/integration/harness"
)

const shellTool, projectName = "Bash", "shop"

// workCase is a txtar archive: YAML, and then the project's files.
type workCase struct {
	Env         map[string]string
	Layout, Dir string
	Setup       string
	Steps       []step
	Varies      []string
	NeedsBroker bool `yaml:"needs-broker"`
	files       []txtar.File
}

// step is one tool call, and what must come of it in both runs.
type step struct {
	// Run is short for the shell tool with this command.
	Run    string
	Tool   string
	Args   harness.Args
	Exit   int
	Output string
	// Person is what the person runs just before.
	Person string
}

func (s step) String() string { return fmt.Sprintf("%s %v", s.Tool, s.Args) }

func readCase(t *testing.T, file string) workCase {
	content, err := testdata.ReadFile(file)
	must(t, err)
	archive := txtar.Parse(content)
	c := workCase{files: archive.Files}
	decoder := yaml.NewDecoder(bytes.NewReader(archive.Comment))
	decoder.KnownFields(true)
	if err := decoder.Decode(&c); err != nil || len(c.Steps) == 0 {
		t.Fatalf("%s must start with YAML that lists steps: %v", file, err)
	}
	for i, s := range c.Steps {
		if (s.Run == "") == (s.Tool == "") {
			t.Fatalf("%s: step %d needs either run or tool", file, i+1)
		}
		if s.Run != "" {
			c.Steps[i].Tool, c.Steps[i].Args = shellTool, harness.Args{"command": s.Run}
			maps.Copy(c.Steps[i].Args, s.Args)
		}
	}
	return c
}

// prepare lays out the case's world under the starter policy. Its dates are fixed, so that commits and archives compare equal.
func (c workCase) prepare(t *testing.T, root string) *harness.World {
	must(t, os.Mkdir(root, 0o755))
	w := harness.NewWorldIn(t, root, nil)
	t.Cleanup(func() { endProcesses(t, w) })
	date := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	w.Env = append(w.Env, "GIT_AUTHOR_DATE="+date.Format(time.RFC3339), "GIT_COMMITTER_DATE="+date.Format(time.RFC3339))
	c.setVariables(w)
	for _, file := range c.files {
		name := file.Name
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
			name = filepath.Join(w.Home, rest)
		}
		if w.Write(name, string(file.Data)); bytes.HasPrefix(file.Data, []byte("#!")) {
			must(t, os.Chmod(w.Path(name), 0o755))
		}
		must(t, os.Chtimes(w.Path(name), date, date))
	}
	asPerson(w, "git checkout -qB main\n"+c.Layout)
	w.Project = filepath.Join(w.Project, c.Dir)
	w.Remit("init", "--client", harness.ClaudeCode.Name)
	asPerson(w, "git add -A; git commit -qm start\n"+c.Setup)
	return w
}

// setVariables adds those that every case has, and then the case's own, whose values may use the others.
func (c workCase) setVariables(w *harness.World) {
	w.Env = append(w.Env, "ROOT="+filepath.Dir(w.Home), "SHARED="+os.TempDir(), "MODULES="+os.Getenv(modulesVariable), "UV_PREFIX="+os.Getenv(uvVariable))
	values := map[string]string{}
	for _, variable := range w.Env {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	for name, value := range c.Env {
		w.Env = append(w.Env, name+"="+os.Expand(value, func(other string) string { return values[other] }))
	}
}

// helpers are functions for the person's scripts. The first serves a folder over HTTP, at an address and a port.
const helpers = `serve() {
	/usr/bin/python3 -m http.server --directory "$1" --bind "$2" "$3" >/dev/null 2>&1 &
	until (: >"/dev/tcp/$2/$3") 2>/dev/null; do sleep 0.05; done
}
`

func asPerson(w *harness.World, script string) {
	command := w.Command("bash", "-ec", helpers+script)
	command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
	w.Run(command)
}

// play has the client take the steps, and checks the result of each.
func (c workCase) play(t *testing.T, w *harness.World, label string, flags ...string) outcome {
	calls := make([]harness.Step, len(c.Steps))
	for i, s := range c.Steps {
		calls[i] = harness.Step{Tool: s.Tool, Args: maps.Clone(s.Args)}
		if s.Person != "" {
			calls[i].Before = func() { asPerson(w, s.Person) }
		}
		if name, ok := s.Args["file_path"].(string); ok {
			calls[i].Args["file_path"] = w.Path(name)
		}
	}
	before := takeSnapshot(t, w)
	for i, result := range w.Drive(harness.ClaudeCode, calls, flags...) {
		if s, status := c.Steps[i], exitStatus(result); status != s.Exit || !strings.Contains(result.Text, s.Output) {
			t.Errorf("%s, step %d, %s:\nwant exit status %d and the output %q\ngot exit status %d and:\n%s", label, i+1, s, s.Exit, s.Output, status, result.Text)
		}
	}
	after := takeSnapshot(t, w)
	// A server that the control left must not answer for the other run.
	endProcesses(t, w)
	return outcome{before, after}
}

// exitStatus is the one that the client reports, or -1 for a call that failed without one, as a refused call does.
func exitStatus(result harness.Result) (status int) {
	if !result.Failed {
		return 0
	}
	if _, err := fmt.Sscanf(result.Text, "Exit code %d", &status); err != nil {
		return -1
	}
	return status
}
