package analysis

import (
	"cmp"
	"errors"
	"path"
	"runtime"

	"example.com/remit/internal/analysis/shell"
)

func (t toolCall) bash() {
	switch {
	case t.Input.Command == "":
		t.record.Refuse(errors.New("the call has no command"), t.Tool)
	case !path.IsAbs(t.Dir):
		t.record.Refuse(errors.New("the call has no absolute working directory"), t.Dir)
	default:
		shell.Analyse(t.Input.Command, shell.Environment{
			Getenv: t.env.Getenv, Projects: t.env.Projects, Caller: t.env.Caller, Programs: t.env.Programs, IsMac: cmp.Or(t.env.System, runtime.GOOS) == "darwin",
		}, t.record)
	}
}
