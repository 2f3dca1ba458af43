package policy

import "example.com/remit/rawx"

// Program is a user's description of a program that Remit does not know, or of
// one of its subcommands. docs/shell.md gives the notation.
type Program struct {
	Name     string   `json:"name"`
	Options  []string `json:"options,omitempty"`
	Operands []string `json:"operands,omitempty"`
	// Needs is what any run needs on the working directory.
	Needs rawx.Capabilities `json:"needs,omitempty"`
	// Groups has its command lines judged as command groups, in place of any other description.
	Groups      bool      `json:"groups,omitempty"`
	Subcommands []Program `json:"subcommands,omitempty"`
}
