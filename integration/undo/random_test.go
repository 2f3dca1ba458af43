//go:build integration && linux

package undo

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// randomScript changes few names, so that its changes meet. Many of them fail.
func randomScript(random *rand.Rand, length int) string {
	names := []string{
		"src", "src/a", "src/b", "src/new", "src/deep", "src/deep/c", "docs", "docs/d", "twin", "link", "run", "empty", "empty/x",
		"locked", "locked/e", "build", "build/out", "notes.log", "x", "x/y", `$'odd \n\xff'`,
	}
	changes := []string{
		"echo $N > $A", "echo $N >> $A", "sed -i s/i/$N/ $A", "truncate -s 3 $A", "touch -d @$N $A", "rm -f $A", "rm -rf $A", "mkdir -p $A",
		"mv -T $A $B", "mv $A $B", "cp -a $A $B", "ln -f $A $B", "ln -sfn $A $B", "chmod 700 $A", "chmod 555 $A", "chmod 644 $A", "chmod -R u+rwx $A",
		"git add -A", "git commit -qam $N", "git stash -u", "git stash pop", "git reset --hard HEAD~", "git switch -c b$N", "git clean -fd $A", "git gc --prune=now",
	}
	pick := func(among []string) string { return among[random.IntN(len(among))] }
	script := "exec >/dev/null 2>&1; "
	for range length {
		script += strings.NewReplacer("$A", pick(names), "$B", pick(names), "$N", fmt.Sprint(random.IntN(100))).Replace(pick(changes)) + "; "
	}
	return script + "true"
}

func TestRandomChangesAreUndone(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			// Remit knows a file's other names only if an agent made them, and spares objects where git may have been used since.
			p, random := newProject(t, "cp --remove-destination docs/d twin"), rand.New(rand.NewPCG(seed, 14))
			p.isLoose = true
			trees := []tree{p.tree()}
			for range 3 {
				script := randomScript(random, 20)
				t.Log(script)
				p.Run(p.call(script))
				trees = append(trees, p.tree())
			}
			if len(trees[0].differences(trees[3])) == 0 {
				t.Fatal("nothing was changed")
			}
			if len(trees[2].differences(trees[3])) > 0 {
				p.undoTo(trees[3], p.undoTo(trees[2]))
			}
			p.undoTo(trees[0], "--session", "last")
			p.checkRepository()
		})
	}
}

// wreck makes each kind of change, to many files.
const wreck = `
echo more >> twin; chmod 700 run; ln -sfn docs link
chmod u+w locked; rm locked/e; chmod u-w locked
for file in many/1*; do echo over > $file; done
sed -i s/^/edited/ many/2*
git add -A; git commit -qm wreck
mv many moved; cp -r moved copied; rm -r src; echo file > src
rm -r moved/3* build .git/objects .git/refs`

func TestKillsLoseNothing(t *testing.T) {
	const projects, killsInEach = 4, 50
	for seed := range uint64(projects) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "mkdir many; for i in {1,2,3}{a,b,c}; do seq -f $i%g 5000 > many/$i; done")
			random, before := rand.New(rand.NewPCG(seed, 200)), p.tree()
			p.agent(wreck)
			changed := slices.DeleteFunc(before.differences(p.tree()), func(name string) bool {
				return strings.HasPrefix(name, ".git/") && before[name] == "" || name == ".git/index" // Their content differs from run to run.
			})
			p.undoTo(before)

			// killMidway reports whether a command was still running when it had reached a random file, and the victim was killed.
			killMidway := func(command *exec.Cmd, victim func() int) bool {
				name := p.Path(changed[random.IntN(len(changed))])
				was, ended := describe(name), make(chan error, 1)
				command.Stdout = new(strings.Builder) // Wait then waits for each process that has it.
				if err := command.Start(); err != nil {
					t.Fatal(err)
				}
				pid, delay := victim(), time.Duration(random.IntN(500))*time.Microsecond
				if pid == 0 {
					t.Fatal("the session has no server")
				}
				go func() { ended <- command.Wait() }()
				for describe(name) == was && len(ended) == 0 {
					time.Sleep(100 * time.Microsecond)
				}
				if time.Sleep(delay); len(ended) == 0 {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
				return <-ended != nil
			}
			for kills, round := 0, 0; kills < killsInEach; round++ {
				if round == 4*killsInEach {
					t.Fatalf("only %d kills came in time", kills)
				}
				// Every other kill is of the undo. The call before it starts the server that the next round kills.
				command, victim := p.call(wreck), p.findServer
				if round%2 == 1 {
					p.Run(command)
					command, victim = p.RemitCommand("undo"), func() int { return command.Process.Pid }
				}
				if killMidway(command, victim) {
					kills++
				}
				p.undoTo(before)
			}
			p.checkRepository()
		})
	}
}
