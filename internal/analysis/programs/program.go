// Package programs describes what programs do with their arguments.
//
// A description is data: see [Program]. One parser reads every command line by
// it, and a few programs add a function for what data cannot say.
package programs

import (
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/rawx"
)

type word = effects.Word

// Program describes a program, or one of its subcommands.
type Program struct {
	// Names lists the names that it goes by. Among subcommands, "*" stands for any other.
	Names string
	// aliases lists, between commas, the other ways to write a subcommand with one name, from the same level: "ls,container list".
	aliases string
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
	//	-m=!last          one after which all words are operands
	//	-c,--count!cuts   one that makes a filter change the lines that it prints
	Options string
	// Operands gives the roles of the operands in order: see roles.go. One may end in "..." to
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

const (
	// changes is what a program that only edits the project needs, and hooked what one that also runs its hooks does.
	changes = rawx.Write
	hooked  = rawx.Write | rawx.Action
)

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

	// wrapper is a program that runs its operands: an option that is not described could hide which.
	wrapper = ordered | interpreter
)

// named returns the program in a list that goes by a name, or nil.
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
