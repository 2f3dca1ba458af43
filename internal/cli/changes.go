package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
)

func (a *app) changesCommand() *cobra.Command {
	var choice callChoice
	var withDiff bool
	cmd := &cobra.Command{
		Use:   "changes [ID | --session S] [--diff]",
		Short: "Show what a call or a session changed in the project",
		Long: "Show what a call or a session changed in the project: by default, the project's last session.\n" +
			"ID is the id of the call's line in the log. Secrets are masked.",
		Example:               "  remit changes\n  remit changes 41-k7mq --diff",
		DisableFlagsInUseLine: true,
		Args:                  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if choice.id = cmp.Or(args...); choice.id == "" {
				choice.session = cmp.Or(choice.session, lastSession)
			}
			return a.showChanges(choice, withDiff)
		},
	}
	choice.addFlag(cmd)
	cmd.Flags().BoolVar(&withDiff, "diff", false, "also show the changed lines")
	return cmd
}

// changesReport is what `remit changes` found.
type changesReport struct {
	Calls        []reportedCall       `json:"calls"`
	Files        []reportedFile       `json:"files"`
	Repositories []reportedRepository `json:"repositories"`
}

type reportedCall struct {
	undo.Recorded
	Summary  string `json:"summary,omitempty"`
	UndoneBy string `json:"undoneBy,omitempty"`
}

type reportedFile struct {
	Path   string `json:"path"`
	Status string `json:"status"`
	// From is the earlier path of a renamed file.
	From     string `json:"from,omitempty"`
	IsFolder bool   `json:"folder,omitempty"`
	Note     string `json:"note,omitempty"`
	Diff     string `json:"diff,omitempty"`
}

type reportedRepository struct {
	Path  string      `json:"path"`
	Moves []undo.Move `json:"refs,omitempty"`
	// Files counts git's own files by their status.
	Files map[string]int `json:"files"`
}

func (a *app) showChanges(choice callChoice, withDiff bool) error {
	history, calls, err := a.chooseCalls(choice)
	if err != nil {
		return err
	}
	files, err := calls.Changes()
	if err != nil {
		return err
	}
	report := changesReport{Calls: a.reportCalls(history, calls), Files: []reportedFile{}, Repositories: []reportedRepository{}}
	contents := history.Contents()
	files, report.Repositories = sumUpGit(files, contents)
	var diffOf func(undo.File) string
	if withDiff && len(files) > 0 {
		diffOf = a.differ(calls, contents).diff
	}
	report.Files = reportFiles(files, diffOf)

	for _, call := range report.Calls {
		line := fmt.Sprintf("%s  %s  %s  %s", call.ID, call.Time.Local().Format(time.DateTime), cmp.Or(call.Agent, "-"), call.Summary)
		if call.UndoneBy != "" {
			line += "  (undone by " + call.UndoneBy + ")"
		}
		a.say("%s", line)
	}
	if len(report.Calls) > 0 {
		a.say("")
	}
	if len(report.Files)+len(report.Repositories) == 0 {
		a.say("No changes are recorded.")
	}
	a.sayFiles(report.Files, report.Repositories)
	for _, file := range report.Files {
		if file.Diff != "" && !a.asJSON {
			fmt.Fprint(a.stdout, "\n", text.PrintableLines(file.Diff))
		}
	}
	return emit(a, report)
}

func (a *app) reportCalls(history, calls undo.History) []reportedCall {
	reported := []reportedCall{}
	for _, call := range calls {
		if slices.ContainsFunc(reported, func(r reportedCall) bool { return r.ID == call.ID }) {
			continue
		}
		r := reportedCall{Recorded: call, UndoneBy: history.UndoneBy(call)}
		if record, err := a.governor.Log().Find(call.ID); err == nil {
			r.Summary = record.Summary()
		}
		reported = append(reported, r)
	}
	return reported
}

// The statuses of a file.
const (
	statusNew      = "new"
	statusDeleted  = "deleted"
	statusModified = "modified"
	statusRenamed  = "renamed"
)

func statusOf(f undo.File) string {
	switch {
	case !f.Before.Exists():
		return statusNew
	case !f.After.Exists() && !f.IsHidden:
		return statusDeleted
	}
	return statusModified
}

