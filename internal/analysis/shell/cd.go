package shell

import (
	"path"
	"slices"
	"strings"
	"syscall"

	"example.com/remit/internal/analysis/effects"
)

// stackName is the name under which the folders that pushd left are kept among the variables.
const stackName = "pushd()stack"

// changeDirectory is cd, pushd and popd.
func (e *evaluator) changeDirectory(args []effects.Word, s *state) flow {
	name, operands, physical := args[0].Text, args[1:], false
	for name == "cd" && len(operands) > 0 && (operands[0].Text == "-P" || operands[0].Text == "-L") {
		operands, physical = operands[1:], operands[0].Text == "-P"
	}
	operands = withoutDashes(operands)
	dir, certain := e.enter(s.dir, e.destination(name, operands, s), physical)
	moved := s.with(variable{name: "OLDPWD", value: s.dir})
	moved.dir = dir
	if name != "cd" {
		stack, _ := s.find(stackName)
		switch {
		case !effects.Known(dir) || name == "pushd" && len(stack.items) >= maxNesting:
			stack.items = nil
		case name == "pushd":
			stack.items = slices.Concat([]string{s.dir}, stack.items)
		default:
			stack.items = stack.items[1:]
		}
		moved = moved.with(stack)
	}
	if name != "cd" || len(operands) == 1 && operands[0].Text == "-" {
		moved = e.print(moved, effects.Anything)
	}
	if certain {
		return succeeds(moved)
	}
	return flow{ok: states{moved}, failed: states{s}}
}

// destination returns the folder that cd, pushd or popd is told to go to, or a hole.
func (e *evaluator) destination(builtin string, operands []effects.Word, s *state) string {
	stack, _ := s.find(stackName)
	switch {
	case len(operands) == 0 && builtin == "cd":
		return e.lookup(s, "HOME").value
	case len(operands) == 0 && builtin == "popd" && len(stack.items) > 0:
		return stack.items[0]
	case len(operands) != 1 || builtin == "popd":
		return effects.Anything
	case operands[0].Text == "-":
		return e.lookup(s, "OLDPWD").value
	case strings.HasPrefix(operands[0].Text, "-") || strings.HasPrefix(operands[0].Text, "+"):
		return effects.Anything
	}
	return operands[0].Text
}

// enter returns the working directory after a change to target, and whether that is sure to succeed.
func (e *evaluator) enter(from, target string, physical bool) (dir string, certain bool) {
	if !path.IsAbs(target) {
		if e.env.Getenv("CDPATH") != "" && !strings.HasPrefix(target, ".") && !e.isFolder(path.Join(from, target)) {
			return effects.Anything, false
		}
		target = from + "/" + target
	}
	resolved, ok := e.record.Locate("/", effects.Literal(target))
	if !ok {
		return effects.Anything, false
	}
	dir = path.Clean(target)
	// Bash drops ".." by the text, and asks the kernel only if that leads nowhere.
	if physical || strings.Contains(target, "..") && !e.isFolder(dir) && e.isFolder(resolved) {
		dir = resolved
	}
	const search = 1 // X_OK
	return dir, e.isFolder(dir) && syscall.Access(target, search) == nil
}

// isFolder reports whether a folder is there now, and the call has not taken it away.
func (e *evaluator) isFolder(dir string) bool {
	resolved, ok := e.record.Locate("/", effects.Literal(dir))
	if !ok {
		return false
	}
	kind, exists, certain := e.record.Stat(resolved)
	return exists && certain && kind.IsDir() && !e.record.Removed(dir)
}
