package policy

import (
	"slices"
	"strings"

	"example.com/remit/rawx"
)

// The broker lets any change be undone. These rules hold for the calls that it does not watch.

// Discard is some files whose content a command throws away.
type Discard struct {
	// Name is a file, or with Tree the folder above them.
	Name string
	Tree *Tree
	// IsNamed is set for a file that the command names by itself. One that git has never been told of is then no loss,
	// since agents remove their own scratch files all the time.
	IsNamed bool
}

// discarding are the plain ways to discard work. A layer that holds one back holds back whatever has its effect.
var discarding = []Command{
	{Program: "git", Subcommand: []string{"reset"}, Options: []string{"--hard"}},
	{Program: "rm", Options: []string{"-r", "-R", "--recursive"}},
}

// ruleOnLosses returns the layer's first rule on one of those, or "".
func (l *layer) ruleOnLosses() string {
	for _, rule := range slices.Concat(l.Confirm.Commands, l.Never.Commands) {
		if slices.ContainsFunc(discarding, func(c Command) bool { return c.Matches(rule) }) {
			return rule
		}
	}
	return ""
}

func (q *inquiry) examineLoss(need CommandNeed) {
	if need.Loses == "" || !q.circumstances.Unbrokered {
		return
	}
	if rule := q.ruleOnLosses(); rule != "" {
		q.object(Objection{
			Ground: ConfirmRule, Denied: "command:" + need.Command.String(),
			Reason: "the policy holds back `" + rule + "`, and whatever has such an effect where it could not be undone",
		}, "requires a person's yes to run `"+need.Command.String()+"`, which would discard "+need.Loses)
	}
}

// examineGitFile objects to a write below a project's .git. Git's own writes there are not among its needs.
func (q *inquiry) examineGitFile(file rawx.Resource) {
	if !q.circumstances.Unbrokered {
		return
	}
	for _, project := range q.Projects {
		gitDir := project + "/.git/"
		if len(file.Name) > len(gitDir) && (strings.HasPrefix(file.Name, gitDir) || file.FoldCase && strings.EqualFold(file.Name[:len(gitDir)], gitDir)) {
			q.object(Objection{Ground: ConfirmRule, Denied: file.String(), Reason: "where a change cannot be undone, only git may write under .git"},
				"requires a person's yes to write "+file.String())
			return
		}
	}
}
