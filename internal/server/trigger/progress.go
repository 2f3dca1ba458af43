package trigger

import (
	"os"
	"path/filepath"
)

// way is one of the ways in which a firing is delivered.
type way string

const (
	byPublishing way = "publish"
	byCommand    way = "exec"
	byWebhook    way = "webhook"
)

// receipt is the file that holds the id of the last firing which a trigger delivered in one way.
// A daemon that was killed midway thus makes only the deliveries that are left.
type receipt string

func stateFile(home, trigger, kind string) string {
	return filepath.Join(home, "daemon", "triggers", trigger+"."+kind)
}

// isFor is false of a firing with no id, whose event never comes twice.
func (r receipt) isFor(firing Firing) bool {
	id, _ := os.ReadFile(string(r))
	return firing.ID != "" && string(id) == firing.ID
}

// write needs no sync: a receipt that is lost causes a repeat, and no loss.
func (r receipt) write(id string) { _ = os.WriteFile(string(r), []byte(id), 0o600) }

// Forget removes what the daemon kept for a trigger that is gone.
func Forget(home, id string) {
	for _, kind := range []way{"cursor", byPublishing, byCommand, byWebhook} {
		_ = os.Remove(stateFile(home, id, string(kind)))
	}
}
