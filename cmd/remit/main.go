// Command remit governs what AI agents may do. Run `remit help` for its commands.
package main

import (
	"os"

	"example.com/remit/internal/cli"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/state/sync"
)

func main() {
	if code, isHelper := sandbox.RunHelper(os.Args); isHelper {
		os.Exit(code)
	}
	if masking.IsCalled(os.Args[1:]) {
		os.Exit(masking.Main(os.Args[1:], sync.UseFile, os.Stderr))
	}
	if launcher.IsCalled(os.Args[1:]) {
		os.Exit(launcher.Main(os.Args[1:], os.Stderr))
	}
	os.Exit(cli.Main())
}
