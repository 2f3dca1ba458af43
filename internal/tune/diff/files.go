package diff

import (
	"errors"
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/sync"
)

// Files compares two versions of a policy file, each taken alone and as if it lay at
// the absolute path. If either is a fleet's policy, so is the other.
func Files(g *governor.Governor, path string, old, current *config.File) ([]Change, error) {
	parse := config.Parse
	if old.IsFleet || current.IsFleet {
		parse = config.ParseFleet
	}
	old, oldErr := parse(path, old.Content)
	current, currentErr := parse(path, current.Content)
	if err := errors.Join(oldErr, currentErr); err != nil {
		return nil, err
	}
	if current.IsFleet {
		old.Agents, current.Agents = withFallbacks(old.Agents, current.Agents), withFallbacks(current.Agents, old.Agents)
	}
	found, err := sync.FoundFor(g, current, old)
	if err != nil {
		return nil, err
	}
	return Outlooks(sync.OutlookOf(g, found, old, current), sync.OutlookOf(g, found, current, old))
}

// withFallbacks adds, for each id that only the other version of a fleet's policy lists, the entry
// that its agents get in this one. Without that, dropping a strict entry would seem to narrow.
func withFallbacks(entries, others []config.Agent) []config.Agent {
	all := slices.Clone(entries)
	for _, other := range others {
		if entry, found := entryFor(other.ID, entries); found && entry.ID != other.ID {
			entry.ID = other.ID
			all = append(all, entry)
		}
	}
	return all
}

// entryFor returns the entry of an id, or else the one with the longest pattern that covers it.
func entryFor(id string, entries []config.Agent) (best config.Agent, found bool) {
	for _, entry := range entries {
		if entry.ID == id {
			return entry, true
		}
		if prefix, isPattern := strings.CutSuffix(entry.ID, "*"); isPattern && strings.HasPrefix(id, prefix) && len(entry.ID) > len(best.ID) {
			best, found = entry, true
		}
	}
	return best, found
}
