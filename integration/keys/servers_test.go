//go:build integration && linux

package keys

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	giteaVariable, registryVariable = "INTEGRATION_GITEA_PREFIX", "INTEGRATION_REGISTRY_MODULES"

	giteaURL, giteaSSH = "https://git.test:3000", "ssh://git@git.test:2222"
	parentProxy        = "http://127.0.0.1:8888"

	giteaPassword, ghToken, apiKey = "pW4nT8xQ1zL6vC3mHs7", "gho_Yb5Kq2Lm9Xv4Tn7Rc1Zd8Wf3Hs6Jp0Ug5Ae2", "sk-Zq83LmX0vB7nR2tY5wKd"
)

// hostNames lead to loopback, in the tests' own namespaces.
var hostNames = []string{"git.test", "registry.test", "api.test", "other.test", "github.com", "api.github.com"}

// servers are a real Gitea, Verdaccio and tinyproxy, and at port 443 a mock of GitHub and an API that echoes.
type servers struct {
	folder string
	// authority is the file of the certificate that they all have, and sshKey that of the key which Gitea knows.
	authority, sshKey string
	npmToken          string
	client            *http.Client

	mutex sync.Mutex
	// heard holds "METHOD host/path credential" for each request to the mock and the API.
	heard []string
}

// theServers starts them once. They end with the tests' process.
var theServers = sync.OnceValue(func() *servers {
	s := &servers{folder: check(os.MkdirTemp("", "servers"))}
	s.authority, s.sshKey = s.folder+"/certificate.pem", s.folder+"/id_ed25519"
	certificate := s.certify()
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	front := &http.Server{Addr: "127.0.0.1:443", Handler: s, TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}}, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute}
	go front.ListenAndServeTLS("", "") //nolint:errcheck // Its clients would fail.
	var starting sync.WaitGroup
	starting.Go(s.startGitea)
	starting.Go(s.startRegistry)
	s.start(8888, exec.Command("tinyproxy", "-d", "-c", s.write("tinyproxy.conf", "Port 8888\nListen 127.0.0.1\nLogLevel Connect\nLogFile \""+s.folder+"/tinyproxy.log\"\n")))
	starting.Wait()
	return s
})

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *servers) write(name, content string) string {
	name = filepath.Join(s.folder, name)
	return check(name, os.WriteFile(name, []byte(content), 0o600))
}

func (s *servers) certify() tls.Certificate {
	issue := func(template, parent *x509.Certificate, key, parentKey *ecdsa.PrivateKey) string {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: check(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey))}))
	}
	key := check(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, DNSNames: hostNames, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	s.write("certificate.pem", issue(template, template, key, key))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: check(x509.MarshalPKCS8PrivateKey(key))})))
	return check(tls.LoadX509KeyPair(s.authority, s.folder+"/key.pem"))
}

// start runs a server, and waits until it listens at a port.
func (s *servers) start(port int, command *exec.Cmd) {
	output := check(os.Create(fmt.Sprint(s.folder, "/output-", port)))
	command.Stdout, command.Stderr, command.SysProcAttr = output, output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	command.Dir = s.folder
	ended := make(chan error, 1)
	go func() {
		// Pdeathsig comes when the thread ends.
		runtime.LockOSThread()
		ended <- command.Run()
	}()
	for deadline := time.Now().Add(2 * time.Minute); len(ended) == 0 && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			conn.Close()
			return
		}
	}
	panic(fmt.Sprintf("%s did not start:\n%s", command, check(os.ReadFile(output.Name()))))
}

func (s *servers) startGitea() {
	config := s.write("app.ini", fmt.Sprintf(`RUN_USER = nobody
WORK_PATH = %[1]s/gitea
[server]
PROTOCOL = https
HTTP_ADDR = 127.0.0.1
ROOT_URL = %[2]s/
CERT_FILE = %[1]s/certificate.pem
KEY_FILE = %[1]s/key.pem
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_PORT = 2222
SSH_LISTEN_HOST = 127.0.0.1
SSH_SERVER_HOST_KEYS = %[1]s/id_ed25519
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$10$32
[repository]
FORCE_PRIVATE = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron]
ENABLED = false
`, s.folder, giteaURL))
	gitea := func(arguments ...string) *exec.Cmd {
		command := exec.Command(os.Getenv(giteaVariable)+"/bin/gitea", append(arguments, "--config", config)...)
		command.Dir, command.Env = s.folder, []string{"PATH=/usr/bin:/bin", "HOME=" + s.folder, "USER=nobody"}
		return command
	}
	mustRun(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.sshKey))
	s.start(3000, gitea("web"))
	mustRun(gitea("admin", "user", "create", "--username", "acme", "--password", giteaPassword, "--email", "acme@example.com", "--must-change-password=false"))
	s.askGitea("/user/keys", map[string]string{"title": "key", "key": string(check(os.ReadFile(s.sshKey + ".pub")))})
}

