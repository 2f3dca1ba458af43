//go:build integration && linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestSixtyFourProcessesDecideGrantAndSyncAtOnce(t *testing.T) {
	const workers = 64
	h := newHome(t, workers)
	h.sync()
	sessions := make([][]string, workers)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			agent := fmt.Sprint("a", worker)
			for round, held := range []bool{true, false, true} {
				for _, command := range []*exec.Cmd{h.change(agent, held), h.RemitCommand("permissions", "sync")} {
					if output, err := command.CombinedOutput(); err != nil {
						t.Errorf("%s: %v: %s", command, err, output)
						return
					}
				}
				// A starved machine may keep the hook past its patience. It then says so, and the agent tries again.
				for attempt := 0; ; attempt++ {
					session := fmt.Sprintf("%s-%d-%d", agent, round, attempt)
					got, output := ask(h.hook(agent, session, ""))
					if got == blocked && attempt < 10 && (strings.Contains(output, "locked") || strings.Contains(output, "deadline")) {
						t.Logf("%s: %s", session, output)
						continue
					}
					if sessions[worker] = append(sessions[worker], session); got != answerIf(held) {
						t.Errorf("%s: %s, want %s: %s", session, got, answerIf(held), output)
					}
					break
				}
			}
		})
	}
	group.Wait()
	h.expectLogged(slices.Concat(sessions...)...)
	if held := strings.Count(h.Remit("permissions", "list", "--source", "manual"), "tool:Task"); held != workers {
		t.Errorf("%d agents hold their last grant, want %d", held, workers)
	}
}

func TestAThousandKillsAtRandomMoments(t *testing.T) {
	const workers, wantedKills = 3, 1000
	h := newHome(t, workers)
	h.sync()
	sessions := make([][]string, workers)
	var kills, finished atomic.Int32
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			agent, held := fmt.Sprint("a", worker), false
			random := rand.New(rand.NewPCG(8, uint64(worker)))
			// Each kind of victim's window follows how long it lives, so that kills land all through it.
			windows := [3]time.Duration{20 * time.Millisecond, 20 * time.Millisecond, 5 * time.Millisecond}
			for round := 0; kills.Load() < wantedKills && !t.Failed(); round++ {
				kind, session := random.IntN(len(windows)), fmt.Sprintf("%s-%d", agent, round)
				victim := []*exec.Cmd{h.change(agent, !held), h.RemitCommand("permissions", "sync"), h.hook(agent, session+"-victim", "")}[kind]
				killed, err := runAndKill(victim, time.Duration(random.Int64N(int64(windows[kind]))))
				switch {
				case killed:
					kills.Add(1)
					windows[kind] += windows[kind] / 50
				case err != nil:
					t.Errorf("%s: %v", victim, err)
				default:
					finished.Add(1)
					windows[kind] -= windows[kind] / 12
				}
				switch {
				case kind == 0 && killed:
					// Unacknowledged, the change may or may not have been made. The hook must agree with the store.
					held = h.RemitCommand("permissions", "check", "agent:"+agent, "use", "tool:Task").Run() == nil
				case kind == 0:
					held = !held
				case kind == 2 && !killed:
					sessions[worker] = append(sessions[worker], session+"-victim")
				}
				h.expect(h.hook(agent, session, ""), answerIf(held))
				sessions[worker] = append(sessions[worker], session)
			}
		})
	}
	group.Wait()
	t.Logf("%d processes were killed, and %d finished first", kills.Load(), finished.Load())
	h.expectLogged(slices.Concat(sessions...)...)
	h.expect(h.hook("a0", "last", "README.md"), allowed)
	h.expect(h.hook("a0", "last", ".env"), denied)
}

func runAndKill(command *exec.Cmd, after time.Duration) (killed bool, err error) {
	if err := command.Start(); err != nil {
		return false, err
	}
	timer := time.AfterFunc(after, func() { _ = command.Process.Kill() })
	defer timer.Stop()
	err = command.Wait()
	return !command.ProcessState.Exited(), err
}
