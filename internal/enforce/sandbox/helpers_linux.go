package sandbox

import (
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/stub"
)

// RunHelper does the work of a helper process, if a process's arguments say that it is one. The sandbox starts its
// helpers by running its own program again, so a program or a test that uses it must call this first in its main.
func RunHelper(args []string) (exitCode int, isHelper bool) {
	var err error
	switch {
	case jail.IsInit(args):
		return jail.InitMain(args), true
	case stub.IsCalled(args):
		return stub.Main(args, jail.Forwarded()), true
	case len(args) == 6 && args[0] == starterName:
		err = starterMain(args[1:])
	case len(args) == 6 && args[0] == serverName:
		err = serverMain(args[1:])
	default:
		return 0, false
	}
	if err != nil {
		return 1, true
	}
	return 0, true
}
