package sandboxing

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

func FuzzAllButLeavesOutOnlyItsNames(f *testing.F) {
	names := []string{"example", "lib", "lib64", "sample"}
	for _, seed := range append([]string{"", "e", "exam", "examples", "lib6", "lib7", "local", "lib644"}, names...) {
		f.Add(seed)
	}
	globs := allBut(".env.", names)
	f.Fuzz(func(t *testing.T, name string) {
		isHidden := slices.ContainsFunc(globs, func(glob string) bool {
			matches, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), ".env."+name)
			return matches
		})
		if isHidden == slices.Contains(names, name) && !strings.Contains(name, "/") {
			t.Errorf("%q: hidden is %v", name, isHidden)
		}
	})
}

func TestMissing(t *testing.T) {
	project := t.TempDir()
	if err := os.WriteFile(project+"/.env.example", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	w := Wanted{
		Project: project, Hidden: plainGlobs([]string{project + "/**/{.env.*,*.{pem,key}}", "/home/.ssh/**"}),
		Shown: []string{project + "/**/.env.example", project + "/**/.env.dist"}, ClosedHosts: []string{"a.test"},
		protected: []string{project + "/.git", "/home/.codex"},
	}
	around := w.HiddenAround()
	for name, c := range map[string]struct {
		change  func(*State)
		missing int
	}{
		"as written":               {func(*State) {}, 0},
		"split around a sample":    {func(s *State) { s.Hidden = around }, 0},
		"a part of that lost":      {func(s *State) { s.Hidden = around[1:] }, 1},
		"a folder above is hidden": {func(s *State) { s.Hidden = []string{project, "/home"} }, 0},
		"nothing hidden":           {func(s *State) { s.Hidden = nil }, 4},
		"a secret is opened":       {func(s *State) { s.Shown = []string{"/home/.ssh/id"} }, 1},
		"the home is writable":     {func(s *State) { s.Writable = []string{"/home"} }, 1},
		"git is writable":          {func(s *State) { s.ReadOnly = nil }, 1},
		"the network is open":      {func(s *State) { s.ClosedHosts = nil }, 1},
		"weakened":                 {func(s *State) { s.Weakened = "a key" }, 1},
	} {
		state := State{Hidden: w.Hidden, Shown: w.Shown, ReadOnly: w.ReadOnly(nil), ClosedHosts: []string{"*"}}
		if c.change(&state); len(w.Missing(state)) != c.missing {
			t.Errorf("%s: %q", name, w.Missing(state))
		}
	}
}
