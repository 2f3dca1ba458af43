package programs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"example.com/remit/internal/policy"
)

// Family is a group of related programs.
type Family struct {
	Title    string
	programs []Program
}

// Families returns every built-in description, under the heading that the directory gives it.
func Families() []Family {
	return []Family{
		{"Text and inspection", textPrograms},
		{"Files", filePrograms},
		{"Searching", searchPrograms},
		{"Stream editors", editorPrograms},
		{"Wrappers and shells", wrapperPrograms},
		{"Interpreters", interpreterPrograms},
		{"Build tools and package managers", buildPrograms},
		{"Archives", archivePrograms},
		{"Network and services", networkPrograms},
		{"Version control", gitPrograms},
	}
}

// Names returns the names of the family's programs, sorted.
func (f Family) Names() (names []string) {
	for _, program := range f.programs {
		names = append(names, strings.Fields(program.Names)...)
	}
	slices.Sort(names)
	return names
}

// MarshalJSON gives a family as its title and names.
func (f Family) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Title string   `json:"title"`
		Names []string `json:"names"`
	}{f.Title, f.Names()})
}

// Describe returns Remit's own description of a program, as a policy file would give it.
func Describe(name string) (policy.Program, bool) {
	program := lookup(name)
	if program == nil {
		return policy.Program{}, false
	}
	published := program.published(name)
	published.Options = append(strings.Fields(differences(name)), published.Options...)
	return published, true
}

func (p *Program) published(name string) policy.Program {
	published := policy.Program{Name: name, Options: strings.Fields(p.Options), Operands: strings.Fields(p.Operands), Needs: p.Needs}
	for _, subcommand := range p.Subcommands {
		published.Subcommands = append(published.Subcommands, subcommand.published(strings.ReplaceAll(subcommand.Names, " ", "|")))
	}
	return published
}

// IsDescribed reports whether Remit has a description of its own for a program.
func IsDescribed(name string) bool { return lookup(name) != nil }

func lookup(name string) *Program {
	// python3.12 and gcc-14 are python and gcc.
	return cmp.Or(byName()[name], byName()[strings.TrimRight(name, "0123456789.-")])
}

var byName = sync.OnceValue(func() map[string]*Program {
	index := make(map[string]*Program, 512)
	for _, family := range Families() {
		for i := range family.programs {
			for name := range strings.FieldsSeq(family.programs[i].Names) {
				index[name] = &family.programs[i]
			}
		}
	}
	return index
})
