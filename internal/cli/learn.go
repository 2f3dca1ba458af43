package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/tune/learn"
	"example.com/remit/internal/tune/replay"
)

type learnOptions struct {
	agent, since string
	transcripts  replay.Transcripts
	withDenied   bool
}

func (a *app) learnCommand() *cobra.Command {
	var o learnOptions
	cmd := &cobra.Command{
		Use:   "learn",
		Short: "Propose a small policy that permits what an agent has done",
		Long: "Print a policy file that permits an agent's logged calls; run the agent in observe mode first.\n" +
			"Execute, secrets and paths outside the project are set apart for you to decide. Nothing is applied.",
		Example: "  remit learn --agent dev >proposal.yaml\n  remit learn --agent dev --transcripts ~/.claude/projects >proposal.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.learn(o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.agent, "agent", "", "the agent (default: the one agent of this project)")
	flags.StringVar(&o.since, "since", "", "only the log from this time on: an age such as 7d, a date, or an RFC 3339 time")
	flags.BoolVar(&o.withDenied, "denied", false, "learn from the calls that were denied too")
	transcriptFlags(cmd, &o.transcripts, "since", "denied")
	return cmd
}

func (a *app) learn(o learnOptions) error {
	agent, err := a.chooseAgent(o.agent, "")
	if err != nil {
		return err
	}
	root, err := project.Root()
	if err != nil {
		return err
	}
	present, idInFile, err := a.presentFile(agent, root)
	if err != nil {
		return err
	}
	current, err := a.governor.PolicyOrNone(agent)
	if err != nil {
		return err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	learner := learn.New(current, root, home)
	if o.transcripts.Folder != "" {
		err = a.readTranscripts("learn", o.transcripts, current, learner.Projects(), func(entry *audit.Entry) error {
			learner.Add(entry)
			return nil
		})
	} else {
		err = a.learnFromLog(learner, agent, o)
	}
	if err != nil {
		return err
	}
	proposal := learner.Proposal()
	if proposal.Calls == 0 {
		return fmt.Errorf("agent:%s has no calls to learn from: let it work in `mode: observe`, or name past sessions with --transcripts FOLDER", agent)
	}
	proposal.Agent = idInFile
	written, err := proposal.Tidy(a.governor, present)
	if err != nil {
		return err
	}
	if !a.asJSON {
		fmt.Fprint(a.stdout, written)
	}
	a.hint("Of %s, the proposal permits %d. It sets %d apart for you to decide, and leaves out %d that no rule can permit.",
		count(proposal.Calls, "call"), proposal.Calls-proposal.SetApart-proposal.Refused, proposal.SetApart, proposal.Refused)
	a.hint("Nothing was applied. Save it, try it with `remit simulate FILE`, put it in the place of %s, and sync.", fromHere(present.Path))
	return emit(a, struct {
		learn.Proposal
		File string `json:"file"`
	}{proposal, written})
}

// presentFile returns the agent's file as last synced, and its id there. An agent with no file has an empty one, in the folder root.
func (a *app) presentFile(agent, root string) (*config.File, string, error) {
	synced := store.File{Path: filepath.Join(root, project.PolicyFile)}
	err := a.governor.View(func(tx *store.Tx) error {
		sets, setsErr := tx.RuleSets(store.Agent(agent))
		files, filesErr := tx.Files()
		if len(sets) > 0 && sets[0].File != "" {
			synced.Path = sets[0].File
		}
		for _, file := range files {
			if file.Path == synced.Path {
				synced = file
			}
		}
		return errors.Join(setsErr, filesErr)
	})
	if err != nil {
		return nil, "", err
	}
	file, err := config.ParseStored(synced.Path, synced.Content)
	if err != nil {
		return nil, "", err
	}
	top, _, _ := strings.Cut(agent, "/")
	for inFile, id := range synced.IDs {
		if id == top {
			agent = inFile + agent[len(top):]
			break
		}
	}
	// A proposal that kept the preset would keep all of its grants.
	file, err = preset.SpellOut(file, agent)
	return file, agent, err
}

func (a *app) learnFromLog(learner *learn.Learner, agent string, o learnOptions) error {
	since, err := parseMoment(o.since)
	if err != nil {
		return usageError{err}
	}
	denied := 0
	// A person's yes is logged on a later line, and a call with none did not run.
	unanswered := map[string]audit.Entry{}
	for record, err := range a.wholeLog(audit.Filter{Since: since}) {
		switch {
		case err != nil:
			return err
		case record.Verdict == "":
			if asked, found := unanswered[record.Approval]; found {
				delete(unanswered, record.Approval)
				learner.Add(&asked)
			}
		case !strings.HasPrefix(record.Caller()+"/", agent+"/"):
			// Neither this agent nor one of its subagents.
		case record.Asked != "":
			// The call has been seen already, as a question.
		case record.Verdict == policy.Prompt && !o.withDenied:
			unanswered[record.ID] = record.Entry
		case record.Verdict == policy.Deny && !o.withDenied:
			denied++
		default:
			learner.Add(&record.Entry)
		}
	}
	if denied += len(unanswered); denied > 0 {
		a.hint("Passed over %s that had been denied, or had got no yes. To learn from those too: --denied", count(denied, "call"))
	}
	return nil
}
