package preset

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestOrigin(t *testing.T) {
	for remote, want := range map[string]origin{
		"https://user:token@Git.Example.com:8443/Acme/App.git": {Host: "git.example.com", Repo: "acme/app"},
		"git@git.example.com:group/sub/app.git":                {Host: "git.example.com", Repo: "group/sub/app"},
		"http://localhost:3000/acme/app":                       {Host: "localhost", Repo: "acme/app", Port: 3000},
		"ssh://git@git.example.com/a.git":                      {Host: "git.example.com"},
		"git@git.example.com:a/b@c.git":                        {Host: "git.example.com"},
		"https://git.example.com/acme/*":                       {Host: "git.example.com"},
		"https://git.example.com/acme/{a,b}":                   {Host: "git.example.com"},
		"https://git.example.com/acme/app/../../other/app":     {Host: "git.example.com"},
		"https://*/a/b": {}, "git@{a,b}.com:a/b": {}, "git@?.com:a/b": {}, "git@[a-z].com:a/b": {},
		"file:///srv/a.git": {}, "/srv/a:b.git": {}, "sibling": {}, "": {},
	} {
		if got := originOf(remote); got != want {
			t.Errorf("%s: got %+v, want %+v", remote, got, want)
		}
	}
}

func TestNewProjectCannotClaimAnotherRepository(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	script := exec.Command("sh", "-ec", `git init -q private && git -C private remote add origin git@git.example.com:acme/private.git
		mkdir pointer link && echo 'gitdir: ../private/.git' > pointer/.git && ln -s ../private/.git link/.git
		git init -q local && git -C local remote add origin http://app.localhost/a/b
		git init -q address && git -C address remote add origin https://0xc0.0.2.1/a/b`)
	script.Dir, script.Env = root, []string{"PATH=" + os.Getenv("PATH")}
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	for name, want := range map[string]int{"private": 1, "pointer": 0, "link": 0, "local": 0, "address": 0} {
		if grants, err := OfNewProject(filepath.Join(root, name)).Grants(); err != nil || len(grants) != want {
			t.Errorf("%s: got %+v (%v), want %d grants", name, grants, err, want)
		}
	}
}
