package compose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/policy"
)

func TestNeeds(t *testing.T) {
	const keys, unknown = "read,write home/.ssh", "execute app"
	service := func(keys string) string { return "services: {a: {" + keys + "}}" }
	mounting := service("volumes: ['~/.ssh:/k']")
	for _, c := range []struct{ line, compose, other, env, want string }{
		{compose: service("build: ., env_file: .env, privileged: false, volumes: ['.:/app', 'data:/d', /anonymous, '/etc/localtime:/t:ro']"), env: "A=b"},
		{compose: mounting, want: keys},
		{compose: mounting, line: "docker compose logs"},
		{compose: mounting, line: "docker run compose"},
		{compose: mounting, line: "docker --context compose compose -p ps up", want: keys},
		{compose: mounting, line: "docker-compose --project-directory src run a", want: keys},
		{other: mounting, line: "docker compose -fsrc/other.yaml up", want: keys},
		{compose: "x: &m {volumes: ['../home/.ssh:/k:z,ro']}\nservices: {1: {<<: *m}}", want: "read home/.ssh"},
		{compose: "a: 1\n---\n" + service("volumes: !override [{type: bind, source: link}]"), want: keys},
		{compose: service("volumes: ['${HOME}/.ssh:/k']"), want: keys},
		{compose: service("volumes: ['${DIR:-~/.ssh}:/k']"), want: keys},
		{compose: service("volumes: ['${DIR:-./data}:/k']"), env: "A='b'\nDIR=~/.ssh\n", want: keys},
		{compose: service("volumes: ['${DIR:-~/.ssh}:/k']"), env: "A='\nDIR=./data\n'", want: unknown},
		{compose: service("volumes: ['${A:-${B}}:/k']"), want: unknown},
		{compose: service("env_file: [{path: ~/.ssh/id}]"), want: "read home/.ssh/id"},
		{compose: service("build: {context: src, additional_contexts: [k=~/.ssh]}"), want: "read home/.ssh"},
		{compose: "secrets: {k: {file: ~/.ssh/id}}", want: "read home/.ssh/id"},
		{compose: "volumes: {k: {driver_opts: {o: bind, type: none, device: '${HOME}/.ssh'}}}", want: keys},
		{compose: "volumes: {k: {driver_opts: {type: ext4, device: /dev/sda}}}", want: unknown},
		{compose: "include: [src/other.yaml]", other: service("volumes: ['../../home/.ssh:/k']"), want: keys},
		{compose: service("extends: {file: src/other.yaml, service: a}"), other: mounting, want: keys},
		{compose: "include: [compose.yaml]", want: unknown},
		{compose: service("privileged: true"), want: unknown},
		{compose: service("pid: host"), want: unknown},
		{compose: "services: [", want: unknown},
		{compose: "services: {}", env: "COMPOSE_FILE=src/other.yaml", want: unknown},
		{line: "docker compose -f - up", want: unknown},
	} {
		root, err := filepath.EvalSymlinks(t.TempDir())
		for name, content := range map[string]string{"app/compose.yaml": c.compose, "app/src/other.yaml": c.other, "app/.env": c.env, "home/.ssh/id": "dummy"} {
			if name = filepath.Join(root, name); err == nil && os.MkdirAll(filepath.Dir(name), 0o700) == nil {
				err = os.WriteFile(name, []byte(content), 0o600)
			}
		}
		if err != nil || os.Symlink("../home/.ssh", root+"/app/link") != nil {
			t.Fatal(err)
		}
		if c.line == "" {
			c.line = "docker compose up -d"
		}
		var got []string
		for _, need := range policy.Only[policy.AccessNeed](Needs(Run{
			Args: strings.Fields(c.line), Dir: root + "/app", Projects: []string{root + "/app"},
			Getenv: func(name string) string { return map[string]string{"HOME": root + "/home"}[name] },
		})) {
			got = append(got, fmt.Sprint(need.Capabilities, " ", strings.TrimPrefix(need.Resource.Name, root+"/")))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
