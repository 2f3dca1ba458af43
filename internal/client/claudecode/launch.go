package claudecode

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/shell"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/text"
)

// readLaunch tells a shell call, which is a script of the client's around the command, from what its settings start.
func readLaunch(script string, getenv func(string) string) protocol.Launch {
	launch := protocol.Launch{Text: script, Command: script, Shell: "/bin/sh", Session: getenv("CLAUDE_CODE_SESSION_ID")}
	origin := getenv("AI_AGENT")
	isCall := splitScript(&launch) || strings.HasSuffix(origin, "_agent")
	if !isCall && (strings.HasSuffix(origin, "_harness") || getenv("CLAUDE_PROJECT_DIR") != "") {
		launch.IsConfigured = true
		launch.MayBeServer = getenv("CLAUDE_PID") == "" || strings.Contains(getenv("CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS"), launch.Session)
		return launch
	}
	launch.Shell = cmp.Or(getenv("SHELL"), "/bin/bash")
	// The snapshot's grep, find and rg are the client's own binary.
	for _, file := range []string{launch.Shell, getenv("CLAUDE_CODE_EXECPATH")} {
		if filepath.IsAbs(file) {
			launch.Readable = append(launch.Readable, file)
		}
	}
	return launch
}

// splitScript reads a text that ends in `eval 'COMMAND' && pwd -P >| FILE`. What comes before that varies by version.
func splitScript(launch *protocol.Launch) bool {
	script, err := shell.Parse(launch.Text)
	if err != nil || len(script.Stmts) == 0 {
		return false
	}
	last, isList := script.Stmts[len(script.Stmts)-1].Cmd.(*syntax.BinaryCmd)
	if !isList || last.Op != syntax.AndStmt || !slices.Equal(wordsOf(last.Y), []string{"pwd", "-P"}) || len(last.Y.Redirs) != 1 {
		return false
	}
	eval := last.X
	if before, isList := eval.Cmd.(*syntax.BinaryCmd); isList && before.Op == syntax.AndStmt {
		eval = before.Y
	}
	words := wordsOf(eval)
	dirFile, isKnown := literal(last.Y.Redirs[0].Word)
	if len(words) != 2 || words[0] != "eval" || !isKnown {
		return false
	}
	launch.Command, launch.DirFile = words[1], dirFile
	launch.Preamble, launch.Body = launch.Text[:eval.Pos().Offset()], launch.Text[eval.Pos().Offset():last.OpPos.Offset()]

	first := script.Stmts[0]
	for list, isList := first.Cmd.(*syntax.BinaryCmd); isList; list, isList = first.Cmd.(*syntax.BinaryCmd) {
		first = list.X
	}
	if words := wordsOf(first); len(words) == 2 && words[0] == "source" {
		launch.Readable, launch.Path = []string{words[1]}, pathIn(words[1])
	}
	return true
}

// pathIn returns the PATH that a snapshot of the user's shell ends by setting, or "".
func pathIn(snapshot string) string {
	content, _ := os.ReadFile(snapshot) // The script does without one that is gone.
	start := bytes.LastIndex(content, []byte("\nexport PATH="))
	line, _, _ := bytes.Cut(content[start+1:], []byte("\n"))
	// As an operand, the assignment is one word like any other.
	if words := commandWords(": " + string(line)); start >= 0 && len(words) == 3 {
		return strings.TrimPrefix(words[2], "PATH=")
	}
	return ""
}

func commandWords(line string) []string {
	script, err := shell.Parse(line)
	if err != nil || len(script.Stmts) != 1 {
		return nil
	}
	return wordsOf(script.Stmts[0])
}

// wordsOf returns the words of a simple command, or nil if it is none or the shell would expand one.
func wordsOf(statement *syntax.Stmt) (words []string) {
	command, isSimple := statement.Cmd.(*syntax.CallExpr)
	if !isSimple || len(command.Assigns) > 0 {
		return nil
	}
	for _, arg := range command.Args {
		word, isKnown := literal(arg)
		if !isKnown {
			return nil
		}
		words = append(words, word)
	}
	return words
}

// literal takes the quotes off a word as the client writes them.
func literal(word *syntax.Word) (value string, isKnown bool) {
	var unquoted strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			unquoted.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner := (&syntax.Word{Parts: part.Parts}).Lit()
			if part.Dollar || inner == "" || strings.Contains(inner, `\`) {
				return "", false
			}
			unquoted.WriteString(inner)
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `\*?[{~`) {
				return "", false
			}
			unquoted.WriteString(part.Value)
		default:
			return "", false
		}
	}
	return unquoted.String(), true
}

// checkSize allows for the client quoting a command twice, which makes 17 bytes of each single quote.
func checkSize(command string) error {
	// Linux takes 128 KiB in one argument, and the client's preamble needs some of that.
	const most = 120 << 10
	if size := len(command) + 16*strings.Count(command, "'"); size > most && runtime.GOOS == "linux" {
		return fmt.Errorf("once Claude Code has quoted it the command takes %d KiB, and the limit is %d: "+
			"save the long text with the Write tool, and name that file", size>>10, most>>10)
	}
	return nil
}

// through takes all before the prefix's last option for the program's name, as the client does.
func through(prefix, line string) string {
	program, options := prefix, ""
	if at := strings.LastIndex(prefix, " -"); at > 0 {
		program, options = prefix[:at], prefix[at:]
	}
	return text.ShellWord(program) + options + " " + text.ShellWord(line)
}
