package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/groups"
	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// program records a run of a program, and returns what it prints. InShell is
// set where a builtin of the same name would be taken first.
func (e *evaluator) program(args []effects.Word, s *state, inShell bool) string {
	defer e.ascend()
	if !e.descend() {
		return effects.Anything
	}
	word := args[0]
	if !word.Known() || strings.Contains(word.Text, "/") && !path.IsAbs(word.Text) && !effects.Known(s.dir) {
		e.record.Add(policy.Relation(rebac.Execute.On(rebac.Executable, "*")), word.Source)
		e.record.Execute(s.dir, policy.UnknownPath, word.Source, "the program cannot be known")
		for _, arg := range args[1:] {
			e.record.Suspect(s.dir, arg)
		}
		e.stdin.Spent = true
		return effects.Anything
	}
	found := e.identify(word, s, inShell)
	hasGroups := slices.ContainsFunc(e.env.Programs, func(p policy.Program) bool { return p.Groups && p.Name == found.name })
	if !found.local && (hasGroups || found.name == "remit" || found.name == "remit-hook" || found.name == "ravi") {
		e.governed(found.name, args)
		return effects.Anything
	}
	relation := policy.Relation(rebac.Execute.On(rebac.Executable, found.object))
	if found.object == "[" {
		relation.AnyOf = slices.Insert(relation.AnyOf, 0, rebac.Execute.On(rebac.Executable, "test"))
	}
	e.record.Add(relation, word.Source)
	// A project's own build of Remit can still change the policy, and that of a platform's program reach the platform.
	if found.local && (hasGroups || found.name == "remit" || found.name == "remit-hook") {
		e.governed(found.name, args)
	}
	return programs.Analyse(programs.Invocation{
		Record: e.record, Shell: process{e, s}, Described: e.env.Programs,
		Dir: s.dir, Name: found.name, Local: found.local, IsBSD: e.isBSD(word, s), Word: word, Args: args[1:], Stdin: e.input(s),
	})
}

// input returns standard input as the next reader would find it.
func (e *evaluator) input(s *state) *programs.Input {
	if e.stdin.Spent || s.options&rewired != 0 {
		return &programs.Input{Text: effects.Anything, Given: e.stdin.Given && s.options&rewired == 0}
	}
	return e.stdin
}

// governed records a command of Remit's, Ravi's or a platform's own, which are judged as command groups.
func (e *evaluator) governed(name string, args []effects.Word) {
	texts := make([]string, len(args)-1)
	command := policy.Command{Program: name, ByPath: strings.Contains(args[0].Text, "/")}
	for i, arg := range args[1:] {
		texts[i] = arg.Text
		switch option, _, _ := strings.Cut(arg.Text, "="); {
		case !arg.Known():
			texts[i], command.Open = groups.Unknown, true
		case strings.HasPrefix(option, "-"):
			command.Options = append(command.Options, option)
		default:
			command.Operands = append(command.Operands, effects.Shorten(arg.Text, 80))
		}
	}
	e.record.Add(policy.Run(command), args[0].Source)
	for _, need := range groups.Needs(e.env.Caller, name, texts) {
		e.record.Add(need, args[0].Source)
	}
}

// identity is what a command word turns out to be.
type identity struct {
	// name is what the program is described under, and object what its relation is on.
	name, object string
	// local is set for a file in the project or a temporary folder.
	local bool
}

func (e *evaluator) identify(word effects.Word, s *state, inShell bool) identity {
	name := path.Base(word.Text)
	if !strings.Contains(word.Text, "/") {
		switch name {
		case "echo", "printf", "test", "[", "true", "false", "pwd", "kill":
			if inShell {
				return identity{name: name, object: name}
			}
		}
		return identity{name: name, object: word.Text, local: e.foundLocally(word, s)}
	}
	entry, err := e.record.LocateEntry(s.dir, word.Text)
	if err != nil {
		e.record.Refuse(err, word.Source)
	}
	file, _ := e.record.Locate(s.dir, word)
	e.record.Runs(s.dir, word)
	e.record.Touch(s.dir, word, effects.Access{Capabilities: effects.Read.Capabilities, Suspected: true})
	found := identity{name: name, object: entry, local: e.isLocal(entry) || e.isLocal(file)}
	if onPath, ok := e.record.Locate(s.dir, effects.Literal(e.search(name, s))); ok && onPath == file {
		found.object = name
	} else if !programs.IsDescribed(name) && programs.IsDescribed(path.Base(file)) {
		found.name = path.Base(file)
	}
	return found
}

// isBSD reports whether a program is one that comes with macOS, and not GNU's under the same name.
func (e *evaluator) isBSD(word effects.Word, s *state) bool {
	if !e.env.IsMac {
		return false
	}
	file := word.Text
	if !strings.Contains(file, "/") {
		file = e.search(file, s)
	}
	file, _ = e.record.Locate(s.dir, effects.Literal(file))
	return file == "" || slices.Contains([]string{"/bin", "/usr/bin", "/sbin", "/usr/sbin"}, path.Dir(file))
}

// foundLocally reports whether PATH finds a program in the project or a temporary folder.
// Only such folders are looked at unless one holds it, which keeps the usual case free of I/O.
func (e *evaluator) foundLocally(word effects.Word, s *state) bool {
	isLocal := func(name string) bool { return !path.IsAbs(name) || e.isLocal(name) }
	for dir := range strings.SplitSeq(e.env.Getenv("PATH"), ":") {
		candidate := func() string { return path.Join(dir, word.Text) }
		if e.record.Fills() {
			e.record.Runs(s.dir, word.With(candidate()))
		}
		if isLocal(dir) && e.record.IsExecutable(s.dir, candidate()) {
			first := e.search(word.Text, s)
			return first != "" && isLocal(first)
		}
	}
	return false
}

// search returns the file that PATH finds for a name, or "".
func (e *evaluator) search(name string, s *state) string {
	for _, dir := range filepath.SplitList(e.env.Getenv("PATH")) {
		if file := path.Join(dir, name); e.record.IsExecutable(s.dir, file) {
			return file
		}
	}
	return ""
}

func (e *evaluator) isLocal(file string) bool {
	within := func(dir string) bool { return len(dir) > 1 && fspath.Within(strings.TrimSuffix(dir, "/"), file) }
	temporary := []string{"/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/private/var/folders", e.env.Getenv("TMPDIR")}
	return slices.ContainsFunc(e.env.Projects, within) || slices.ContainsFunc(temporary, within)
}
