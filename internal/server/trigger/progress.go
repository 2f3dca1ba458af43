package trigger

import (
	"os"

	"example.com/remit/internal/state/store"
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

// noReceipt is for a firing whose event never comes twice. It must not take the place of a denial's.
const noReceipt receipt = os.DevNull

func (r receipt) isFor(firing Firing) bool {
	id, _ := os.ReadFile(string(r))
	return string(id) == firing.ID
}

// write needs no sync: a receipt that is lost causes a repeat, and no loss.
func (r receipt) write(id string) { _ = os.WriteFile(string(r), []byte(id), 0o600) }

// Forget removes what the daemon kept for a trigger that is gone.
func Forget(home, id string) {
	for _, kind := range []way{"cursor", byPublishing, byCommand, byWebhook} {
		_ = os.Remove(store.Trigger{ID: id}.StateFile(home, string(kind)))
	}
}
