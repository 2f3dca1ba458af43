package programs

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// handled is the roles of a program whose function has dealt with the operands.
const handled = "text..."

// roleNames lists what an operand or an option's value can be. docs/shell.md says what each means.
const roleNames = "text read write edit change remove list tree source script maybe names code shell dir url field keyed"

// judgeOperands gives each operand its role: those before the variadic one from the front, those after it from the back.
func (r *run) judgeOperands() {
	spec, fallback, hasFallback := strings.Cut(r.roles, "=")
	roles, operands := strings.Fields(spec), r.operands
	if hasFallback && len(operands) < len(roles) {
		operands = append(slices.Clip(operands), r.Word.With(fallback))
	}
	for i, role := range roles {
		if len(operands) == 0 {
			return
		}
		if role == "command" {
			r.exec(Child{Args: operands})
			return
		}
		count := 1
		role, variadic := strings.CutSuffix(role, "...")
		if variadic {
			count = max(0, len(operands)-(len(roles)-1-i))
		}
		for _, operand := range operands[:count] {
			r.judge(role, operand)
		}
		// A word that stands for several also fills the places after its own.
		if variadic || !operands[0].Splits || i == len(roles)-1 {
			operands = operands[count:]
		}
	}
	if r.roles != handled {
		for _, operand := range operands {
			r.Record.Suspect(r.Dir, operand)
			r.Record.Action(r.Dir, policy.UnknownOption, operand.Source)
		}
	}
}

// judge records what a word needs in a role.
func (r *run) judge(role string, w word) {
	if w.Text == "-" && (role == "read" || role == "searched") {
		r.streamed = true
		return
	}
	r.streamed = r.streamed || effects.IsStream(w.Text)
	r.opened = among("read searched list edit remove change", role) || r.opened
	switch role {
	case "text":
	case "read":
		r.touch(w, effects.Read)
	case "searched":
		r.touch(w, effects.Search)
	case "write":
		r.touch(w, effects.Write)
	case "edit":
		r.touch(w, effects.Edit)
	case "change":
		r.touch(w, effects.Change)
	case "remove":
		r.touch(w, effects.Remove)
	case "list":
		r.list(w)
	case "tree":
		r.touch(w, effects.Read.Below(policy.Tree{}))
	case "source":
		r.source(w)
	case "script":
		r.script(w)
	case "maybe":
		r.Record.Suspect(r.Dir, w)
	case "names":
		r.judge("read", w)
		r.unknowablePath(w, "it names other files")
	case "shell":
		r.inline(w)
		r.shell(w, Child{})
	case "dir":
		r.chdir(w)
	case "field":
		_, value, _ := strings.Cut(w.Text, "=")
		r.atFile(w.With(value))
	case "keyed":
		for item := range strings.SplitSeq(w.Text, ",") {
			r.judge("tree", w.With(item[strings.IndexByte(item, '=')+1:]))
		}
	case "url":
		r.Record.Fetch(r.Dir, w, rawx.Read)
	default: // "code"
		r.inline(w)
	}
}

// list records a look at a folder's names, or at a file's entry without its content.
func (r *run) list(w word) {
	if listing, ok := r.Record.Listed(w.Text); ok && listing.Dir == r.Dir && !listing.Split && listsOnlyFiles(listing) {
		return // Finding them needed as much.
	}
	// Other programs take the role for a place that they go on to read.
	isEntry := !r.isFolder(w)
	r.touch(w, effects.Access{Capabilities: rawx.Read, Entry: isEntry, NameOnly: isEntry && among("ls dir vdir stat du", r.Name)})
}

func (r *run) isFolder(w word) bool {
	name, ok := r.Record.Locate(r.Dir, w)
	if !ok {
		return false
	}
	kind, exists, _ := r.Record.Stat(name)
	return exists && kind.IsDir()
}

// mayExist reports whether a word names a file that is there, or that the call may make.
func (r *run) mayExist(w word) bool {
	name, ok := r.Record.Locate(r.Dir, w)
	if !ok {
		return false
	}
	_, exists, certain := r.Record.Stat(name)
	return exists || !certain
}

// source records an argument of a build tool, which is a file to process if there is one of that name.
func (r *run) source(w word) {
	file, _, _ := strings.Cut(w.Text, "::")                                           // pytest's file::test
	if asset, _, isLabelled := strings.Cut(file, "#"); isLabelled && !r.mayExist(w) { // gh's file#label
		file = asset
	}
	isListing := r.Record.IsListed(w.Text)
	w = w.With(file)
	if isListing || r.mayExist(w) {
		r.touch(w, effects.Read)
		if !r.isFolder(w) {
			r.Record.Runs(r.Dir, w)
		}
		return
	}
	r.Record.Suspect(r.Dir, w)
}

// script records a file that is run as code.
func (r *run) script(w word) {
	if w.Text == "-" {
		r.codeOnStdin()
		return
	}
	r.touch(w, effects.Script)
	r.Record.Action(r.Dir, policy.ProjectCode, w.Source)
}

// codeOnStdin records that the program runs what it reads.
func (r *run) codeOnStdin() {
	if r.Stdin.File.Text == "" || r.Stdin.File.Text == "-" {
		r.Record.Execute(r.Dir, policy.InlineCode, r.Word.Source, "it runs the code on its standard input")
		return
	}
	r.script(r.Stdin.File)
}

// maxContent is the size of the largest patch or script that is read for the names in it.
const maxContent = 8 << 20

// content returns the text of a file that the call does not change, or a hole.
func (r *run) content(file word) string {
	name, ok := r.Record.Locate(r.Dir, file)
	if info, err := os.Stat(name); !ok || err != nil || !info.Mode().IsRegular() || info.Size() > maxContent {
		return effects.Anything
	}
	r.Record.Runs(r.Dir, file)
	data, err := os.ReadFile(name)
	if err != nil {
		return effects.Anything
	}
	return string(data)
}
