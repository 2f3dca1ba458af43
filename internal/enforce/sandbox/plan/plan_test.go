package plan

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func compile(t *testing.T, w *governortest.World) (*Plan, *policy.Policy) {
	t.Helper()
	p, err := w.Policy("dev")
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := Compile(p, Options{Call: policy.ConfinedCall{UserHome: w.Path("../home"), HeldByMounts: true}}, w.Project)
	if err != nil {
		t.Fatal(err)
	}
	return compiled, p
}

func TestMountsAgreeWithTheDecisionOnEveryFile(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	w := governortest.New(t, "agents:")
	var files []string
	for _, folder := range []string{"a", "a/b", "a/b/c", "b", "b/c", "p/q/b", "[x]"} {
		for _, name := range []string{"x", "Y", ".z", "z.key"} {
			files = append(files, w.Write(folder+"/"+name, ""))
		}
	}
	pattern := func() string {
		return "./" + pick("a", "**", "*", "{a,b/c}", "**/b", "a/**/c", `\[x\]`, "p/*") + "/" + pick("**", "**", "*.key", "x", "[!.]*", "c/*", "*", "[A-Z]")
	}
	for range 150 {
		text := fmt.Sprintf(`agents: {dev: {never: {paths: [%q], except: [%q]}, grants: [
			{id: r, paths: {allow: [%q], deny: [%q]}, allowed: [read]},
			{id: w, paths: {allow: [%q], deny: [%q]}, allowed: [read, write]}]}}`,
			pattern(), pattern(), pick("./**", pattern()), pattern(), pick("./**", pattern()), pattern())
		w.SetPolicy(text)
		compiled, p := compile(t, w)
		oracle := search{files: p.FileAccess(WithLinks(p, policy.ConfinedCall{}))}
		for _, file := range files {
			if got, want := compiled.Enclosing(file), oracle.access(file); got.Access != want {
				t.Fatalf("%s\n%s is under %+v, and the decision gives %s", text, file, got, want)
			}
		}
	}
}

func TestShapeOfAUsualProject(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {never: {paths: [./**/.env], except: [./**/node_modules/**]}, grants: [
		{id: project, paths: {allow: [./**], deny: [./secrets/**]}, allowed: [read, write]},
		{id: cache, paths: {allow: [~/.cache/tool/**]}, allowed: [read, write]}]}}`)
	for _, name := range []string{"api/v1/.env", "secrets/key", "node_modules/x/.env", "node_modules/x/.mcp.json", ".git/config"} {
		w.Write(name, "")
	}
	w.Link("web/.env", "../secrets/key")
	compiled, _ := compile(t, w)
	for name, want := range map[string]Mount{
		"api/v1/.env": {Kind: StandIn}, "web/.env": {Kind: StandIn}, "secrets/key": {Kind: Mask},
		"node_modules/x/.env":      {Kind: Bind, Access: rawx.Read | rawx.Write},
		"node_modules/x/.mcp.json": {Kind: Bind, Access: rawx.Read | rawx.Write},
		"remit.yaml":               {Kind: Bind, Access: rawx.Read},
		".git/config":              {Kind: Bind, Access: rawx.Read},
		".git/hooks":               {Kind: Placeholder, Access: rawx.Read},
		"../home/.cache/tool":      {Kind: Cache, Access: rawx.Read | rawx.Write},
		"../state/remit.db":        {Kind: Skeleton},
	} {
		if got := compiled.Enclosing(w.Path(name)); got.Kind != want.Kind || got.Access != want.Access {
			t.Errorf("%s is under %+v, want %+v", name, got, want)
		}
	}
	if want := []string{w.Path(".git"), w.Path("api"), w.Path("api/v1"), w.Path("web")}; !slices.Equal(compiled.Pins, want) {
		t.Errorf("pins: %q", compiled.Pins)
	}
	if len(compiled.Gaps) != 1 || !strings.Contains(compiled.Gaps[0], "/**/.env") {
		t.Errorf("gaps: %q", compiled.Gaps)
	}
}

func TestFolderThatCannotBeSearchedIsHidden(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {never: {paths: [./**/.env]}, grants: [{id: p, paths: {allow: [./**]}, allowed: [read, write]}]}}")
	secret := w.Write("shut/.env", "")
	if err := os.Chmod(w.Path("shut"), 0); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(w.Path("shut"), 0o700) })
	if compiled, _ := compile(t, w); !compiled.Enclosing(secret).IsHiding() {
		t.Errorf("%+v", compiled.Enclosing(secret))
	}
}
