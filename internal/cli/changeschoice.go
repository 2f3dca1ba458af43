package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/state/undo"
)

// lastSession stands for the project's last session that changed something.
const lastSession = "last"

// callChoice names a call or a session. With neither, it is the project's last call that changed something.
type callChoice struct {
	id, session string
	// paths, if any, are what that last call must have changed.
	paths []string
}

func (c *callChoice) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.session, "session", "", "all the calls of session `S`, which may be \"last\"")
}

// chooseCalls returns all the recorded calls, and the chosen ones.
func (a *app) chooseCalls(c callChoice) (all, chosen undo.History, err error) {
	if c.id != "" && c.session != "" {
		return nil, nil, usagef("name a call or a session, not both")
	}
	if all, err = undo.Load(a.governor.Home()); err != nil {
		return nil, nil, err
	}
	if c.id == "" && (c.session == "" || c.session == lastSession) {
		last, found, err := lastChange(all, c.paths)
		if err != nil || !found {
			return all, nil, err
		}
		// Runs of `remit run` that name no session share none.
		if c.session == "" || last.Session == "" {
			c.id, c.session = last.ID, ""
		} else {
			c.session = last.Session
		}
	}
	chosen = all.Where(func(r undo.Recorded) bool {
		return c.id != "" && strings.EqualFold(r.ID, c.id) || c.session != "" && r.Session == c.session
	})
	switch {
	case len(chosen) > 0:
	case c.id != "":
		_, err = a.governor.Log().Find(c.id)
	default:
		err = fmt.Errorf("no changes of a session %q are recorded: `remit audit list --json` shows each call's session", c.session)
	}
	return all, chosen, err
}

// lastChange returns the last call of an agent that changed something in the project at hand, within the paths if there are any.
func lastChange(all undo.History, paths []string) (last undo.Recorded, found bool, err error) {
	dir, err := workingDirectory()
	if err != nil {
		return last, false, err
	}
	isHere := func(project string) bool { return project != "" && fspath.Within(project, dir) }
	nearest := ""
	for _, call := range all {
		if isHere(call.Project) && len(call.Project) > len(nearest) {
			nearest = call.Project
		}
	}
	calls := all.Where(func(r undo.Recorded) bool {
		return r.Undoes == "" && (nearest != "" && r.Project == nearest || nearest == "" && slices.ContainsFunc(r.Projects, isHere))
	})
	for _, call := range slices.Backward(calls) {
		// An undo that is run again must finish its work, and not go on to the call before.
		if len(paths) == 0 && all.UndoneBy(call) != "" {
			return call, true, nil
		}
		files, err := undo.History{call}.Changes()
		if err != nil || slices.ContainsFunc(files, func(f undo.File) bool { return f.Lost() != undo.Excluded && undo.IsAmong(f.Name, paths) }) {
			return call, err == nil, err
		}
	}
	return last, false, nil
}
