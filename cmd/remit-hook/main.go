// Command remit-hook is `remit hook` and the launcher in a binary that links little else, and so
// starts faster. A client runs it before every tool call.
package main

import (
	"os"

	"example.com/remit/internal/enforce/hook"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/enforce/masking"
)

func main() {
	if masking.IsCalled(os.Args[1:]) {
		os.Exit(masking.Main(os.Args[1:], nil, os.Stderr))
	}
	if launcher.IsCalled(os.Args[1:]) {
		os.Exit(launcher.Main(os.Args[1:], os.Stderr))
	}
	os.Exit(hook.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
