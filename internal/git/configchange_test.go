package git

import "testing"

func TestRisksOfAConfigChange(t *testing.T) {
	for _, c := range []struct {
		added               string
		isProjects, isRisky bool
	}{
		{"[remote \"origin\"]\nmirror = true", true, true},
		{"[remote \"origin\"]\nmirror", true, true},
		{"[remote \"origin\"]\nmirror = false", true, false},
		{"[remote \"origin\"]\nmirror = true", false, false},
		{"[remote \"origin\"]\nurl = /elsewhere", true, true},
		{"[remote \"origin\"]\nurl = /elsewhere", false, false},
		{"[submodule \"lib\"]\nupdate = rebase", true, false},
		{"[submodule \"lib\"]\nupdate = !make", true, true},
	} {
		risks, err := ConfigChange{File: "/app/.git/config", After: c.added + "\n", IsProjects: c.isProjects}.Risks()
		if err != nil || len(risks) > 0 != c.isRisky {
			t.Errorf("%+v: %q, %v", c, risks, err)
		}
	}
}
