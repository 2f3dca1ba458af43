package shell

import (
	"path"
	"slices"
	"strings"
	"syscall"

	"example.com/remit/internal/directory/effects"
)

// option returns the flag behind a name that set or shopt takes. Known is false
// for an option that changes the language in a way that is not followed.
func option(name string) (flag options, known bool) {
	switch name {
	case "e", "errexit":
		return errExit, true
	case "f", "noglob":
		return noGlob, true
	case "a", "allexport":
		return allExport, true
	case "dotglob":
		return dotGlob, true
	case "nullglob":
		return nullGlob, true
	case "nocaseglob":
		return noCaseGlob, true
	case "u", "nounset", "x", "xtrace", "v", "verbose", "C", "noclobber", "E", "errtrace", "T", "functrace", "m", "monitor",
		"b", "notify", "h", "hashall", "pipefail", "globstar", "extglob", "failglob", "inherit_errexit", "checkwinsize", "huponexit":
		return 0, true
	}
	return 0, false
}

func (e *evaluator) switchOption(s *state, name effects.Word, on bool) *state {
	flag, known := option(name.Text)
	if !known && (on || name.Text != "H" && name.Text != "histexpand" && name.Text != "history") {
		e.notModelled(s, name.Source, "this shell option is not followed")
	}
	return s.change(func(s *state) {
		if s.options &^= flag; on {
			s.options |= flag
		}
	})
}

func (e *evaluator) setOptions(args []effects.Word, s *state) flow {
	if len(args) == 1 {
		return succeeds(e.printsEnvironment(s, "set", ""))
	}
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		word := rest[0]
		if word.Text == "--" || word.Text == "-" && len(rest) > 1 {
			return succeeds(s.withArguments(rest[1:]))
		}
		if word.Open() {
			e.notModelled(s, word.Source, "it could be any shell option")
		}
		if !strings.HasPrefix(word.Text, "-") && !strings.HasPrefix(word.Text, "+") {
			return succeeds(s.withArguments(rest))
		}
		for _, letter := range word.Text[1:] {
			name := word.With(string(letter))
			if letter == 'o' {
				if len(rest) == 1 {
					return succeeds(e.print(s, effects.Anything))
				}
				rest, name = rest[1:], rest[1]
			}
			s = e.switchOption(s, name, word.Text[0] == '-')
		}
	}
	return succeeds(s)
}

func (e *evaluator) shopt(args []effects.Word, s *state) flow {
	flags := ""
	for _, word := range args[1:] {
		if strings.HasPrefix(word.Text, "-") && word.Known() {
			flags += word.Text
		} else if flag, _ := option(word.Text); !word.Known() || strings.Contains(flags, "o") || flag&(errExit|noGlob|allExport) != 0 {
			e.notModelled(s, word.Source, "this shell option is not followed")
		} else if strings.ContainsAny(flags, "su") {
			s = e.switchOption(s, word, strings.Contains(flags, "s"))
		}
	}
	return either(e.print(s, effects.Anything))
}

// stackName is the name under which the folders that pushd left are kept among the variables.
const stackName = "pushd()stack"

// changeDirectory is cd, pushd and popd.
func (e *evaluator) changeDirectory(args []effects.Word, s *state) flow {
	name, operands, physical := args[0].Text, args[1:], false
	for name == "cd" && len(operands) > 0 && (operands[0].Text == "-P" || operands[0].Text == "-L") {
		operands, physical = operands[1:], operands[0].Text == "-P"
	}
	operands = withoutDashes(operands)
	stack, _ := s.find(stackName)
	target := effects.Anything
	switch {
	case len(operands) > 1:
	case name == "popd":
		if len(operands) == 0 && len(stack.items) > 0 {
			target, stack.items = stack.items[0], stack.items[1:]
		}
	case len(operands) == 0:
		if name == "cd" {
			target = e.lookup(s, "HOME").value
		}
	case operands[0].Text == "-":
		target = e.lookup(s, "OLDPWD").value
	case !strings.HasPrefix(operands[0].Text, "-") && !strings.HasPrefix(operands[0].Text, "+"):
		target = operands[0].Text
	}
	dir, certain := e.enter(s.dir, target, physical)
	moved := s.with(variable{name: "OLDPWD", value: s.dir})
	moved.dir = dir
	if name != "cd" {
		if name == "pushd" {
			stack.items = slices.Insert(slices.Clone(stack.items), 0, s.dir)
		}
		if !effects.Known(dir) || len(stack.items) > MaxNesting {
			stack.items = nil
		}
		moved = moved.with(stack)
	}
	if name != "cd" || len(operands) == 1 && operands[0].Text == "-" {
		moved = e.print(moved, effects.Anything)
	}
	if certain {
		return succeeds(moved)
	}
	return flow{states{moved}, states{s}}
}

// enter returns the working directory after a change to target, and whether that is sure to succeed.
func (e *evaluator) enter(from, target string, physical bool) (dir string, certain bool) {
	if !path.IsAbs(target) {
		if e.env.Getenv("CDPATH") != "" && !strings.HasPrefix(target, ".") && !e.isFolder(path.Join(from, target)) {
			return effects.Anything, false
		}
		target = from + "/" + target
	}
	if !effects.Known(strings.ReplaceAll(target, effects.Number, "")) {
		return effects.Anything, false
	}
	dir = path.Clean(target)
	if !effects.Known(dir) {
		return effects.Anything, false
	}
	real, ok := e.record.Locate("/", effects.Literal(target))
	if !ok {
		return effects.Anything, false
	}
	// Bash drops ".." by the text, and asks the kernel only if that leads nowhere.
	if physical || strings.Contains(target, "..") && !e.isFolder(dir) && e.isFolder(real) {
		dir = real
	}
	const search = 1
	return dir, e.isFolder(dir) && syscall.Access(target, search) == nil
}

// isFolder reports whether a folder is there now, and the call has not taken it away.
func (e *evaluator) isFolder(dir string) bool {
	real, ok := e.record.Locate("/", effects.Literal(dir))
	if !ok {
		return false
	}
	kind, exists, certain := e.record.Stat(real)
	return exists && certain && kind.IsDir() && !e.record.Removed(dir)
}