// sumUpGit takes git's own files out of a list, and sums them up for each repository.
func sumUpGit(files []undo.File, contents *undo.Contents) (others []undo.File, repositories []reportedRepository) {
	inside := map[string][]undo.File{}
	for _, f := range files {
		if gitDir, _, isMetadata := git.SplitMetadata(f.Name); isMetadata {
			inside[gitDir] = append(inside[gitDir], f)
		} else {
			others = append(others, f)
		}
	}
	repositories = []reportedRepository{}
	for _, gitDir := range slices.Sorted(maps.Keys(inside)) {
		r := reportedRepository{Path: gitDir, Moves: contents.Moves(gitDir, inside[gitDir]), Files: map[string]int{}}
		for _, f := range inside[gitDir] {
			if !f.Before.IsFolder() && !f.After.IsFolder() {
				r.Files[statusOf(f)]++
			}
			if f.Lost() != "" {
				others = append(others, f)
			}
		}
		if len(r.Files) > 0 {
			repositories = append(repositories, r)
		}
	}
	return others, repositories
}

// reportFiles pairs the two ends of each move. DiffOf may be nil.
func reportFiles(files []undo.File, diffOf func(undo.File) string) []reportedFile {
	reported, movedFrom, isMoved := []reportedFile{}, undo.Renames(files), map[string]bool{}
	for _, from := range movedFrom {
		isMoved[from] = true
	}
	for _, f := range files {
		if isMoved[f.Name] && f.Lost() == "" {
			continue
		}
		r := reportedFile{Path: f.Name, Status: statusOf(f), From: movedFrom[f.Name], IsFolder: f.After.IsFolder() || !f.After.Exists() && f.Before.IsFolder()}
		switch before, after := f.Before, f.After; {
		case r.From != "":
			r.Status = statusRenamed
		case f.Lost() != "":
			r.Note = "not kept: " + string(f.Lost())
		case f.IsHidden:
			r.Note = "its folder is closed"
		case r.Status == statusModified && before.Mode != after.Mode:
			r.Note = fmt.Sprintf("mode %o -> %o", before.Mode, after.Mode)
		}
		if diffOf != nil && r.From == "" {
			r.Diff = diffOf(f)
		}
		reported = append(reported, r)
	}
	return reported
}

// mostListedBelow is how many files of a folder that came or went whole are listed one by one.
const mostListedBelow = 20

// sayFiles prints a list like that of `git status`.
func (a *app) sayFiles(files []reportedFile, repositories []reportedRepository) {
	short, below := shortener(), map[string]int{}
	for _, f := range files {
		if f.IsFolder && f.Status != statusModified {
			below[f.Path] = 0
		}
	}
	// outermost returns the highest folder above a file that came or went whole, or "".
	outermost := func(name string) (found string) {
		for name = path.Dir(name); name != "/"; name = path.Dir(name) {
			if _, isWhole := below[name]; isWhole {
				found = name
			}
		}
		return found
	}
	for _, f := range files {
		if folder := outermost(f.Path); folder != "" && !f.IsFolder {
			below[folder]++
		}
	}
	for _, f := range files {
		name, note := short(f.Path), f.Note
		if f.IsFolder {
			name += "/"
		}
		switch {
		case below[outermost(f.Path)] > mostListedBelow && note == "":
			continue
		case below[f.Path] > mostListedBelow:
			note = count(below[f.Path], "file")
		case f.From != "":
			name = short(f.From) + " -> " + name
		}
		if note != "" {
			name += "  (" + note + ")"
		}
		a.say("  %-11s %s", f.Status+":", name)
	}
	for _, r := range repositories {
		var counts []string
		for _, status := range slices.Sorted(maps.Keys(r.Files)) {
			counts = append(counts, fmt.Sprintf("%d %s", r.Files[status], status))
		}
		a.say("  %-11s %s/  (files: %s)", "git:", short(r.Path), strings.Join(counts, ", "))
		for _, move := range r.Moves {
			a.say("  %-11s %s  %s -> %s", "", shortRef(move.Ref), shortRef(move.From), shortRef(move.To))
		}
	}
}

// shortRef abbreviates a ref's name or its value.
func shortRef(ref string) string {
	const hashDigits, shownDigits = 40, 7
	if len(ref) >= hashDigits && strings.Trim(ref, "0123456789abcdef") == "" {
		return ref[:shownDigits]
	}
	return cmp.Or(strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/"), "(none)")
}

// shortener returns a function that spells a path from the working directory, if it lies below.
func shortener() func(name string) string {
	dir, _ := workingDirectory() // Without one, paths stay absolute.
	return func(name string) string {
		if relative, err := filepath.Rel(dir, name); err == nil && fspath.Within(dir, name) {
			return relative
		}
		return name
	}
}

func workingDirectory() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("finding the working directory: %w", err)
	}
	return filepath.EvalSymlinks(dir)
}
