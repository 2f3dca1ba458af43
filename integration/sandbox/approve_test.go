//go:build integration && linux

package sandbox

import (
	"regexp"
	"strings"
	"testing"
)

func TestOneTimeApprovalReachesTheSandbox(t *testing.T) {
	w := newWorld(t)
	w.Write("../outside/open", "shown\n")
	ask := func(want string) hookAnswer {
		t.Helper()
		answer := askHook(t, w, "cat ../outside/open")
		if answer.PermissionDecision != want {
			t.Fatalf("got %+v, want %s", answer, want)
		}
		return answer
	}
	w.Remit(strings.Fields(regexp.MustCompile(`approve \S+ --once`).FindString(ask("deny").PermissionDecisionReason))...)
	expect(t, w.Command("bash", "-c", ask("allow").UpdatedInput.Command), 0, "shown")
	ask("deny")
	expect(t, confined(w, "cat ../outside/open", "--session", "client:s"), 1)
}
