package analysis

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/shell"
	"example.com/remit/internal/text"
)

// Omission is a file or folder that a recursive call is to leave out.
type Omission struct {
	// Word is the word of the call that reaches it.
	Word string
	// Below is its path from the folder that Word names.
	Below    string
	IsFolder bool
}

// Narrowed is a call's input with files left out. It is only a proposal, to be judged as any call is.
type Narrowed struct {
	Input
	// OnlySearches is set if nothing but searches was changed, so that the call still does what it was meant to.
	OnlySearches bool
}

// Narrow rewrites a call to leave files out, where its programs have a way to say that.
func Narrow(call Call, omissions []Omission) (Narrowed, bool) {
	narrowed := Narrowed{Input: call.Input, OnlySearches: true}
	switch call.Tool {
	case "Grep":
		for _, omission := range omissions {
			// The tool splits its argument at blanks and commas.
			glob := strings.NewReplacer(" ", "?", "\t", "?", ",", "?").Replace(ripgrepGlob(omission))
			narrowed.Glob = strings.TrimSpace(narrowed.Glob + " " + glob)
		}
	case "Bash":
		narrowed.narrowCommand(omissions)
	}
	return narrowed, narrowed.Input != call.Input
}

func (n *Narrowed) narrowCommand(omissions []Omission) {
	source := n.Command
	file, err := shell.Parse(source)
	if err != nil {
		return
	}
	var edits []edit
	syntax.Walk(file, func(node syntax.Node) bool {
		command, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		var options []string
		style, args := exclusionStyleOf(command.Args)
		root := -1
		for _, omission := range omissions {
			i := slices.IndexFunc(args, func(arg *syntax.Word) bool { return written(source, arg) == omission.Word })
			if i >= 0 && !slices.Contains(options, style.option(omission)) {
				options, root = append(options, style.option(omission)), i
			}
		}
		if options != nil {
			at := args[style.after(args, root)].End().Offset()
			edits = append(edits, edit{at, at, " " + strings.Join(options, " ")})
			n.OnlySearches = n.OnlySearches && style.searches
		}
		return true
	})
	n.Command = apply(source, edits)
}

// exclusionStyle is how one program is told to leave a file out.
type exclusionStyle struct {
	option func(Omission) string
	// after returns the position of the argument that the options follow, given that of the folder.
	after    func(args []*syntax.Word, root int) int
	searches bool
}

// exclusionStyleOf finds a program that can leave files out, behind any wrappers, and returns the words from it on.
func exclusionStyleOf(args []*syntax.Word) (exclusionStyle, []*syntax.Word) {
	for i, arg := range args {
		switch path.Base(arg.Lit()) {
		case "grep", "egrep", "fgrep", "rgrep":
			if slices.ContainsFunc(args[:i], func(w *syntax.Word) bool { return w.Lit() == "git" }) {
				return exclusionStyle{gitPathspec, atEnd, true}, args
			}
			return exclusionStyle{grepOption, afterOptions, true}, args[i:]
		case "rg":
			return exclusionStyle{ripgrepOption, afterOptions, true}, args[i:]
		case "tar", "rsync", "diff":
			return exclusionStyle{excludeOption, beforeRoot, false}, args[i:]
		}
	}
	return exclusionStyle{}, nil
}

func atEnd(args []*syntax.Word, _ int) int { return len(args) - 1 }

func beforeRoot(_ []*syntax.Word, root int) int { return max(0, root-1) }

// afterOptions puts the new filters last, where they outrank the call's own.
func afterOptions(args []*syntax.Word, _ int) int {
	if dashes := slices.IndexFunc(args, func(w *syntax.Word) bool { return w.Lit() == "--" }); dashes > 0 {
		return dashes - 1
	}
	return len(args) - 1
}

func excludeOption(o Omission) string { return "--exclude=" + baseGlob(o) }

func grepOption(o Omission) string {
	if o.IsFolder {
		return "--exclude-dir=" + baseGlob(o)
	}
	return excludeOption(o)
}

func baseGlob(o Omission) string { return text.ShellWord(text.EscapeGlob(path.Base(o.Below))) }

func ripgrepOption(o Omission) string { return "-g " + text.ShellWord(ripgrepGlob(o)) }

// ripgrepGlob matches at any depth, since ripgrep anchors a glob at its working directory and not at the folder that it searches.
func ripgrepGlob(o Omission) string {
	if strings.Contains(o.Below, "/") {
		return "!**/" + text.EscapeGlob(o.Below)
	}
	return "!" + text.EscapeGlob(o.Below)
}

func gitPathspec(o Omission) string { return text.ShellWord(":!*" + text.EscapeGlob(o.Below)) }
