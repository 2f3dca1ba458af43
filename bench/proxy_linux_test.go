package bench

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
)

// newProxied returns a project whose agent may read a server on loopback, with a login, and that server's URL.
func newProxied(b *testing.B, serve http.Handler) (machine, string) {
	server := httptest.NewUnstartedServer(serve)
	server.EnableHTTP2 = true
	server.StartTLS()
	b.Cleanup(server.Close)
	m := newShop(b)
	home, host := m.home(), strings.TrimPrefix(server.URL, "https://")
	authority := filepath.Join(home, "authority.pem")
	check(b, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644))
	check(b, os.WriteFile(home+"/.npmrc", fmt.Appendf(nil, "registry=%s/\n//%s/:_authToken=%s\ncafile=%s\n", server.URL, host, rand.Text(), authority), 0o644))
	check(b, os.WriteFile(home+"/.netrc", []byte("machine 127.0.0.1 login me password "+rand.Text()), 0o600))
	m.env = append(m.env, "GIT_SSL_CAINFO="+authority, "CURL_CA_BUNDLE="+authority)
	m.run(m.command("remit", "grants", "add", "agent:dev", "--id", "server", "--host", "127.0.0.1", "--login", "--allow", "read"))
	return m, server.URL
}

// raceProxy times a line in the sandbox beside the same with no Remit. Then it times the proxy alone, with both runs outside.
func raceProxy(b *testing.B, m machine, line string) {
	b.Run("in the sandbox", func(b *testing.B) { race(b, m.inSession("sh", "-c", line), m.bare("sh", "-c", line)) })
	b.Run("the proxy alone", func(b *testing.B) {
		network := must(egress.NewNetwork(func(string) string { return "" }, func() string { return string(must(os.ReadFile(m.home() + "/authority.pem"))) }))
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		proxy := &egress.Proxy{Judge: judge{m.synced()}, Keys: oneLogin(rand.Text()), Network: network}
		proxy.Start(b.Context())
		go proxy.Serve(listener) //nolint:errcheck // Its clients would fail.
		authority, address := m.home()+"/proxy.pem", "http://"+listener.Addr().String()
		check(b, os.WriteFile(authority, []byte(network.Authority.PEM()), 0o644))
		race(b, m.bare("env", "https_proxy="+address, "GIT_SSL_CAINFO="+authority, "npm_config_cafile="+authority, "sh", "-c", line), m.bare("sh", "-c", line))
	})
}

func (m machine) home() string { return filepath.Join(filepath.Dir(m.project), "home") }

// judge decides and logs as a session does.
type judge struct{ *governor.Governor }

func (j judge) request(question egress.Question) governor.Request {
	return governor.Request{Point: audit.Sandbox, Agent: "dev", Confined: true, AsIfEnforcing: true, Tool: question.Tool, Needs: question.Needs}
}

func (j judge) Decide(question egress.Question) policy.Decision {
	return must(j.Check(j.request(question))).Decision
}

func (j judge) Enforce(question egress.Question) (policy.Approval, error) {
	if ruling := must(j.Governor.Enforce(j.request(question))); ruling.Verdict != policy.Allow {
		return nil, egress.Refusal(ruling.Explain())
	}
	return nil, nil
}

func (judge) Tell(string) {}

// oneLogin is added to each request, and searched for in each response.
type oneLogin string

func (oneLogin) Sent(rawx.Resource) map[string]egress.Key { return nil }

func (l oneLogin) Login(context.Context, *url.URL, bool) egress.Login {
	return egress.Login("Bearer " + l)
}

func (oneLogin) Reject(egress.Login) {}

func (l oneLogin) Lent(rawx.Resource) []string { return []string{string(l)} }

// BenchmarkProxyInstall installs a fixed lockfile with an empty cache, from a registry on loopback that has a login.
func BenchmarkProxyInstall(b *testing.B) {
	b.Setenv("TMPDIR", "/var/tmp") // As in newShop, before the first folder is made.
	tarballs := b.TempDir()
	m, address := newProxied(b, http.FileServer(http.Dir(tarballs)))
	check(b, os.WriteFile(filepath.Join(m.project, "package.json"), []byte(manyPackages), 0o644))
	// Only this step has the person's own settings, which say where the real registry is.
	cache := b.TempDir()
	fetch := m.command("npm", "install", "--ignore-scripts", "--no-audit", "--omit-lockfile-registry-resolved=false", "--cache="+cache)
	fetch.Env = os.Environ()
	m.run(fetch)
	const serveFromCache = `const fs = require("fs"), [cache, folder, address] = process.argv.slice(1), lock = require("./package-lock.json")
		Object.values(lock.packages).filter(p => p.integrity).forEach((p, i) => {
			const [kind, digest] = p.integrity.split("-"), hex = Buffer.from(digest, "base64").toString("hex")
			const file = [cache, "_cacache/content-v2", kind, hex.slice(0, 2), hex.slice(2, 4), hex.slice(4)].join("/")
			if (fs.existsSync(file)) fs.copyFileSync(file, folder + "/" + i + ".tgz")
			p.resolved = address + "/" + i + ".tgz"
		})
		fs.writeFileSync("package-lock.json", JSON.stringify(lock))`
	m.run(m.command("node", "-e", serveFromCache, cache, tarballs, address))
	raceProxy(b, m, `cache=$(mktemp -d -p /dev/shm) && npm ci --cache=$cache --ignore-scripts --no-audit --no-fund --no-update-notifier --fetch-retries=0 && rm -r $cache`)
}

// BenchmarkProxyClone clones this repository's history, without a checkout, from git's own server on loopback.
func BenchmarkProxyClone(b *testing.B) {
	b.Setenv("TMPDIR", "/var/tmp") // As in newShop, before the first folder is made.
	served := b.TempDir()
	m, address := newProxied(b, &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + served, "GIT_HTTP_EXPORT_ALL=1"}})
	m.run(m.command("git", "clone", "--bare", "--no-local", must(filepath.Abs("..")), served+"/remit.git"))
	raceProxy(b, m, `folder=$(mktemp -d -p /dev/shm) && git clone -q --bare `+address+`/remit.git $folder && rm -r $folder`)
}

// BenchmarkProxyGigabyte downloads a gigabyte that is searched for a login, and reports the session server's peak memory.
func BenchmarkProxyGigabyte(b *testing.B) {
	block := make([]byte, 1<<20)
	must(rand.Read(block))
	m, address := newProxied(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range 1 << 10 {
			_, _ = w.Write(block)
		}
	}))
	download := []string{"curl", "-fsS", "-o", "/dev/null", address}
	race(b, m.inSession(download...), m.bare(download...))
	peak := 0
	for _, process := range m.sessionProcesses() {
		peak += kilobytesOf(process, "VmHWM")
	}
	b.ReportMetric(float64(peak)/1024, "peak-MB")
}
