// Command remit governs what AI agents may do. Run `remit help` for its commands.
package main

import (
	"os"

	"example.com/remit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
