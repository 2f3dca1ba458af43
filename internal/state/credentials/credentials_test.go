package credentials_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/credentials"
)

const rules = `
agents:
  dev:
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write]}
      - {id: api, paths: {allow: [../api/**]}, allowed: [read]}
    secrets: {files: ["**/.env*"], reveal: [SHOWN_KEY]}
    never: {paths: [~/.aws/**, ~/.netrc], except: ["**/.env.example"]}
`

type world struct {
	*governortest.World
	t *testing.T
	// searches counts the times that the history was found to have grown.
	searches int
}

func dummy(label string) string { return label + "7Qx4Zr9Kw2Lm8Tv5" }

func newWorld(t *testing.T) *world {
	w := &world{World: governortest.New(t, rules), t: t}
	w.sh("git init -qb main")
	return w
}

func (w *world) sh(script string) {
	w.t.Helper()
	command := exec.Command("sh", "-ec", `git() { command git -c user.name=t -c user.email=t@example.com "$@"; }; `+script)
	command.Dir, command.Env = w.Project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	if output, err := command.CombinedOutput(); err != nil {
		w.t.Fatalf("%v: %s", err, output)
	}
}

func (w *world) load(session string) (*secret.Masker, error) {
	p, err := w.Policy("dev")
	if err != nil {
		w.t.Fatal(err)
	}
	s := credentials.Sources{Home: w.Home(), Policy: p, Session: session, Dir: w.Project, Env: []string{"PATH=" + w.Path("bin") + ":" + os.Getenv("PATH"), "HOME=" + w.Path("../home")}}
	histories := s.Histories()
	if _, _ = histories.Load(); !histories.IsCurrent() {
		if w.searches++; histories.Search() != nil {
			w.t.Fatal("the search was not saved")
		}
	}
	known, err := histories.Load()
	return secret.NewMasker(append(known, s.InFiles()...)), err
}

// expect checks that just the first of two lists of labels are known.
func (w *world) expect(session, known, unknown string) {
	w.t.Helper()
	masker, err := w.load(session)
	if err != nil {
		w.t.Fatal(err)
	}
	for labels, want := range map[string]bool{known: true, unknown: false} {
		for label := range strings.FieldsSeq(labels) {
			if isKnown := masker.Mask(dummy(label)) == secret.Masked; isKnown != want {
				w.t.Errorf("%s is known: %v", label, isKnown)
			}
		}
	}
}

func TestFilesAreFoundOnceAndReadEachTime(t *testing.T) {
	w := newWorld(t)
	for name, label := range map[string]string{
		"a/b/.env": "nested", "../api/.env": "sibling", "../home/.aws/credentials": "aws", ".env.example": "sample", "node_modules/x/.env": "package",
	} {
		w.Write(name, "TOKEN="+dummy(label)+"\nSHOWN_KEY="+dummy("shown")+"\n")
	}
	w.Write("far/away/readme", "")
	w.sh("mkfifo .env.pipe")
	w.expect("s", "nested sibling aws", "sample package shown")

	w.Write("a/b/.env", "TOKEN="+dummy("edited"))
	w.Write("a/b/.env.local", "TOKEN="+dummy("beside"))
	w.Write("../home/.netrc", "machine m password "+dummy("netrc"))
	w.Write("far/away/.env", "TOKEN="+dummy("far"))
	w.expect("s", "edited beside netrc", "far")
	w.expect("another session", "far", "")
}

func TestHistoryIsSearchedOnlyWhereItGrew(t *testing.T) {
	w := newWorld(t)
	commit := func(name, label string) string {
		return "echo TOKEN=" + dummy(label) + " >" + name + "; git add " + name + "; git commit -qm " + label + "; "
	}
	w.sh(commit(".env", "root") + commit(".env", "amended") + "git rm -q .env; git commit -q --amend -m gone; " + commit("notes", "plain"))
	w.expect("s", "root amended", "plain")
	w.sh("echo x >notes; git add notes; git status")
	w.expect("another session", "root amended", "")
	if w.searches != 1 {
		t.Errorf("a history that has not grown was searched %d times", w.searches)
	}

	// Were the old commits read again, the loss of this one's tree would be an error.
	w.sh(`tree=$(git rev-parse 'HEAD~2^{tree}'); git switch -qc topic/deep; ` + commit(".env.a", "branch") +
		`git switch -q main; git merge -q --no-ff --no-commit topic/deep; ` + commit(".env.b", "merge") + `git rm -q .env.*; git commit -qm clean
		git worktree add -q --detach ../other; (cd ../other; ` + commit(".env", "detached") + ` rm .env)
		rm -f .git/objects/$(echo $tree | sed 's|..|&/|')`)
	w.expect("s", "root branch merge detached", "")
}

