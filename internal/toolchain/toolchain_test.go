package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/remit/internal/fspath"
	"example.com/remit/rawx"
)

const token = "ghp_dummy0123456789abcdefDUMMY0123456789"

// world is a machine in a folder, with a home, the project "shop" and the system's settings in "etc".
type world struct {
	*testing.T
	root   string
	env    map[string]string
	finder Finder
}

// newWorld takes lines of the forms "file", "file = content", "program*" and "link -> target". "~" is the home, and "@" the root.
func newWorld(t *testing.T, env map[string]string, lines ...string) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, root: root, env: map[string]string{"HOME": root + "/home"}}
	for name, value := range env {
		w.env[name] = w.path(value)
	}
	usual := settingsFolder
	t.Cleanup(func() { settingsFolder = usual })
	settingsFolder = root + "/etc"
	w.add(lines...)
	return w
}

func (w *world) path(name string) string {
	return strings.NewReplacer("~", w.root+"/home", "@", w.root).Replace(name)
}

func (w *world) add(lines ...string) {
	for _, line := range lines {
		line, content, _ := strings.Cut(line, " = ")
		line, target, isLink := strings.Cut(w.path(line), " -> ")
		name, isProgram := strings.CutSuffix(line, "*")
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		switch _ = os.Remove(name); {
		case err != nil:
		case isLink:
			err = os.Symlink(target, name)
		default:
			err = os.WriteFile(name, []byte(strings.ReplaceAll(content, "@/", w.root+"/")), map[bool]os.FileMode{false: 0o644, true: 0o755}[isProgram])
		}
		if err != nil {
			w.Fatal(err)
		}
	}
}

func (w *world) getenv(name string) string { return w.env[name] }

func (w *world) find() *Machine {
	isWritable := func(name string) bool { return fspath.Within(w.root+"/shop", name) }
	return w.finder.Find(Request{
		Getenv: w.getenv, Projects: []string{w.root + "/shop"}, IsWritable: isWritable,
		MayEdit: func(name string) bool { return isWritable(name) && !strings.HasSuffix(name, "/.git/config") },
	})
}

// expect takes the files whose real content must be readable, and after "!" those whose must not.
func (w *world) expect(names ...string) {
	w.Helper()
	grants := []rawx.Grant{{ID: "found", Paths: w.find().Scope, Allowed: rawx.Read}}
	for _, name := range names {
		name, isClosed := strings.CutPrefix(name, "!")
		if rawx.Check(grants, rawx.Resource{Kind: rawx.Path, Name: w.path(name)}, rawx.Read).Permitted() == isClosed {
			w.Errorf("%s should be closed: %v\n%v", name, isClosed, grants[0].Paths)
		}
	}
}

func TestPathEntries(t *testing.T) {
	for name, c := range map[string]struct {
		path          string
		files, expect []string
	}{
		"the home":        {"~", []string{"~/tool*", "~/notes", "~/a.sh"}, []string{"~/tool", "!~/notes", "!~/a.sh"}},
		"above the home":  {"@", []string{"~/notes"}, []string{"!~/notes"}},
		"the home's bin":  {"~/bin", []string{"~/bin/a*", "~/bin/.env", "~/bin/.git/config", "~/share/a"}, []string{"~/bin/a", "!~/bin/.env", "!~/bin/.git/config", "!~/share/a"}},
		"a shared prefix": {"~/.local/bin", []string{"~/.local/bin/a*", "~/.local/lib/a", "~/.local/share/keys/a"}, []string{"~/.local/lib/a", "!~/.local/share/keys/a"}},
		"a shared folder": {"~/.config", []string{"~/.config/a*", "~/.config/gh/hosts"}, []string{"!~/.config/gh/hosts"}},
		"another project": {"~/api/bin", []string{"~/api/bin/a*", "~/api/lib/a", "~/api/lib/modules/a", "~/api/pkg/tool/a", "~/api/config/database.yml"}, []string{"~/api/lib/a", "!~/api/config/database.yml"}},
		"an installer's":  {"~/.dotnet", []string{"~/.dotnet/dotnet*", "~/.dotnet/sdk/a"}, []string{"~/.dotnet/sdk/a"}},
		"no programs":     {"~/.mozilla", []string{"~/.mozilla/profile/logins"}, []string{"!~/.mozilla/profile/logins"}},
		"a link to one":   {"~/bin", []string{"~/.vault/unlock*", "~/.vault/keys", "~/bin -> .vault"}, []string{"!~/.vault/keys"}},
		"Go":              {"~/sdk/go/bin", []string{"~/sdk/go/bin/go*", "~/sdk/go/src/runtime/extern.go", "~/sdk/go/src/a", "~/sdk/b"}, []string{"~/sdk/go/src/a", "!~/sdk/b"}},
		"a wide lib":      {"~/x/bin", []string{"~/x/bin/a*", "~/x/lib -> ~", "~/notes"}, []string{"!~/notes"}},
		"a loop":          {"~/bin:~/b", []string{"~/bin/a -> a", "~/b -> b"}, []string{"~/bin/a"}},
		"a link to data":  {"~/bin", []string{"~/bin/a -> ~/notes", "~/notes"}, []string{"!~/notes"}},
		"glob characters": {"~/[a]*/bin", []string{"~/[a]*/bin/a*", "~/ab/bin/a"}, []string{"~/[a]*/bin/a", "!~/ab/bin/a"}},
		"relative":        {":.:home/x/bin", []string{"~/x/bin/a*"}, []string{"!~/x/bin/a"}},
		"the agent's link": {
			"@/shop/bin:@/shop/tools", []string{"~/x/bin/a*", "@/shop/bin -> ~/x/bin", "@/shop/tools/a -> ~/x/bin/a"}, []string{"!~/x/bin/a"},
		},
		"through the project": {"~/bin", []string{"~/x/bin/a*", "~/bin/a -> @/shop/a", "@/shop/a -> ~/x/bin/a"}, []string{"!~/x/bin/a"}},
		"the agent's script":  {"~/bin", []string{"~/x/bin/a*", "~/bin/a -> @/shop/a", "@/shop/a* = #!@/home/x/bin/a"}, []string{"!~/x/bin/a"}},
	} {
		t.Run(name, func(t *testing.T) { newWorld(t, map[string]string{"PATH": c.path}, c.files...).expect(c.expect...) })
	}
}

