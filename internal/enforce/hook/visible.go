package hook

import (
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/shell"
	"example.com/remit/internal/enforce/launcher/prepared"
	"example.com/remit/internal/text"
)

// A client puts the rewritten command to its own rules, which cannot see into Remit's quoting. So a rewrite
// ends with the call's simple commands, where they never run. They are quoted anew, since a shell that read
// the original text otherwise than Remit does could run a part of it outside the sandbox.

// inPlaceOf returns a line that has the shell become a rewritten command, and shows the original's to the client's rules.
func (o options) inPlaceOf(original, rewritten, home string) (line string, err error) {
	commands, isPlain := simpleCommands(original)
	// Only if the client sees all that there is may its allow rules apply too.
	if isPlain && o.client.StartRule != nil {
		line, err = prepared.Save(home, text.ShellLine([]string{"exec", bash(), "-c", rewritten}))
	} else {
		line = "exec " + bash() + " -c " + quote(rewritten)
	}
	return strings.Join(append([]string{line}, commands...), "; "), err
}

// unreachable returns the commands of a call as lines of a shell that goes on after them.
func unreachable(original string) (lines string) {
	commands, _ := simpleCommands(original)
	for _, command := range commands {
		lines += "false && " + command + "; "
	}
	return lines
}

// bash prefers a fixed place, as the agent may be able to write to a folder on PATH.
func bash() string {
	if _, err := os.Stat("/bin/bash"); err == nil {
		return "/bin/bash"
	}
	return "bash"
}

// simpleCommands returns each command of a script with literal words. The script is plain
// if it holds nothing else but the operators between them.
func simpleCommands(script string) (commands []string, isPlain bool) {
	file, err := shell.Parse(script)
	if err != nil {
		return nil, false
	}
	isPlain = true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, quote(unquoted(script, word.Parts)))
			}
			if words != nil {
				commands = append(commands, strings.Join(words, " "))
			}
		case *syntax.SglQuoted:
			isPlain = isPlain && !node.Dollar
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.DblQuoted, *syntax.Comment:
		default:
			isPlain = false
		}
		return true
	})
	return commands, isPlain && commands != nil
}

// unquoted leaves each expansion as it is written.
func unquoted(script string, parts []syntax.WordPart) (word string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word += strings.ReplaceAll(part.Value, `\`, "")
		case *syntax.SglQuoted:
			word += part.Value
		case *syntax.DblQuoted:
			word += unquoted(script, part.Parts)
		default:
			word += script[min(int(part.Pos().Offset()), len(script)):min(int(part.End().Offset()), len(script))]
		}
	}
	return word
}

// quote uses no backslash, at which Codex stops splitting a line into commands.
func quote(word string) string {
	if text.ShellWord(word) == word && !syntax.IsKeyword(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}
