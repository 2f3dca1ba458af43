package launcher

import (
	"errors"

	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/undo"
)

// KeyOf returns the key under which the launcher leaves a command's journal for the hook to settle.
func KeyOf(command string) string { return "command " + command }

// Keep keeps, for `remit undo`, the files that a call outside Remit's sandbox may change.
// The call must have been logged. The hook settles its journal afterwards, by the key.
func Keep(home, session, key string, call record.Record) error {
	if call.Projects == nil || call.Place == policy.Confined {
		return nil
	}
	journal := undo.NewSession(home, call.Projects).Begin(undo.Call{ID: call.LoggedAs, Agent: call.Agent, Session: session, Project: call.Project})
	needs := append(call.Analysis.Decode(), policy.CommandNeed{Unsaved: call.Unsaved})
	return errors.Join(journal.KeepNamed(needs), journal.Suspend(key))
}