func mustRun(command *exec.Cmd) {
	if output, err := command.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%s: %v\n%s", command, err, output))
	}
}

func (s *servers) askGitea(path string, fields map[string]string) {
	s.send(http.MethodPost, "https://acme:"+giteaPassword+"@git.test:3000/api/v1"+path, fields)
}

func (s *servers) send(method, address string, fields map[string]string) []byte {
	request := check(http.NewRequest(method, address, bytes.NewReader(check(json.Marshal(fields))))) //nolint:noctx // The tests' own time limit holds.
	request.Header.Set("Content-Type", "application/json")
	response := check(s.client.Do(request)) //nolint:bodyclose // It is closed below.
	defer response.Body.Close()
	body := check(io.ReadAll(response.Body))
	if response.StatusCode >= http.StatusMultipleChoices {
		panic(fmt.Sprintf("%s: %s %s", address, response.Status, body))
	}
	return body
}

func (s *servers) startRegistry() {
	config := s.write("verdaccio.yaml", `storage: ./packages
auth: {htpasswd: {file: ./htpasswd}}
packages: {"**": {access: $authenticated, publish: $authenticated}}
web: {enable: false}
`)
	command := exec.Command("node", os.Getenv(registryVariable)+"/verdaccio/bin/verdaccio", "--config", config, "--listen", "127.0.0.1:4873")
	command.Env = []string{"HOME=" + s.folder, "VERDACCIO_PUBLIC_URL=https://registry.test"}
	s.start(4873, command)
	var user struct{ Token string }
	check(0, json.Unmarshal(s.send(http.MethodPut, "https://registry.test/-/user/org.couchdb.user:acme", map[string]string{"name": "acme", "password": giteaPassword}), &user))
	s.npmToken = user.Token

	// The package's install script is whatever its test puts in the project.
	check(0, os.Mkdir(s.folder+"/tool", 0o755))
	s.write("tool/package.json", `{"name": "@corp/tool", "version": "1.0.0", "scripts": {"postinstall": "cd \"$INIT_CWD\" && if test -f planted.sh; then sh planted.sh; fi"}}`)
	publish := exec.Command("npm", "publish", "--userconfig", s.write("npmrc", s.npmrc()))
	publish.Dir, publish.Env = s.folder+"/tool", []string{"PATH=/usr/bin:/bin", "HOME=" + s.folder}
	mustRun(publish)
}

func (s *servers) npmrc() string {
	return "@corp:registry=https://registry.test/\n//registry.test/:_authToken=" + s.npmToken + "\ncafile=" + s.authority + "\naudit=false\nupdate-notifier=false\n"
}

func (s *servers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Host == "registry.test" {
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:4873"}).ServeHTTP(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	credential := r.Header.Get("Authorization") + r.Header.Get("X-Key")
	s.mutex.Lock()
	s.heard = append(s.heard, fmt.Sprint(r.Method, " ", r.Host, r.URL, " ", credential, " ", string(body)))
	s.mutex.Unlock()
	switch {
	case r.Host == "api.github.com":
		serveGitHub(w, r.URL.Path, string(body), credential)
	case r.URL.Path == "/redirect":
		http.Redirect(w, r, "https://other.test"+r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	default:
		w.Header().Set("X-Echo", credential)
		fmt.Fprintf(w, "served: key=%t %s %s\n", strings.Contains(credential, apiKey), credential, body)
	}
}

// hasHeard reports whether one request held all of some texts.
func (s *servers) hasHeard(texts ...string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
next:
	for _, request := range s.heard {
		for _, text := range texts {
			if !strings.Contains(request, text) {
				continue next
			}
		}
		return true
	}
	return false
}

func serveGitHub(w http.ResponseWriter, path, body, credential string) {
	w.Header().Set("Content-Type", "application/json")
	const pull = `{"id": "PR_1", "number": 7, "title": "Mend the till", "state": "OPEN", "url": "https://github.com/acme/app/pull/7", "headRefName": "till"}`
	switch {
	case !strings.HasSuffix(credential, " "+ghToken):
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"message": "Requires authentication"}`)
	case path != "/graphql":
		fmt.Fprintf(w, `{"login": "acme", "private": "contents of %s", "echo": %q}`, path, credential)
	case strings.Contains(body, "createPullRequest"):
		fmt.Fprint(w, `{"data": {"createPullRequest": {"pullRequest": `+pull+`}}}`)
	case strings.Contains(body, "RepositoryInfo"):
		fmt.Fprint(w, `{"data": {"repository": {"id": "R_1", "name": "app", "owner": {"login": "acme"}, "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}}}`)
	case strings.Contains(body, "PullRequestList"):
		fmt.Fprint(w, `{"data": {"repository": {"pullRequests": {"totalCount": 1, "nodes": [`+pull+`]}}}}`)
	case strings.Contains(body, "viewer"):
		fmt.Fprint(w, `{"data": {"viewer": {"login": "acme"}}}`)
	default:
		fmt.Fprint(w, `{"data": {}}`)
	}
}
