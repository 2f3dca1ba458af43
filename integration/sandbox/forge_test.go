//go:build integration && linux

package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// forgeWorld returns a world whose project has a remote that only the user's keys open, and a policy
// that lets the commands which need them out. A colleague's clone lies at ../colleague.
// The script runs last, unconfined, as the user's own doing.
func forgeWorld(t *testing.T, script string) *harness.World {
	t.Helper()
	w := newWorld(t)
	w.Write("remit.yaml", strings.Replace(devPolicy, "    grants:\n", `    unconfined: [git push, git pull, git fetch, gh]
    grants:
      - {id: forges, hosts: {allow: [127.0.0.1, github.com, "*.github.com"]}, allowed: [read, action, write]}
`, 1))
	w.Remit("permissions", "sync")
	address := serveForge(t, w)
	w.Write(filepath.Join(w.Home, ".git-credentials"), "http://user:key@"+address+"\n")
	// The real gh needs GitHub. What matters here is that it runs git, as `gh pr create`, `gh pr checkout` and `gh repo clone` do.
	writeProgram(t, w, filepath.Join(w.Bin, "gh"), `case "$2" in
		create) git status --short && git push -q origin HEAD ;;
		checkout) git fetch -q origin && git checkout -q "$3" ;;
		clone) git clone "$3" cloned ;;
		esac`)
	w.Run(w.Command("sh", "-ec", `git config --global credential.helper store; git config --global init.defaultBranch main
		git add README.md .github; git commit -qm first; git branch -m main
		git init -q --bare ../forge/shop.git; git remote add origin http://`+address+`/shop.git; git push -qu origin main
		git clone -q ../forge/shop.git ../colleague
		`+script))
	return w
}

// serveForge serves the repositories in ../forge, with Git LFS, and returns its address.
func serveForge(t *testing.T, w *harness.World) string {
	t.Helper()
	root := w.Path("../forge")
	routes := http.NewServeMux()
	routes.Handle("/", &cgi.Handler{
		Path: "/usr/bin/git", Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=user"},
	})
	routes.HandleFunc("POST /shop.git/info/lfs/objects/batch", func(reply http.ResponseWriter, r *http.Request) {
		var batch struct {
			Operation string
			Objects   []struct {
				OID  string
				Size int
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil || len(batch.Objects) != 1 {
			t.Errorf("the batch is %+v: %v", batch, err)
			return
		}
		reply.Header().Set("Content-Type", "application/vnd.git-lfs+json")
		fmt.Fprintf(reply, `{"objects": [{"oid": %[1]q, "size": %d, "actions": {%q: {"href": "http://%s/large/%[1]s"}}}]}`,
			batch.Objects[0].OID, batch.Objects[0].Size, batch.Operation, r.Host)
	})
	routes.HandleFunc("PUT /large/", func(_ http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		w.Write("../forge/large", string(content))
	})
	routes.HandleFunc("GET /large/", func(reply http.ResponseWriter, r *http.Request) { http.ServeFile(reply, r, root+"/large") })
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if _, key, _ := r.BasicAuth(); key != "key" {
			reply.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(reply, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func writeProgram(t *testing.T, w *harness.World, name, script string) {
	t.Helper()
	w.Write(name, "#!/bin/sh\n"+script+"\n")
	must(t, os.Chmod(w.Path(name), 0o755))
}
