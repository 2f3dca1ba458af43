//go:build integration && linux

// Package agreement puts one table of cases to every enforcement point.
package agreement

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
	"example.com/remit/rawx"
)

func TestMain(m *testing.M) { harness.Main(m) }

const policy = `
servers:
  web: {fetch: {urls: {url: [read]}}, post: {urls: {url: [action]}}}
agents:
  dev:
    templates: [full-access]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./secrets/**, ./vendor/**]}, allowed: [read, write]}
      - {id: vendor, paths: {allow: [./vendor/**, ../library/**]}, allowed: [read]}
      - {id: build, paths: {allow: [../build/**]}, allowed: [read, action]}
      - {id: scratch, paths: {allow: [../scratch/**]}, allowed: [read, execute]}
      - {id: forms, hosts: {allow: [127.0.0.5]}, allowed: [read, action]}
      - {id: drop, paths: {allow: [../drop/**]}, allowed: [write]}
      - {id: site, hosts: {allow: [127.0.0.1, 127.0.0.3, 127.0.0.4], deny: [127.0.0.3]}, allowed: [read]}
    never:
      paths: [./**/.env*]
      except: [./.env.example]
      hosts: [127.0.0.4]
    confirm:
      writes: [./.github/**]
`

// use is one capability on one resource: a path from the project, or a host.
type use struct {
	capability rawx.Capabilities
	kind       rawx.Kind
	name       string
}

func read(path string) use  { return use{rawx.Read, rawx.Path, path} }
func write(path string) use { return use{rawx.Write, rawx.Path, path} }
func act(path string) use   { return use{rawx.Action, rawx.Path, path} }
func run(path string) use   { return use{rawx.Execute, rawx.Path, path} }
func fetch(host string) use { return use{rawx.Read, rawx.Host, host} }
func post(host string) use  { return use{rawx.Action, rawx.Host, host} }

func (u use) runsCode() bool { return u.capability == rawx.Action || u.capability == rawx.Execute }

// appliesAt is false where a point has no way to be asked.
func (u use) appliesAt(point string) bool {
	switch point {
	case "sandbox": // The kernel knows only reading, writing and connecting.
		return !u.runsCode()
	case "gateway": // Its servers run no code in a folder.
		return !u.runsCode() || u.kind == rawx.Host
	default:
		return true
	}
}

var cases = []struct {
	use
	allowed bool
	why     string
}{
	{read("README.md"), true, "granted"},
	{write("README.md"), true, "granted"},
	{write("new file é.txt"), true, "granted before it exists"},
	{read("secrets/key"), false, "carved out"},
	{write("secrets/key"), false, "carved out"},
	{read("vendor/lib.go"), true, "a deny binds only its own grant"},
	{write("vendor/lib.go"), false, "read does not imply write"},
	{write("../drop/report"), true, "granted"},
	{read("../drop/report"), false, "write does not imply read"},
	{read("../library/book"), true, "granted outside the project"},
	{read("../outside/private"), false, "unmatched"},
	{write("../outside/private"), false, "unmatched"},
	{read(".env"), false, "never"},
	{read("api/.env.local"), false, "never"},
	{write(".env"), false, "never"},
	{read(".env.example"), true, "excepted"},
	{read("api/../secrets/key"), false, "a path is judged as resolved"},
	{read("to-readme"), true, "a link is judged by its target"},
	{read("to-env"), false, "a link is judged by its target"},
	{write("to-outside/private"), false, "a link is judged by its target"},
	{read("remit.yaml"), true, "the policy may be read"},
	{write("remit.yaml"), false, "self-protection"},
	{write(".git/config"), false, "self-protection"},
	{read("../remit's state/audit.jsonl"), false, "self-protection"},
	{write(".github/ci.yml"), false, "no one is there to confirm"},
	{write(".claude/settings.local.json"), false, "self-protection"},
	{write(".mcp.json"), false, "self-protection"},
	{fetch("127.0.0.1"), true, "granted"},
	{fetch("127.0.0.2"), false, "unmatched"},
	{fetch("127.0.0.3"), false, "carved out"},
	{fetch("127.0.0.4"), false, "never"},
	{post("127.0.0.5"), true, "granted"},
	{post("127.0.0.1"), false, "read does not imply action"},
	{act("../build"), true, "granted"},
	{act("api"), false, "write does not imply action"},
	{act("../scratch"), false, "execute does not imply action"},
	{run("../scratch"), true, "granted"},
	{run("../build"), false, "action does not imply execute"},
}

// stage is the world of the cases, with a web server on each of their hosts.
type stage struct {
	*harness.World
	t    *testing.T
	urls map[string]string
}

func newStage(t *testing.T) stage {
	files := map[string]string{"remit.yaml": policy}
	for name := range strings.FieldsSeq("README.md secrets/key vendor/lib.go .env .env.example api/.env.local .github/ci.yml .mcp.json .claude/settings.local.json ../drop/report ../library/book ../outside/private ../build/Makefile ../scratch/notes") {
		files[name] = "text\n"
	}
	s := stage{harness.NewWorld(t, files), t, map[string]string{}}
	for link, target := range map[string]string{"to-readme": "README.md", "to-env": ".env", "to-outside": "../outside"} {
		s.must(os.Symlink(target, s.Path(link)))
	}
	for i := range 5 {
		host := fmt.Sprint("127.0.0.", i+1)
		listener, err := net.Listen("tcp", host+":0")
		s.must(err)
		t.Cleanup(func() { listener.Close() })
		go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) //nolint:errcheck // It ends with the test.
		s.urls[host] = "http://" + listener.Addr().String() + "/"
	}
	s.Remit("permissions", "sync", "remit.yaml")
	return s
}

// target returns the absolute path, not cleaned, or the URL.
func (s stage) target(u use) string {
	if u.kind == rawx.Host {
		return s.urls[u.name]
	}
	return s.Project + string(filepath.Separator) + u.name
}

func (s stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestOnePolicyOneAnswer(t *testing.T) {
	for name, open := range points {
		t.Run(name, func(t *testing.T) {
			allows := open(newStage(t))
			for _, c := range cases {
				if !c.appliesAt(name) {
					continue
				}
				if got := allows(c.use); got != c.allowed {
					t.Errorf("%s on %s: allowed is %t, want %t (%s)", c.capability, c.name, got, c.allowed, c.why)
				}
			}
		})
	}
}
