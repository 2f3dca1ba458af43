package fspath_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/fspath"
)

// linkedTree lays out a folder with links of every kind, and returns its resolved path.
func linkedTree(tb testing.TB) string {
	tb.Helper()
	root, err := filepath.EvalSymlinks(tb.TempDir())
	err = errors.Join(err, os.MkdirAll(root+"/app/src", 0o700), os.MkdirAll(root+"/out/deep", 0o700), os.WriteFile(root+"/out/key", nil, 0o600))
	for link, target := range map[string]string{
		"key": "../out/key", "deep": root + "/out/deep", "chain": "key", "dangling": "../out/new", "loop": "loop", "here": ".",
	} {
		err = errors.Join(err, os.Symlink(target, root+"/app/"+link))
	}
	if err != nil {
		tb.Fatal(err)
	}
	return root
}

func TestResolve(t *testing.T) {
	root := linkedTree(t)
	// Each want is the resolved name and then its aliases.
	for name, want := range map[string]struct{ target, entry string }{
		"":                    {"/app", "/app"},
		"src//./new/../a b":   {"/app/src/a b", "/app/src/a b"},
		"key":                 {"/out/key /app/key", "/app/key"},
		root + "/app/key":     {"/out/key /app/key", "/app/key"},
		"chain":               {"/out/key /app/chain /app/key", "/app/chain"},
		"dangling":            {"/out/new /app/dangling", "/app/dangling"},
		"deep/":               {"/out/deep /app/deep", "/out/deep /app/deep"},
		"deep/new/file":       {"/out/deep/new/file /app/deep/new/file", "/out/deep/new/file /app/deep/new/file"},
		"deep/../key":         {"/out/key /app/key", "/out/key /app/key"},
		"missing/../key":      {"/out/key /app/key", "/app/key"},
		"../out/key/not-here": {"/out/key/not-here", "/out/key/not-here"},
	} {
		var resolver fspath.Resolver
		target, targetErr := resolver.Resolve(root+"/app", name)
		entry, entryErr := resolver.ResolveEntry(root+"/app", name)
		show := func(name string, aliases []string) string {
			return strings.ReplaceAll(strings.Join(slices.Insert(aliases, 0, name), " "), root, "")
		}
		gotTarget, gotEntry := show(target.Name, target.Aliases), show(entry.Name, entry.Aliases)
		if err := errors.Join(targetErr, entryErr); err != nil || gotTarget != want.target || gotEntry != want.entry {
			t.Errorf("%q: got %q and %q, %v; want %+v", name, gotTarget, gotEntry, err, want)
		}
	}
}

func TestUnresolvablePaths(t *testing.T) {
	var resolver fspath.Resolver
	app := linkedTree(t) + "/app"
	for _, c := range [][2]string{{app, "loop"}, {app, "loop/x"}, {app, "a\x00b"}, {"relative", "a"}, {"", "a"}} {
		if got, err := resolver.Resolve(c[0], c[1]); err == nil {
			t.Errorf("%q resolves to %v", c, got)
		}
	}
}

func TestAssumedLinksAreFollowed(t *testing.T) {
	root := linkedTree(t)
	var resolver fspath.Resolver
	resolver.AssumeLink(root+"/app/soon", "deep/..")
	if got, err := resolver.Resolve(root+"/app", "soon/key"); err != nil || got.Name != root+"/out/key" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFoldCaseFollowsTheFileSystem(t *testing.T) {
	root := linkedTree(t)
	_, err := os.Stat(root + "/APP")
	if got, _ := new(fspath.Resolver).Resolve(root, "app/new/123"); got.FoldCase != (err == nil) {
		t.Errorf("FoldCase is %v, but looking up APP gives %v", got.FoldCase, err)
	}
}

func FuzzResolveAgreesWithTheKernel(f *testing.F) {
	root := linkedTree(f)
	f.Add([]byte{0, 3, 1, 6})
	f.Add([]byte{3, 1, 9, 4})
	f.Fuzz(func(t *testing.T, steps []byte) {
		parts := []string{"here", "..", ".", "deep", "chain", "src", "key", "out", "", "app"}
		var name strings.Builder
		name.WriteString(root + "/app")
		for _, step := range steps {
			name.WriteString("/" + parts[int(step)%len(parts)])
		}
		want, err := os.Stat(name.String())
		if err != nil {
			return
		}
		resolved, err := new(fspath.Resolver).Resolve("/", name.String())
		if got, _ := os.Lstat(resolved.Name); err != nil || !os.SameFile(got, want) {
			t.Errorf("%s resolves to %v, %v", name.String(), resolved, err)
		}
	})
}
