// Package programs describes what programs do with their arguments.
//
// A description is data: see [Program]. One parser reads every command line by
// it, and a few programs add a function for what data cannot say.
package programs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

type word = effects.Word

// Program describes a program, or one of its subcommands.
type Program struct {
	// Names lists the names that it goes by. Among subcommands, "*" stands for any other.
	Names string
	// Options lists its options, each as SPELLINGS[=ROLE][!EFFECT]:
	//
	//	-v,--verbose      a flag with two spellings
	//	+abc              the flags -a, -b and -c
	//	-n,--lines=       an option whose value is plain text
	//	-o,--output=write one whose value has a role
	//	--color=?         one whose value is optional, and so must be attached
	//	--arg=text+read   one with two values
	//	--fix!write       one that needs a capability on the working directory
	//	--list!info       one that makes the program print something and stop
	Options string
	// Operands gives the roles of the operands in order. One may end in "..." to
	// take any number, and then in "=." to stand for the working directory if none is given.
	Operands string
	// Needs is what any run needs on the working directory.
	Needs rawx.Capabilities
	// Loads names the files in the working directory that it runs as code.
	Loads       string
	Subcommands []Program
	traits      trait
	// first runs before the arguments are parsed, and each after the options are, whatever the subcommand.
	first, each func(*run)
	// then adds what the data cannot say. It runs after the options and before the operands are judged.
	then func(*run)
}

type trait uint8

const (
	// ordered options end at the first operand.
	ordered trait = 1 << iota
	// singleDash options are words with one dash or two, as in Go's flag package.
	singleDash
	// numeric programs take a count as an option, as in head -5.
	numeric
	// inert programs only print or test their arguments, whatever those are.
	inert
	// interpreter programs run what they are told, so an option that is not described needs execute.
	interpreter
	// filter programs print some of the lines of their input, unchanged.
	filter
	// inherits marks a program whose options may also follow its subcommand.
	inherits
)

// families returns every description, under the heading that the directory gives it.
func families() [10]Family {
	return [...]Family{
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

// Family is a group of related programs.
type Family struct {
	Title    string
	programs []Program
}

// Families returns the built-in descriptions' groups.
func Families() []Family {
	all := families()
	return all[:]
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
	return program.published(name), true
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
	for _, family := range families() {
		for i := range family.programs {
			for name := range strings.FieldsSeq(family.programs[i].Names) {
				index[name] = &family.programs[i]
			}
		}
	}
	return index
})

func named(programs []Program, name string) *Program {
	for i := range programs {
		if among(programs[i].Names, name) {
			return &programs[i]
		}
	}
	return nil
}

// among reports whether name is one of the words in a list.
func among(list, name string) bool {
	if name == "" || strings.ContainsAny(name, " \n\t") {
		return false
	}
	for from := 0; ; {
		at := strings.Index(list[from:], name)
		if at < 0 {
			return false
		}
		start, end := from+at, from+at+len(name)
		if (start == 0 || list[start-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return true
		}
		from = end
	}
}

// Invocation is one run of a program.
type Invocation struct {
	Record *effects.Record
	Shell  Shell
	// Described holds the user's own descriptions.
	Described []policy.Program
	Dir, Name string
	// Local is set for a file in the project or a temporary folder, which may do anything whatever its name.
	Local bool
	// Word is the program as the command names it.
	Word  effects.Word
	Args  []effects.Word
	Stdin *Input
}

// Input is a standard input.
type Input struct {
	// Text is what it holds, with holes.
	Text string
	// File is set if it is redirected from one.
	File effects.Word
	// Given is set when it is a pipe or a redirection, and not what the shell started with.
	Given bool
	// Spent is set once a program may have taken part of it.
	Spent bool
}

// Shell is what a program that starts others needs of the analysis around it.
// Exec and Script return what the child prints.
type Shell interface {
	Getenv(name string) string
	Exec(child Child) string
	// Within analyses a tool that runs inside the current program.
	Within(tool Invocation)
	// Script runs code in a new shell. The child's Args are $0 and those after it.
	Script(code string, child Child) string
}

// Child is a process that a program starts.
type Child struct {
	Dir   string
	Args  []effects.Word
	Stdin *Input
	// Set holds NAME=VALUE words, and Unset names.
	Set, Unset []effects.Word
	// Clears is the word, if any, that empties the environment.
	Clears effects.Word
	// Options names the shell options that a script starts with.
	Options []effects.Word
}