func TestAnEnvironmentOpensOnlyAPython(t *testing.T) {
	newWorld(t, nil,
		"~/python/bin/python3*", "~/python/lib/python3.12/os.py", "~/python/notes", "@/shop/a/.venv/pyvenv.cfg = home = @/home/python/bin",
		"~/other/bin/python3*", "~/other/lib/a", "@/shop/venv/pyvenv.cfg = home = @/home/other/bin",
	).expect("~/python/lib/python3.12/os.py", "!~/python/notes", "!~/other/bin/python3", "!~/other/lib/a")
}

func TestGitsFiles(t *testing.T) {
	newWorld(t, nil,
		"~/.gitconfig = [include]\npath = loop\npath = @/shop/shared\n[alias]\nx = !~/x.sh ~/pass\n[credential]\nhelper = ~/helper\n[user]\nsigningkey = ~/key",
		"~/loop = [include]\npath = ./loop\n[commit]\ntemplate = ~/template",
		"@/shop/shared = [core]\nexcludesFile = ~/chosen\n[include]\npath = ~/chosen", "@/shop/.git/config = [core]\nhooksPath = ~/hooks",
		"~/x.sh*", "~/pass", "~/helper*", "~/key", "~/template", "~/chosen", "~/hooks/pre-commit*",
	).expect("~/loop", "~/template", "~/x.sh", "~/hooks/pre-commit", "!~/pass", "!~/helper", "!~/key", "!~/chosen")
}

func TestSystemSettings(t *testing.T) {
	w := newWorld(t, nil, "@/etc/tool/a.conf", "@/etc/shadow", "@/etc/rancher/k3s.yaml", "@/etc/pip.conf = index-url = https://"+token+"@example.com/\nretries = 3")
	w.finder.Folder = t.TempDir()
	if err := os.Chmod(w.path("@/etc/shadow"), 0o640); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2 * clockTick)
	// The second finder goes by the first one's record.
	for range 2 {
		w.expect("@/etc/tool/a.conf", "!@/etc/shadow", "!@/etc/rancher/k3s.yaml", "!@/etc/pip.conf")
		if redacted := w.find().Redacted; len(redacted) != 1 || strings.Contains(redacted[0].Text, token) || !strings.Contains(redacted[0].Text, "retries = 3") {
			t.Errorf("got %+v", redacted)
		}
		w.finder = Finder{Folder: w.finder.Folder}
	}
	w.add("@/etc/tool/a.conf = password: " + token)
	w.expect("!@/etc/tool/a.conf")
}

func TestChangesAreNoticedAndNothingElseIsSoughtAgain(t *testing.T) {
	w := newWorld(t, map[string]string{"PATH": "~/current/bin"}, "~/22/bin/node*", "~/24/bin/node*", "~/x/bin/x*", "~/current -> 22", "~/ignore", "@/shop/a")
	first := w.find()
	if w.add("@/shop/b", "~/notes"); w.find() != first {
		t.Error("the machine was searched again")
	}
	w.add("~/current -> 24")
	w.expect("~/24/bin/node", "!~/22/bin/node", "!~/x/bin/x", "!~/ignore")
	w.add("~/.gitconfig = [core]\nexcludesFile = ~/ignore")
	w.env["PATH"] = w.path("~/x/bin")
	w.expect("~/x/bin/x", "~/ignore", "!~/24/bin/node")
}

func TestStores(t *testing.T) {
	w := newWorld(t, map[string]string{"PIP_CACHE_DIR": "~", "UV_CACHE_DIR": "@", "CCACHE_DIR": "@/shop", "XDG_CACHE_HOME": "~/c"},
		"~/.npmrc = \ufeffcache = \"~/npm\"\r\n", "~/npm/a", "~/.npm/a", "~/c/pre-commit/a", "@/shop/a", "~/.config/go/env = GOPATH=@/go:@/second", "@/go/pkg/mod/a",
		"~/.m2/settings.xml = <!-- <localRepository>/a</localRepository> --><localRepository>${user.home}/maven</localRepository>", "~/maven/a")
	got, want := Stores(w.getenv, []string{w.path("@/shop")}), strings.Fields("~/npm ~/c/pre-commit ~/maven @/go/pkg/mod @/go/pkg/sumdb")
	for i := range want {
		want[i] = w.path(want[i])
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkFind looks at the machine that it runs on.
func BenchmarkFind(b *testing.B) {
	never := func(string) bool { return false }
	request, folder := Request{Getenv: os.Getenv, IsWritable: never, MayEdit: never}, b.TempDir()
	b.Run("first call", func(b *testing.B) {
		for b.Loop() {
			(&Finder{Folder: folder}).Find(request)
		}
	})
	b.Run("later call", func(b *testing.B) {
		finder := Finder{Folder: folder}
		for finder.Find(request); b.Loop(); {
			finder.Find(request)
		}
	})
	b.Run("stores", func(b *testing.B) {
		for b.Loop() {
			Stores(os.Getenv, nil)
		}
	})
}
