// Command remit governs what AI agents may do. Run `remit help` for its commands.
package main

import (
	"os"

	"example.com/remit/internal/cli"
	"example.com/remit/internal/escort"
	"example.com/remit/internal/escort/shim"
)

func main() {
	if s, argv, isCalled := shim.Called(); isCalled {
		os.Exit(escort.Main(s, argv))
	}
	os.Exit(cli.Main())
}
