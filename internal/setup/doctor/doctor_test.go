package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/policy"
)

func TestNoProgramOfTheProjectsChoiceIsTakenForRemit(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	project := root + "/shop"
	for _, name := range []string{"/bin/remit", "/bin/sh", "/shop/remit-hook", "/SHOP/src/remit"} {
		check(t, os.MkdirAll(filepath.Dir(root+name), 0o755))
		check(t, os.WriteFile(root+name, nil, 0o755))
	}
	check(t, os.Symlink(root+"/bin/sh", project+"/remit"))
	// On Linux /proc/self/cwd is such a link, and a project can count on it.
	check(t, os.Symlink(project, root+"/cwd"))
	for program, want := range map[string]bool{
		"/bin/remit": true, "/bin/sh": false, "/bin/remit-hook": false,
		"/shop/remit-hook": false, "/shop/remit": false, "/SHOP/src/remit": false,
		"/cwd/remit-hook": false, "/cwd/remit": false, "/bin/../shop/remit": false, "/cwd/../bin/remit": false,
	} {
		if isRemit(root+program, project) != want {
			t.Errorf("isRemit(%s) is not %v", program, want)
		}
	}
}

func TestASandboxThatTheFleetAsksForIsNotCalledOff(t *testing.T) {
	fleet := &policy.Fleet{Version: 1, Definition: policy.Definition{Rules: policy.Rules{Sandbox: policy.OwnSandbox}}}
	r := &Report{Project: t.TempDir()}
	r.examineSandbox(policy.New(policy.Sources{Agent: policy.Definition{Agent: "dev"}, Fleet: fleet}, policy.Protection{}), t.TempDir())
	if len(r.Findings) == 0 || slices.ContainsFunc(r.Findings, func(f Finding) bool { return strings.HasPrefix(f.Message, "off") }) {
		t.Errorf("the findings are %+v", r.Findings)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
