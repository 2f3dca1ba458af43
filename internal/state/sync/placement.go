package sync

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// placement is a policy file with the subjects that its agents are stored under.
type placement struct {
	*config.File
	ids     map[string]string
	isUsers bool
	// isChange is set if syncing it changes a policy that is in force.
	isChange bool
}

func (p placement) subjectOf(id string) rebac.Entity {
	if p.isUsers {
		return store.EveryProject()
	}
	top, _, _ := strings.Cut(id, "/")
	return store.Agent(cmp.Or(p.ids[top], top) + id[len(top):])
}

func isUsersFile(path string) bool {
	users, err := project.UserFile()
	return err == nil && users == path
}

// place gives each project's agents ids of their own, so that a second clone shares nothing with the first.
func place(tx *store.Tx, files []*config.File) ([]placement, error) {
	copies, filesErr := tx.Files()
	sets, setsErr := tx.RuleSets(rebac.Entity{})
	taken, err := tx.Agents()
	if err := errors.Join(filesErr, setsErr, err); err != nil {
		return nil, err
	}
	owners := map[string]string{}
	for _, set := range sets {
		if _, isOwned := owners[set.Subject.ID]; set.Subject.Type == rebac.Agent && set.Source != store.Manual && !isOwned {
			owners[set.Subject.ID] = cmp.Or(set.File, "/"+project.PolicyFile)
		}
	}
	placements := make([]placement, len(files))
	for i, file := range files {
		var synced store.File
		if at := slices.IndexFunc(copies, func(f store.File) bool { return f.Path == file.Path }); at >= 0 {
			synced = copies[at]
		}
		p := &placements[i]
		p.File, p.isChange = file, synced.Path != "" && !bytes.Equal(synced.Content, file.Content)
		if p.isUsers = isUsersFile(file.Path) || store.Find(sets, store.EveryProject(), store.Config).File == file.Path; p.isUsers {
			if err := checkUsersFile(file); err != nil {
				return nil, err
			}
			continue
		}
		hasOneAgent := file.OnlyAgent() != ""
		for _, written := range file.TopAgents() {
			id, present := cmp.Or(synced.IDs[written], written), ""
			if hasOneAgent {
				present = agentWithoutFile(sets, file.Path)
			}
			if present != "" {
				// The project is governed already. It keeps its agent, and with that its sessions and manual grants.
				id, p.isChange = present, true
			} else if id != config.SuperadminID && areSeparateProjects(owners[id], file.Path) && !isMoving(files, owners[id], id, copies) {
				id = project.FreeName(written, slices.Concat(taken, config.AgentIDs(files...)))
			}
			if owners[id], taken = file.Path, append(taken, id); id != written {
				if p.ids == nil {
					p.ids = map[string]string{}
				}
				p.ids[written] = id
			}
		}
	}
	return placements, nil
}

// isMoving reports whether the file that owns an agent is synced too, and no longer describes it.
func isMoving(files []*config.File, owner, id string, copies []store.File) bool {
	i := slices.IndexFunc(files, func(file *config.File) bool { return file.Path == owner })
	at := slices.IndexFunc(copies, func(synced store.File) bool { return synced.Path == owner })
	return i >= 0 && at >= 0 && !slices.ContainsFunc(files[i].TopAgents(), func(written string) bool { return cmp.Or(copies[at].IDs[written], written) == id })
}

// agentWithoutFile returns the agent that the user's file alone governs in the project of a policy file, or "".
func agentWithoutFile(sets []store.RuleSet, path string) string {
	for _, set := range sets {
		if set.Source == store.Found && set.File == path && store.Find(sets, set.Subject, store.Config).File == "" {
			return set.Subject.ID
		}
	}
	return ""
}

func areSeparateProjects(file, other string) bool {
	return filepath.Base(file) == project.PolicyFile && filepath.Base(other) == project.PolicyFile &&
		!slices.Contains(governor.ProjectsOf(filepath.Dir(file)), filepath.Dir(other))
}

func checkUsersFile(file *config.File) error {
	if file.OnlyAgent() == "" || len(file.Agents) > 1 {
		return fmt.Errorf("%s holds in every project, so it lists one agent, which is not %s, and no subagent", file.Path, config.SuperadminID)
	}
	for _, permission := range file.Agents[0].Permissions {
		if program := permission.Object; program.Type == rebac.Executable && filepath.IsAbs(program.ID) && fspath.Within(filepath.Dir(file.Path), program.ID) {
			return fmt.Errorf("%s: a program's path here cannot start at the project: list it in that project's %s", file.Path, project.PolicyFile)
		}
	}
	return nil
}
