package preset

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyThePersonsOwnLinksAreGranted(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", root+"/home")
	script := exec.Command("sh", "-ec", `mkdir -p home/.secrets home/Documents disk/build shop/node_modules shop/services/api && git init -q lib && cd shop
		git init -q && ln -s ../home/Documents shipped && git add shipped && touch services/api/pom.xml node_modules/go.mod
		ln -s ../disk/build build; ln -s ../../lib node_modules/lib; ln -s ../home home; ln -s ../home/.secrets hidden; ln -s .. up; ln -s absent dangling`)
	script.Dir, script.Env = root, []string{"PATH=" + os.Getenv("PATH")}
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	l := layoutOf(root + "/shop")
	if got := l.linked(); !slices.Equal(got.Code, []string{root + "/lib/**"}) || !slices.Equal(got.Data, []string{root + "/disk/build/**"}) {
		t.Errorf("got %+v", got)
	}
	if !l.isJava() || l.isGo() {
		t.Errorf("Java: %v, Go: %v", l.isJava(), l.isGo())
	}
}
