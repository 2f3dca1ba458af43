package sync

import (
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
)

// FleetEntries prepares a fleet's policy for this machine's store.
func FleetEntries(file *config.File, userHome string) (map[string]store.FleetEntry, error) {
	entries := map[string]store.FleetEntry{}
	for _, agent := range file.Agents {
		rules, err := governor.Settle(agent.Rules, userHome)
		if err != nil {
			return nil, err
		}
		entries[agent.ID] = store.FleetEntry{Permissions: agent.Permissions, Rules: rules}
	}
	return entries, nil
}
