// Command remit-hook is `remit hook` in a binary that links little else, and so
// starts faster. A client runs it before every tool call.
package main

import (
	"os"

	"example.com/remit/internal/enforce/hook"
)

func main() { os.Exit(hook.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
