package policy

import (
	"reflect"
	"slices"

	"example.com/remit/rawx"
)

// Program is a user's description of a program that Remit does not know, or of
// one of its subcommands. docs/shell.md gives the notation.
type Program struct {
	Name     string   `json:"name"`
	Options  []string `json:"options,omitempty"`
	Operands []string `json:"operands,omitempty"`
	// Needs is what any run needs on the working directory.
	Needs       rawx.Capabilities `json:"needs,omitempty"`
	Subcommands []Program         `json:"subcommands,omitempty"`
}

// AgreedPrograms returns the descriptions that the policy's ceilings share, since one that they lack could hide needs from them.
func (p *Policy) AgreedPrograms() []Program {
	agreed := p.Programs
	for _, ceiling := range p.Ceilings {
		theirs := ceiling.AgreedPrograms()
		agreed = slices.DeleteFunc(slices.Clone(agreed), func(own Program) bool {
			return !slices.ContainsFunc(theirs, func(other Program) bool { return reflect.DeepEqual(own, other) })
		})
	}
	return agreed
}
