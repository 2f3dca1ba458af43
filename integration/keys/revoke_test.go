//go:build integration && linux

package keys

import (
	"strings"
	"testing"
	"time"
)

func TestARevokeCutsGitsSSH(t *testing.T) {
	t.Parallel()
	w := newForgeWorld(t, forgePolicy, giteaSSH)
	// This ssh stands for a slow transfer, which goes on until the test lets it end.
	w.Write(w.Home+"/slow-ssh", `echo up > ~/started; until test -e ~/finish; do sleep 0.05; done; echo up > ~/finished`)
	w.person(`git config --global core.sshCommand 'sh ~/slow-ssh'`)
	fetch := func(meanwhile func()) string {
		w.person("rm -f ~/started ~/finish ~/finished")
		w.Remit("grants", "add", "agent:dev", "--id", "slow", "--host", "slow.test", "--allow", "read")
		_, command := w.ask("git fetch ssh://git@slow.test/acme/app.git")
		printed := make(chan []byte, 1)
		go func() {
			output, _ := command.CombinedOutput()
			printed <- output
		}()
		w.person("timeout 30 sh -c 'until test -e ~/started; do sleep 0.05; done'")
		meanwhile()
		defer w.person("touch ~/finish")
		select {
		case output := <-printed:
			return string(output)
		case <-time.After(30 * time.Second):
			return "it still runs"
		}
	}
	output := fetch(func() { w.Remit("grants", "remove", "agent:dev", "slow") })
	if !strings.Contains(output, "was cut, since access to it was revoked") {
		t.Errorf("after a revoke: %s", output)
	}
	output = fetch(func() {
		w.Remit("grants", "add", "agent:dev", "--id", "unrelated", "--host", "unrelated.test", "--allow", "read")
		w.person("sleep 0.3; touch ~/finish")
	})
	if w.Read(w.Home+"/finished") == "" {
		t.Errorf("after another change of policy: %s", output)
	}
}
