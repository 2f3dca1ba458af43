//go:build integration && linux

package standins

import (
	"strings"
	"testing"
)

const commitAll = "git add -A; git commit -qm first; "

func (w world) committed() string { return w.person("git show --name-only --format= HEAD") }

func TestGitSeesNoChangeInATrackedSecret(t *testing.T) {
	for name, setup := range map[string]string{
		"as committed":        commitAll,
		"edited":              commitAll + "echo A=" + key + " >.env",
		"edited to same size": commitAll + "echo A=elsewhere >.env",
		"with CRLF":           "echo '.env eol=crlf' >.gitattributes; " + commitAll + "rm .env; git checkout -q .env",
		"in a split index":    commitAll + "git update-index --split-index; echo A=" + key + " >.env",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{".env": "A=committed\n", "notes": ""}, setup)
			status, content := w.person("git status --short"), w.Read(".env")
			output := w.expect("cat .env; git status --short; echo more >>notes; git stash -q; git reset -q --hard; git checkout -q -- .; git stash pop -q; git add -A; git commit -qam more", 0)
			w.equal("the output", strings.ReplaceAll(output, "\r", ""), "A=committed\n")
			w.equal("the commit", w.committed(), "notes\n")
			w.equal("the person's status", w.person("git status --short"), status)
			w.equal("the real file", w.Read(".env"), content)
		})
	}
}

func TestAStandInFollowsTheIndex(t *testing.T) {
	w := newWorld(t, map[string]string{".env": "A=first\n"}, "")
	w.expect("cat .env", 0, "A=remit-stand-in")
	w.person(commitAll)
	w.expect("cat .env", 0, "A=first")
	w.person("echo A=other >.env; git commit -qam other")
	w.expect("cat .env", 0, "A=other")
	w.person("git rm -q --cached .env")
	w.expect("cat .env", 0, "A=remit-stand-in")
}

func TestAFilteredSecretStaysClosed(t *testing.T) {
	w := newWorld(t, map[string]string{".env": "A=" + key + "\n", ".gitattributes": ".env filter=crypt\n", "notes": ""},
		"git config filter.crypt.clean rev; git config filter.crypt.smudge rev; touch -d yesterday .env; "+commitAll)
	w.expect("echo more >>notes; git commit -qam more; cat .env", 1, "Permission denied")
	w.equal("the commit", w.committed(), "notes\n")
}

func TestAnUntrackedStandInIsNeverStaged(t *testing.T) {
	w := newWorld(t, map[string]string{".env": "A=" + key + "\n", "notes": "", "lib/.env": "A=" + key + "\n", "lib/code": "", ".gitignore": "lib\n"},
		"git -C lib init -q")
	w.expect("git add -A && git commit -qm first && git -C lib add -A && git -C lib ls-files", 0, "code\n")
	w.equal("the commit", w.committed(), ".gitignore\nnotes\n")
	w.equal("the nested index", w.person("git -C lib ls-files"), "code\n")
}

func TestBrokerKeepsAStandInOutOfTheIndex(t *testing.T) {
	w := newWorld(t, map[string]string{".env": "A=" + key + "\n", "notes": "", ".gitignore": ".env\n"}, "mkdir web; ln -s ../.env web/.env; git add -f web; "+commitAll)
	w.equal("a tracked link", w.expect("git status --short; readlink web/.env", 0), "../.env\n")
	for _, line := range []string{"git add -f .env", "git add -fN .env", "git update-index --add .env", "echo '!.env' >>.gitignore; git add -A"} {
		w.expect("("+line+") || exit 9", 9, "it would record the stand-in of the secret file .env")
		w.equal(line, w.person("git ls-files; git stash list; ls .git/*.lock 2>/dev/null || true"), ".gitignore\nnotes\nweb/.env\n")
	}
	w.expect("git checkout -q .gitignore; echo new >other; git stash -q --all", 0)
	w.equal("the stash", w.person("git ls-tree --name-only 'stash^3' .env other"), "other\n")
	w.person("git add -f .env")
}

func TestBrokerLetsGitCheckOutATrackedSecret(t *testing.T) {
	w := newWorld(t, map[string]string{".npmrc": "fund=false\n", ".env.test": "A=main\n", "notes": ""}, commitAll+`git branch -M main
		git switch -qc next; echo fund=true >.npmrc; echo A=next >.env.test; echo B=new >.env.ci; git add -A; git commit -qm next; git switch -q main`)
	output := w.expect("git switch -q next && git switch -q main && git switch -q next && git status --short && git commit -qam none --allow-empty", 0)
	w.equal("the output", output, "")
	w.equal("the commit", w.committed(), "")
	w.equal("the real files", w.Read(".npmrc")+w.Read(".env.test")+w.Read(".env.ci"), "fund=true\nA=next\nB=new\n")
	w.expect("cat .env.test .env.ci", 0, "A=next\nB=new\n")

	// Git cannot see this edit, so it does not know what it would discard.
	w.Write(".env.test", "A="+key+"\n")
	w.expect("echo more >notes; git reset -q --hard && git checkout -q -- . && git diff --exit-code", 0)
	w.expect("git switch -q main || exit 9", 9, "would replace this secret file")
	w.equal("the edited file", w.Read(".env.test"), "A="+key+"\n")
	w.equal("the branch", w.person("git branch --show-current"), "next\n")
	w.equal("the other files", w.person("git status --short"), " M .env.test\n")

	output = w.expect("git clone -q -b next . copy && sleep 0.2 && git -C copy status --short && cat copy/.env.ci", 0)
	w.equal("a clone", output, "B=new\n")
}
