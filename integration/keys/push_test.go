//go:build integration && linux

package keys

import (
	"regexp"
	"strings"
	"testing"
)

// scriptsMayPush lends any program the login for the project's repository, so that only the rules on refs hold a script back.
var scriptsMayPush = strings.Replace(forgePolicy, "branches: [agent/*], allowed: [write]", "branches: [agent/*], login: true, allowed: [read, write]", 1)

// throughTheIndex commits a workflow that the work tree never has.
const throughTheIndex = `git update-index --add --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),.github/workflows/new.yml && git commit -qm planted`

func TestAScriptsPushIsJudgedRefByRef(t *testing.T) {
	for _, forge := range []string{giteaURL, giteaSSH} {
		t.Run(forge[:3], func(t *testing.T) {
			t.Parallel()
			w := newForgeWorld(t, strings.Replace(scriptsMayPush, "    never:\n", "    never:\n      commands: [git push origin agent/frozen]\n", 1), forge)
			// Over a megabyte, git first sends a push of nothing.
			w.withYes(w.script("head -c 2000000 /dev/urandom > big && git add big && git commit -qm one && git push origin HEAD:agent/a"))
			w.person("echo 'on: pull_request' > .github/workflows/ci.yml")
			w.withYes(w.script("git commit -qam two && git push origin HEAD:agent/a"))
			for _, c := range []struct{ script, ref, stays, reason string }{
				{"git push origin HEAD:main", "main", "first", "--branch main"},
				{"git push origin HEAD:agent/b HEAD:other", "agent/b", "", "--branch other"},
				{"git push origin HEAD:agent/frozen", "agent/frozen", "", "may never run"},
				{"git push origin HEAD:refs/tags/agent/1", "refs/tags/agent/1", "", "refs/tags/agent/1"},
				{"git push origin +HEAD~:agent/a", "agent/a", "two", "yes to run `git push --force`"},
				{"git push origin :agent/a", "agent/a", "two", "yes to run `git push --force`"},
				{"git push -o repo.private=false origin HEAD:agent/o", "agent/o", "", "requires action"},
				{throughTheIndex + " && git push origin HEAD:agent/i", "agent/i", "", "yes to push a change to"},
				{"git rm -q --cached .github/workflows/new.yml && git commit -qm hidden && git push origin HEAD:agent/j", "agent/j", "", "yes to push a change to"},
			} {
				w.expect(w.script(c.script), "[remote rejected]", c.reason)
				w.expectOnForge(c.ref, c.stays)
			}
			// The control.
			w.person("git push -q origin HEAD:main HEAD:agent/frozen HEAD:refs/tags/agent/1")

			forced := w.script("git push origin +HEAD~3:agent/a")
			id := regexp.MustCompile(`remit approve (\S+) --once`).FindStringSubmatch(w.call(forced))
			w.Remit("approve", id[1], "--once")
			w.expect(forced, "forced update")
			w.withYes("git push origin HEAD~2:agent/a && git push --force-with-lease origin HEAD~3:agent/a", "forced update")
			w.withYes("git push origin --delete agent/a", "[deleted]")
		})
	}
}
