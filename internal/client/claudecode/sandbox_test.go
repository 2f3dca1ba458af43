package claudecode

import (
	"path/filepath"
	"slices"
	"testing"

	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/client/settings"
)

func TestSandboxSettingsComeAndGo(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv(folderVariable, "")
	for own, want := range map[string]struct{ isOn, hasExceptions bool }{
		"{\n  \"model\": \"m\"\n}\n":                               {true, true},
		`{"sandbox": {"filesystem": {"denyRead": ["./secrets"]}}}`: {true, false},
		`{"sandbox": {"enabled": false}}`:                          {false, false},
	} {
		project := t.TempDir()
		path := filepath.Join(project, localSettings)
		if err := settings.WriteFile(path, own); err != nil {
			t.Fatal(err)
		}
		wanted := sandboxing.Wanted{Project: project, SwitchOn: true, Launchers: "/state/launchers", Hidden: []string{"/a/*.key"}, Shown: []string{"/a/test.key"}}
		added, err := addSandboxSettings(project, wanted)
		state := inspectSandbox(project, nil)
		if isOn := state.Position == sandboxing.Inside; err != nil || isOn != want.isOn || isOn && wanted.Missing(state) != nil ||
			slices.Contains(state.Shown, "/a/test.key") != want.hasExceptions {
			t.Errorf("%s: %+v, %v", own, state, err)
		}
		err = removeSandboxSettings(project, added)
		if after, _ := settings.ReadFile(path); err != nil || after != own {
			t.Errorf("%s became %s, %v", own, after, err)
		}
	}
}

func TestWhatMayLeaveTheSandbox(t *testing.T) {
	for _, c := range []struct {
		rule, command string
		want          bool
	}{
		{"git push:*", "cd a && 'git' push", true}, {"git push:*", "git status", false},
		{"gh *", "echo high", false}, {"gh", "gh", true}, {"npm run dep*", "npm run deploy", true}, {"*", "ls", true},
	} {
		if mayExclude(c.rule, c.command) != c.want {
			t.Errorf("%+v", c)
		}
	}
	if got := unknownKey([]byte(`{"sandbox": {"enabled": true, "filesystem": {"disabled": true}}}`)); got != "sandbox.filesystem.disabled" {
		t.Errorf("the weakening key is %q", got)
	}
}
