package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
)

var callID = text.LazyRegexp(`^\d+-[[:alnum:]]{4}$`)

func (a *app) undoCommand() *cobra.Command {
	var choice callChoice
	var force, dryRun bool
	cmd := &cobra.Command{
		Use:   "undo [ID | --session S] [PATH...] [--dry-run] [--force]",
		Short: "Put back what a call or a session changed in the project",
		Long: "Put back what a call or a session changed in the project: by default, the last call that changed something.\n" +
			"A file that someone else has changed since is left alone and named, and the exit code is then 1.\n" +
			"An undo has an ID of its own, by which it can be undone.",
		Example:               "  remit undo\n  remit undo 41-k7mq src/main.go\n  remit undo --session last --dry-run",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 && callID().MatchString(args[0]) {
				choice.id, args = args[0], args[1:]
			}
			if choice.paths, err = linkFree(args); err != nil {
				return err
			}
			return a.undo(choice, force, dryRun)
		},
	}
	choice.addFlag(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be put back, and change nothing")
	cmd.Flags().BoolVar(&force, "force", false, "also put back what someone else has changed since")
	return cmd
}

// linkFree spells paths as the journals do. A last name that is a link stays, since the link itself may have changed.
func linkFree(paths []string) (names []string, err error) {
	dir, err := workingDirectory()
	if err != nil {
		return nil, err
	}
	var resolver fspath.Resolver
	for _, name := range paths {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		parent, err := resolver.Resolve("/", filepath.Dir(filepath.Clean(name)))
		if err != nil {
			return nil, err
		}
		names = append(names, filepath.Join(parent.Name, filepath.Base(name)))
	}
	return names, nil
}

// undoReport is what `remit undo` did, or would do.
type undoReport struct {
	// ID is that of the undo, if it changed something.
	ID       string     `json:"id,omitempty"`
	Undoes   string     `json:"undoes,omitempty"`
	Restored []string   `json:"restored"`
	Removed  []string   `json:"removed"`
	Left     []leftFile `json:"left"`
}

type leftFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (a *app) undo(choice callChoice, force, dryRun bool) error {
	home := a.governor.Home()
	if lock, err := undo.Lock(home); err == nil {
		defer lock.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	history, calls, err := a.chooseCalls(choice)
	if err != nil {
		return err
	}
	if err := a.checkChanged(calls, choice.paths); err != nil {
		return err
	}
	plan, err := history.Plan(calls, undo.Options{Paths: choice.paths, Force: force})
	if err != nil {
		return err
	}
	report := undoReport{Undoes: calls[0].ID, Restored: []string{}, Removed: []string{}, Left: []leftFile{}}
	what := report.Undoes
	if choice.session != "" && calls[0].Session != "" {
		report.Undoes, what = calls[0].Session, "session "+calls[0].Session
	} else if summary := a.reportCalls(nil, calls)[0].Summary; summary != "" {
		what += " (" + summary + ")"
	}
	if !dryRun && slices.ContainsFunc(plan.Actions, func(action undo.Action) bool { return action.Obstacle == "" }) {
		entry := &audit.Entry{Point: audit.CLI, Agent: a.caller, Change: "undo " + report.Undoes}
		if err := a.governor.Log().Append(entry); err != nil {
			return fmt.Errorf("the undo cannot be logged: %w", err)
		}
		report.ID = entry.ID
		err = plan.Apply(home, undo.Call{ID: entry.ID, Project: calls[0].Project, Undoes: report.Undoes})
	}
	isComplete := a.sayActions(plan.Actions, &report)
	switch done := len(report.Restored) + len(report.Removed); {
	case done > 0 && dryRun:
		a.say("That would undo %s. Nothing has been changed.", what)
	case done > 0 && isComplete && len(choice.paths) == 0:
		a.say("Undid %s. To reverse that: remit undo %s", what, report.ID)
	case done > 0:
		a.say("Undid part of %s. To reverse that: remit undo %s", what, report.ID)
	case isComplete:
		a.say("Nothing is left to undo of %s. `remit changes` lists the calls before it.", what)
	default:
		a.say("Undid nothing of %s.", what)
	}
	return cmp.Or(err, conclude(a, report, isComplete))
}

// checkChanged fails unless there is something to undo at each path, so that a slip in one is not taken for success.
func (a *app) checkChanged(calls undo.History, paths []string) error {
	switch {
	case len(calls) == 0 && len(paths) > 0:
		return fmt.Errorf("no change to %s is recorded: see `remit changes`", shortener()(paths[0]))
	case len(calls) == 0:
		return errors.New("no change is recorded, so there is nothing to undo. Remit keeps a project's changes for 14 days")
	case len(paths) == 0:
		return nil
	}
	files, err := calls.Changes()
	for _, name := range paths {
		if err == nil && !slices.ContainsFunc(files, func(f undo.File) bool { return undo.IsAmong(f.Name, []string{name}) }) {
			return fmt.Errorf("no change to %s is recorded there: see `remit changes`", shortener()(name))
		}
	}
	return err
}

// sayActions lists the actions, and adds them to the report. A cache or a folder that stays does not make the undo incomplete.
func (a *app) sayActions(actions []undo.Action, report *undoReport) (isComplete bool) {
	var done, left []reportedFile
	var repositories []reportedRepository
	isComplete, mayForce := true, false
	for _, action := range actions {
		f := reportedFile{Path: action.Name, Status: "restored", IsFolder: action.Wanted.IsFolder()}
		switch {
		case action.Obstacle != "":
			report.Left = append(report.Left, leftFile{action.Name, action.Obstacle})
			isComplete = isComplete && (action.Obstacle == string(undo.Excluded) || action.Obstacle == undo.NotEmpty)
			mayForce = mayForce || slices.Contains([]string{undo.ChangedSince, undo.EndUnseen, undo.RepositoryChanged}, action.Obstacle)
			f.Status, f.Note, f.IsFolder = "left alone", action.Obstacle, false
		case action.Wanted.Exists():
			report.Restored = append(report.Restored, action.Name)
		default:
			report.Removed = append(report.Removed, action.Name)
			f.Status, f.IsFolder = "removed", action.Now.IsFolder()
		}
		gitDir, _, isMetadata := git.SplitMetadata(action.Name)
		switch {
		case action.Obstacle != "" && action.Obstacle != undo.RepositoryChanged && (!isMetadata || action.Obstacle != undo.NotEmpty):
			left = append(left, f)
		case !isMetadata:
			done = append(done, f)
		case !action.Now.IsFolder() && !action.Wanted.IsFolder():
			if !slices.ContainsFunc(repositories, func(r reportedRepository) bool { return r.Path == gitDir }) {
				repositories = append(repositories, reportedRepository{Path: gitDir, Files: map[string]int{}})
			}
			repositories[slices.IndexFunc(repositories, func(r reportedRepository) bool { return r.Path == gitDir })].Files[f.Status]++
		}
	}
	a.sayFiles(done, repositories)
	a.sayFiles(left, nil)
	if mayForce && !a.asJSON {
		a.hint("To put back what was left alone too, add --force.")
	}
	return isComplete
}
