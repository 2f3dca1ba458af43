package sync

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
)

// Candidate is a policy file on trial.
type Candidate struct {
	// Outlook has the file together with the manual relations and grants, teams and ceilings that are in force.
	governor.Outlook
	// Path is where the file is taken to lie: in the place of the synced one that describes its agents, if there is one.
	Path string
}

// Try makes a sync of the file and takes it back, so that what is tried is just what would be in force.
func Try(g *governor.Governor, path string) (candidate Candidate, err error) {
	file, err := config.Load(path)
	if err != nil {
		return candidate, err
	}
	errTrial := errors.New("only a trial")
	err = g.Update(func(tx *store.Tx) (string, error) {
		if file, err = inPlaceOfSynced(tx, file); err != nil {
			return "", err
		}
		placed, err := place(tx, []*config.File{file})
		if err != nil {
			return "", err
		}
		agents, err := touchedAgents(tx, placed, math.MaxInt)
		if err != nil {
			return "", err
		}
		if _, err := replaceFiles(tx, placed); err != nil {
			return "", err
		}
		candidate.Path = file.Path
		if candidate.Outlook, err = g.OutlookAt(tx, agents); err != nil {
			return "", err
		}
		return "", errTrial
	})
	if errors.Is(err, errTrial) {
		err = nil
	}
	return candidate, err
}

// inPlaceOfSynced returns the file as it would read at the path of the synced file that owns its agents, if one does.
func inPlaceOfSynced(tx *store.Tx, file *config.File) (*config.File, error) {
	copies, err := tx.Files()
	if err != nil || isUsersFile(file.Path) {
		return file, err
	}
	for _, synced := range copies {
		// In a project's second clone, the ids that the file writes are those of the first.
		if filepath.Dir(synced.Path) == filepath.Dir(file.Path) && slices.ContainsFunc(file.Agents, func(a config.Agent) bool { return synced.IDs[a.ID] != "" }) {
			return config.Parse(synced.Path, file.Content)
		}
	}
	var owners []string
	for _, agent := range file.Agents {
		sets, err := tx.RuleSets(store.Agent(agent.ID))
		if err != nil {
			return nil, err
		}
		if len(sets) > 0 && sets[0].File != "" && !slices.Contains(owners, sets[0].File) {
			owners = append(owners, sets[0].File)
		}
	}
	switch len(owners) {
	case 0:
		return file, nil
	case 1:
		return config.Parse(owners[0], file.Content)
	default:
		return nil, fmt.Errorf("the agents of %s belong to different files: %s", file.Path, strings.Join(owners, ", "))
	}
}
