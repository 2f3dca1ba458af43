// Package groups judges the command lines of `remit`, `ravi` and a platform's own programs as command groups.
// The hook asks it about commands that it sees, and the CLI about itself.
package groups

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// Unknown stands for a word whose value cannot be known. No real argument holds a NUL.
const Unknown = "\x00"

// Needs returns what running a program with these arguments requires. Any but Remit's own is read as Ravi's is.
func Needs(caller rebac.Caller, program string, args []string) []policy.Need {
	return policy.Relations(requirements(caller, program, args)...)
}

func superadmin() []rebac.Requirement { return []rebac.Requirement{{rebac.Superadmin()}} }

func requirements(caller rebac.Caller, program string, args []string) []rebac.Requirement {
	if program == "remit-hook" {
		return superadmin()
	}
	if asksForHelp(args) {
		return nil
	}
	line, understood := parse(program, args)
	if !understood {
		return superadmin()
	}
	if program == "remit" {
		switch line.standing(caller) {
		case open:
			return nil
		case restricted:
			return superadmin()
		case governed:
		}
	}
	var all []rebac.Requirement
	for _, operand := range line.firstOperands() {
		command := rebac.Command{Group: line.group, Subcommand: line.subcommand, Operand: operand}
		for _, requirement := range caller.RunCommand(command) {
			if !slices.ContainsFunc(all, func(r rebac.Requirement) bool { return slices.Equal(r, requirement) }) {
				all = append(all, requirement)
			}
		}
	}
	return all
}

// asksForHelp is strict, because after another option "--help" may be a value.
func asksForHelp(args []string) bool {
	if len(args) == 0 || args[0] == "help" {
		return true
	}
	if len(args) > 2 && (args[0] == "run" || args[0] == "mcp") {
		return false // After a program's name, the option is that program's.
	}
	last := args[len(args)-1]
	isHelp := last == "--help" || last == "-h" || last == "--version" && len(args) == 1
	return isHelp && !slices.ContainsFunc(args[:len(args)-1], func(word string) bool { return isOption(word) || isUnknown(word) })
}

// standing is how one of Remit's own commands is governed.
type standing int

const (
	// governed commands follow the scope rules of the relations spec.
	governed standing = iota
	open
	// restricted commands change policy or enforcement, reveal the daemon's token or kept files, or act as another agent.
	restricted
)

func (l commandLine) standing(caller rebac.Caller) standing {
	namesAnother := slices.ContainsFunc(l.values("--agent"), func(agent string) bool {
		return strings.TrimPrefix(agent, "agent:") != caller.Agent
	})
	choosesPolicy := len(l.values("--policy"))+len(l.values("--home")) > 0
	switch l.group {
	case "explain", "schema", "version", "completion":
		return open
	case "check":
		return restrictedIf(namesAnother || choosesPolicy, open)
	case "init", "install", "uninstall", "import", "approve", "hook", "enrol", "console", "changes", "undo", "ps", "stop":
		return restricted
	case "run", "mcp":
		return restrictedIf(namesAnother || choosesPolicy || len(l.values("--approved"))+len(l.values("--approved-needs"))+len(l.values("--name")) > 0, governed)
	case "audit":
		return restrictedIf(l.subcommand == "retain", governed)
	case "tools":
		return restrictedIf(l.subcommand != "list", governed)
	case "agents":
		return restrictedIf(l.subcommand == "forget", governed)
	case "grants":
		return restrictedIf(l.subcommand != "list", governed)
	case "fleet":
		return restrictedIf(l.subcommand != "status", governed)
	case "daemon":
		return restrictedIf(l.subcommand == "token", governed)
	case "triggers":
		return restrictedIf(namesAnother || len(l.values("--exec")) > 0 || len(l.values("--webhook")) > 0, governed)
	default:
		return governed
	}
}

func restrictedIf(condition bool, otherwise standing) standing {
	if condition {
		return restricted
	}
	return otherwise
}