func TestWhatIsOnlyStagedIsKnown(t *testing.T) {
	w := newWorld(t)
	for _, label := range []string{"first", "second"} {
		w.sh("echo TOKEN=" + dummy(label) + " >.env; echo TOKEN=" + dummy("plain") + " >notes; git add .env notes; rm .env")
		w.expect("s", label, "plain")
		w.sh("echo >notes; git add notes")
		w.expect("s", label, "plain")
	}
}

func TestTheLoginsInAToolchainsSettingsAreKnown(t *testing.T) {
	w := newWorld(t)
	for name, content := range map[string]string{
		".config/pip/pip.conf":      "[global]\nindex-url = https://me:" + dummy("pip") + "@pypi.test/simple\n",
		".cargo/config.toml":        "[registries.corp]\ntoken = \"" + dummy("cargo") + "\"\n",
		".bundle/config":            "---\nBUNDLE_GEMS__TEST: \"me:" + dummy("bundler") + "\"\n",
		".gemrc":                    ":sources:\n- https://me:" + dummy("gem") + "@gems.test/\n",
		".m2/settings.xml":          "<settings><server><password>" + dummy("maven") + "</password></server></settings>",
		".gradle/gradle.properties": "repoPassword=" + dummy("gradle") + "\n",
		".yarnrc.yml":               "npmRegistries:\n  //npm.test:\n    npmAuthToken: " + dummy("yarn") + "\n",
		".config/go/env":            "GOPROXY=https://me:" + dummy("go") + "@go.test\nGOFLAGS=" + dummy("flag") + "\n",
		".nvmrc":                    dummy("version") + "\n",
	} {
		w.Write("../home/"+name, content)
	}
	w.expect("s", "pip cargo gem maven gradle yarn go", "flag version")
	if masker, _ := w.load("s"); strings.Contains(masker.Mask("me:"+dummy("bundler")), dummy("bundler")) {
		t.Error("Bundler's login is not known")
	}
}

func TestAHistoryThatCannotBeReadIsTold(t *testing.T) {
	w := newWorld(t)
	w.sh("echo TOKEN=" + dummy("file") + ` >.env; git add .env; git commit -qm one; rm -f .git/objects/$(git rev-parse 'HEAD^{tree}' | sed 's|..|&/|')`)
	if masker, err := w.load("s"); err == nil || masker.Mask(dummy("file")) != secret.Masked {
		t.Errorf("got %v, or the files were not learnt", err)
	}
}

func TestTheSearchRunsNoneOfTheAgentsPrograms(t *testing.T) {
	w := newWorld(t)
	w.Write("bin/git", "#!/bin/sh\ntouch "+w.Path("ran")+"\n")
	w.sh("chmod +x bin/git; echo TOKEN=" + dummy("old") + " >.env; git add .env; git commit -qm one; rm .env; git config core.fsmonitor $PWD/bin/git")
	w.expect("s", "old", "")
	if _, err := os.Stat(w.Path("ran")); err == nil {
		t.Error("the project's program ran")
	}
	w.sh("git status; test -e ran")
}

func TestADamagedCacheIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.sh("echo TOKEN=" + dummy("old") + " >.env; git add .env; git commit -qm one; echo TOKEN=" + dummy("new") + " >.env")
	w.expect("s", "old new", "")
	files, _ := filepath.Glob(filepath.Join(w.Home(), "secrets", "*"))
	for _, name := range files {
		content, _ := os.ReadFile(name)
		if err := os.WriteFile(name, content[:len(content)*9/10], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if w.expect("s", "old new", ""); w.searches != 2 {
		t.Errorf("%d searches", w.searches)
	}
}

func TestAWalkThatIsCutShortHidesNothingFromAWholeOne(t *testing.T) {
	w := newWorld(t)
	w.Write("a/b/.env", "TOKEN="+dummy("nested"))
	p, err := w.Policy("dev")
	if err != nil {
		t.Fatal(err)
	}
	hurried := credentials.Sources{Home: w.Home(), Policy: p, Session: "s", Dir: w.Project, Patience: time.Nanosecond}
	if known := hurried.InFiles(); len(known) != 0 {
		t.Errorf("the walk went on, and found %v", known)
	}
	w.expect("s", "nested", "")
	if hurried.Session = "later"; len(hurried.InFiles()) == 0 {
		t.Error("what the whole walk found does not count")
	}
}
