package hook

import (
	"cmp"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/text"
)

// confine returns the input that runs a shell call in the session's sandbox, for a client with no launcher in effect.
func (o options) confine(e *protocol.Event, home string, ruling governor.Ruling, call record.Record) (*analysis.Input, error) {
	remit, err := launcher.Remit()
	if err != nil {
		return nil, err
	}
	words := launcher.RunCommand(remit, e.Session, call)
	if o.protocol.KeepsDir {
		words = append(words, "--dir-to", "3")
	}
	words = append(words, "--shell", "--", shellCommand(e, ruling))
	run := "REMIT_HOME=" + text.ShellWord(home) + " " + text.ShellLine(words)
	if !o.protocol.KeepsDir {
		run, err = o.inPlaceOf(e.Calls[0].Input.Command, run, home)
		return &analysis.Input{Command: run}, err
	}
	// The directory comes back as data on descriptor 3, while the command's own output goes by on 4.
	run = `{ remit_dir=$(` + run + ` 3>&1 >&4 4>&-); remit_code=$?; } 4>&1; cd -- "${remit_dir:-.}" 2>/dev/null; ` +
		unreachable(e.Calls[0].Input.Command) + `(exit $remit_code)`
	return &analysis.Input{Command: run}, nil
}

func shellCommand(e *protocol.Event, ruling governor.Ruling) string {
	return cmp.Or(ruling.Rewritten, &e.Calls[0].Input).Command
}
