package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/remit/internal/client"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/tune/replay"
)

// transcriptFlags adds the flags that put transcripts in the place of the log, and so exclude some others.
func transcriptFlags(cmd *cobra.Command, t *replay.Transcripts, excluded ...string) {
	cmd.Flags().StringVar(&t.Folder, "transcripts", "", "read a client's transcripts in this folder, in place of the log")
	cmd.Flags().StringVar(&t.RecordedIn, "recorded-in", "", "the project's folder on the machine that the transcripts come from")
	for _, flag := range excluded {
		cmd.MarkFlagsMutuallyExclusive("transcripts", flag)
	}
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if t.RecordedIn == "" {
			return nil
		} else if t.Folder == "" || !filepath.IsAbs(t.RecordedIn) {
			return usagef("--recorded-in takes an absolute path, and goes with --transcripts")
		}
		t.RecordedIn = filepath.Clean(t.RecordedIn)
		return nil
	}
}

// readTranscripts is [replay.Transcripts.Read] for a command. It fails if there is no call to visit.
func (a *app) readTranscripts(command string, t replay.Transcripts, p *policy.Policy, projects []string, visit func(*audit.Entry) error) error {
	if err := a.requireRead(command, t.Folder); err != nil {
		return err
	}
	progress, calls := a.progress(), 0
	t.Progress = func(reading replay.Reading) { progress("Read %s", count(reading.Files, "transcript")) }
	reading, err := t.Read(p, projects, func(entry *audit.Entry) error {
		calls++
		return visit(entry)
	})
	switch {
	case err != nil:
		return err
	case reading.Files == 0:
		return fmt.Errorf("%s holds no transcripts: %s", t.Folder, client.TranscriptsHint())
	case calls == 0 && reading.Elsewhere > 0:
		return fmt.Errorf("no call in %s was made in %s. The first was made in %q: if that is this project on another machine, name its top folder with --recorded-in",
			t.Folder, projects[0], reading.OtherFolder)
	case calls == 0:
		return fmt.Errorf("the transcripts in %s hold no call that ran", t.Folder)
	}
	for _, folder := range reading.Moved {
		a.hint("Took %q for this project on another machine.", folder)
	}
	if reading.Elsewhere+reading.Unreadable > 0 {
		a.hint("Passed over %s made outside %s, and %d that could not be read.", count(reading.Elsewhere, "call"), projects[0], reading.Unreadable)
	}
	return nil
}
