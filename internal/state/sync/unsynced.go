package sync

import (
	"os"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// UseFile makes a governor decide by a policy file, read afresh each time, in place of the store. Call it before any of its methods.
func UseFile(g *governor.Governor, path string) {
	g.UseRecords(path, func(agent string) (*store.Record, error) {
		file, err := config.Load(path)
		if err != nil {
			return nil, err
		}
		return recordOf(file, agent)
	})
}

// OutlookOf returns what a file would give if it were all that the store held.
// Its Agents are those of the other files too.
func OutlookOf(g *governor.Governor, file *config.File, others ...*config.File) governor.Outlook {
	view := *g
	view.UseRecords(file.Path, func(agent string) (*store.Record, error) { return recordOf(file, agent) })
	return view.Outlook(config.AgentIDs(append(others, file)...))
}

// recordOf returns the record that syncing the file into an empty store would give, less what a preset finds on a machine.
func recordOf(file *config.File, agent string) (*store.Record, error) {
	userHome, _ := os.UserHomeDir() // Without one, Settle refuses a policy that uses ~.
	record := &store.Record{PolicyFiles: []string{file.Path}}
	for _, described := range file.Agents {
		if strings.HasPrefix(described.ID, agent+"/") {
			record.Subagents = append(record.Subagents, described.ID)
		}
		if described.ID != agent {
			continue
		}
		sets, permissions, err := ruleSetsOf(described, store.Agent(agent), file.Path, userHome)
		if err != nil {
			return nil, err
		}
		record.Known, record.Held = true, rebac.NewSet(permissions...)
		record.AddParts(store.Agent(agent), sets, []store.File{{Path: file.Path, UserHome: userHome, Content: file.Content}})
	}
	return record, nil
}
