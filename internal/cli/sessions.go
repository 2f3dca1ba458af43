package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/text"
)

type sessionRow struct {
	running.Session
	Processes []processRow `json:"processes"`
}

type processRow struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

func sessionName(s running.Session) string { return running.ID(s.Name) }

func (a *app) psCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ps",
		Short: "List the sandbox's sessions, with their processes and ports",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			rows := []sessionRow{}
			for _, session := range running.List(a.governor.Home()) {
				row := sessionRow{session, []processRow{}}
				for _, process := range session.Processes() {
					row.Processes = append(row.Processes, processRow{process.PID, secret.Mask(text.ShellLine(process.Arguments))})
				}
				rows = append(rows, row)
				a.describeSession(row)
			}
			if len(rows) == 0 {
				a.say("No session is running.")
			}
			return emit(a, rows)
		},
	}
}

func (a *app) describeSession(row sessionRow) {
	home, _ := os.UserHomeDir()
	words := []string{sessionName(row.Session) + ": agent:" + row.Agent, "since " + row.Started.Local().Format(time.DateTime)}
	if len(row.Projects) > 0 {
		words = append(words, "in "+text.ShortPath(row.Projects[0], nil, home))
	}
	for _, port := range row.Ports {
		words = append(words, fmt.Sprint("port ", port))
	}
	a.say("%s", text.Printable(strings.Join(words, ", ")))
	for _, process := range row.Processes {
		a.say("  %7d  %.200s", process.PID, text.Printable(process.Command))
	}
}

func (a *app) stopCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "stop [SESSION... | --all]",
		Short: "End sessions and all that runs in them; by default, this project's",
		Long:  "End sessions and all that runs in them; by default, this project's.\nThe start of an id is enough. A client's next call starts a new sandbox.",
		RunE: func(_ *cobra.Command, names []string) error {
			if all && len(names) > 0 {
				return usagef("name sessions, or give --all")
			}
			sessions, err := a.chooseSessions(names, all)
			if err != nil {
				return err
			}
			if len(sessions) == 0 {
				a.say("There is no such session to stop. `remit ps` lists them all.")
			}
			return errors.Join(a.stopSessions(sessions), emit(a, append([]running.Session{}, sessions...)))
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "every session, in every project")
	return cmd
}

func (a *app) chooseSessions(names []string, all bool) (chosen []running.Session, err error) {
	sessions := running.List(a.governor.Home())
	if all {
		return sessions, nil
	}
	if len(names) == 0 {
		dir, err := project.WorkingDir()
		return sessionsAround(sessions, dir), err
	}
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(sessions), func(s running.Session) bool { return sessionName(s) != name })
		if len(named) == 0 {
			named = slices.DeleteFunc(slices.Clone(sessions), func(s running.Session) bool { return !strings.HasPrefix(sessionName(s), name) })
		}
		isAnother := func(s running.Session) bool { return sessionName(s) != sessionName(named[0]) }
		if len(named) == 0 || name == "" || slices.ContainsFunc(named, isAnother) {
			return nil, fmt.Errorf("%q names %d running sessions, and nothing was stopped: see `remit ps`", name, len(named))
		}
		chosen = append(chosen, named...)
	}
	return chosen, nil
}

// sessionsAround returns the sessions of the project that a folder lies in.
func sessionsAround(sessions []running.Session, dir string) []running.Session {
	return slices.DeleteFunc(sessions, func(s running.Session) bool {
		return !slices.ContainsFunc(s.Projects, func(project string) bool { return fspath.Within(project, dir) })
	})
}

func (a *app) stopSessions(sessions []running.Session) (err error) {
	for _, session := range sessions {
		name := text.Printable(sessionName(session))
		if stopErr := session.Stop(a.governor.Home()); stopErr != nil {
			err = errors.Join(err, fmt.Errorf("stopping the session %s: %w", name, stopErr))
		} else {
			a.say("Stopped the session %s", name)
		}
	}
	return err
}
