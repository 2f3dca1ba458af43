package governor_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/rawx"
)

func TestNoLineHoldsAKnownValue(t *testing.T) {
	const value, phrase, globby, variable = "Zebra-Quilt-77x", "zebra quilt ripe melon", "Zebra[7]*Quilt", "Zebra-In-Env-31x"
	t.Setenv("SHOP_API_TOKEN", variable)
	w := governortest.New(t, `agents: {dev: {mode: ask, templates: [full-access], secrets: {files: [./.env]},
  grants: [{id: src, paths: {allow: [./src/**]}, allowed: [read]}]}}`)
	w.Write(".env", "DB_PASSWORD="+value+"\nPASSPHRASE=\""+phrase+"\"\nAPI_SECRET='"+globby+"'\n")
	w.Write("src/"+value+".txt", "")
	call := func(tool string, input analysis.Input) governor.Request {
		calls := []analysis.Call{{Tool: tool, Input: input, Dir: w.Project}}
		return governor.Request{Point: audit.Hook, Agent: "dev", Session: "s", Getenv: os.Getenv, CanPrompt: true, HearsOfYes: true, Calls: calls}
	}
	bash := func(command string) governor.Request { return call("Bash", analysis.Input{Command: command}) }
	inFolder := bash("ls")
	inFolder.Calls[0].Dir = w.Path(value)
	expectMasked := func(t *testing.T) {
		t.Helper()
		for record, err := range w.Log().Backward(0, audit.Filter{}) {
			if line := strings.ToLower(string(record.Line)); err != nil || strings.Contains(line, "zebra") || !strings.Contains(line, "[masked]") {
				t.Errorf("logged %s, %v", record.Line, err)
			}
			break
		}
	}
	for name, request := range map[string]governor.Request{
		"a file's name":            bash("cat notes/" + value),
		"a glob":                   bash("grep -r --include='" + value + "*' x src"),
		"what a glob matches":      bash("cat src/*.txt"),
		"a program":                bash(value + " --help"),
		"a host":                   bash("curl https://" + value + ".example.com/"),
		"plain words":              bash("echo " + phrase),
		"a name that a fix quotes": bash("cat 'notes/" + globby + "'"),
		"a variable's value":       bash("cat notes/" + variable),
		"a file tool":              call("Read", analysis.Input{FilePath: w.Path(value)}),
		"the folder":               inFolder,
		"the kernel's refusal": {
			Point: audit.Sandbox, Agent: "dev", Getenv: os.Getenv, Tool: "write", Input: analysis.Input{FilePath: w.Path(value)},
			Needs: []policy.Need{policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: w.Path(value)})},
		},
		"a request at the proxy": {
			Point: audit.Sandbox, Agent: "dev", Tool: "GET", Input: analysis.Input{URL: "https://example.com/" + value},
			Needs: []policy.Need{policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Host, Name: "example.com"})},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ruling, err := w.Enforce(request)
			if err != nil {
				t.Fatal(err)
			}
			if expectMasked(t); strings.Contains(strings.ToLower(strings.Join(ruling.Lasting.Describe(), " ")), "zebra") {
				t.Errorf("a yes would log %v", ruling.Lasting)
			}
			if record, _ := w.Log().Find(ruling.ID); record.HidesAName() && strings.Contains(ruling.Question(), "remit approve") {
				t.Errorf("the prompt offers what would be refused: %s", ruling.Question())
			}
			_ = w.LogFailure(request, errors.New("cannot open "+value))
			expectMasked(t)
		})
	}
	if err := w.Update(func(*store.Tx) (string, error) { return "add a trigger that sends " + variable, nil }); err != nil {
		t.Fatal(err)
	}
	expectMasked(t)

	// With no policy to say which files are secret, any word may be.
	w.Write("../state/remit.db", strings.Repeat("damage", 1000))
	g := governor.Open(w.Home())
	defer g.Close()
	if _, err := g.Enforce(bash("./deploy " + value)); err == nil {
		t.Error("a damaged store decided")
	}
	expectMasked(t)
}

func TestAPasswordThatNamesTheProjectHidesNoPath(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {tools: [Read], secrets: {files: [./.env]}}}`)
	w.Write(".env", "DB_PASSWORD=001/project\n")
	calls := []analysis.Call{{Tool: "Read", Input: analysis.Input{FilePath: w.Path("a")}, Dir: w.Project}}
	ruling, err := w.Enforce(governor.Request{Point: audit.Hook, Agent: "dev", Getenv: os.Getenv, Calls: calls})
	if record, _ := w.Log().Find(ruling.ID); err != nil || !strings.HasSuffix(record.Input.FilePath, "001/project/a") {
		t.Errorf("logged %s, %v", record.Line, err)
	}
}

func TestAFolderIsNotSearchedForSecretsBeforeItsYes(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {mode: ask, templates: [full-access], secrets: {files: ["**/.env"]}}}`)
	w.Write("../other/lib/Makefile", "")
	for _, command := range []string{"echo some more words", "cd ../other/lib && make"} {
		calls := []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project}}
		g := governor.Open(w.Home())
		if _, err := g.Enforce(governor.Request{Point: audit.Hook, Agent: "dev", Getenv: os.Getenv, CanPrompt: true, Calls: calls}); errors.Join(err, g.Close()) != nil {
			t.Fatal(err)
		}
	}
	if searches, _ := filepath.Glob(w.Home() + "/secrets/*files-*"); len(searches) != 1 {
		t.Errorf("the searches left %q", searches)
	}
}
