package codex

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/text"
)

// Rules are Starlark. token matches a comment, a string, a word or any other character.
var token = text.LazyRegexp(`#[^\r\n]*|(?s:""".*?"""|'''.*?''')|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|\S`)

// mostCommands bounds what the alternatives of one pattern come to.
const mostCommands = 100

func ownRules(project string) (rules []adapter.Rule, err error) {
	folder := filepath.Join(project, ".codex")
	if project == "" {
		if folder, err = settings.UserFolder(folderVariable, ".codex"); err != nil {
			return nil, err
		}
	}
	paths, _ := filepath.Glob(filepath.Join(text.EscapeGlob(folder), "rules", "*.rules")) // the pattern is sound
	for _, path := range paths {
		content, err := settings.ReadFile(path)
		if err != nil {
			return nil, err
		}
		tokens := slices.DeleteFunc(token().FindAllString(content, -1), func(t string) bool { return t[0] == '#' })
		for i := 0; i+1 < len(tokens); i++ {
			if tokens[i] == "prefix_rule" && tokens[i+1] == "(" {
				arguments, length := items(tokens[i+1:])
				if length == 0 {
					return nil, fmt.Errorf("%s: a call of prefix_rule is not closed", path)
				}
				rules = append(rules, readRule(path, arguments)...)
				i += length
			}
		}
	}
	return rules, nil
}

// items splits what lies between the bracket that some tokens start with and its partner, and counts the tokens up to that: 0 if it has none.
func items(tokens []string) (list [][]string, length int) {
	depth, start := 0, 1
	for i, t := range tokens {
		switch t {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth == 0 || depth == 1 && t == "," {
			if start < i {
				list = append(list, tokens[start:i])
			}
			if start = i + 1; depth == 0 {
				return list, start
			}
		}
	}
	return nil, 0
}

// readRule returns a rule for each command that a call's pattern stands for. One that is not written with plain values has no command.
func readRule(path string, arguments [][]string) (rules []adapter.Rule) {
	named := map[string][]string{"decision": {`"allow"`}}
	for i, argument := range arguments {
		if len(argument) > 2 && argument[1] == "=" {
			named[argument[0]] = argument[2:]
		} else if i < 2 {
			named[[]string{"pattern", "decision"}[i]] = argument
		}
	}
	rule := adapter.Rule{
		File: path, Effect: map[string]adapter.Effect{"allow": adapter.Allow, "prompt": adapter.Ask, "forbidden": adapter.Deny}[plainWord(named["decision"])],
		Written: "prefix_rule(pattern=" + strings.Join(named["pattern"], "") + ", decision=" + strings.Join(named["decision"], "") + ")",
	}
	for _, command := range commandsOf(named["pattern"]) {
		one := rule
		one.Command = strings.TrimSpace(command)
		rules = append(rules, one)
	}
	if rules == nil {
		return []adapter.Rule{rule}
	}
	return rules
}

// commandsOf takes a list in which each item is a word, or a list of words of which any may stand there.
func commandsOf(pattern []string) []string {
	commands := []string{""}
	for _, item := range listed(pattern) {
		alternatives := listed(item)
		if alternatives == nil {
			alternatives = [][]string{item}
		}
		var longer []string
		for _, alternative := range alternatives {
			word := plainWord(alternative)
			if word == "" || len(longer)+len(commands) > mostCommands {
				return nil
			}
			for _, command := range commands {
				longer = append(longer, command+" "+word)
			}
		}
		commands = longer
	}
	return commands
}

// listed returns the items of an expression that is one list, and else nil.
func listed(expression []string) [][]string {
	if list, length := items(expression); length > 0 && length == len(expression) && expression[0] == "[" {
		return list
	}
	return nil
}

// plainWord returns the text of an expression that is one string which a policy would read as the same word, and else "".
func plainWord(expression []string) string {
	if len(expression) != 1 || len(expression[0]) < 2 || !strings.ContainsAny(expression[0][:1], `"'`) {
		return ""
	}
	if word := expression[0][1 : len(expression[0])-1]; !strings.ContainsAny(word, " \t\r\n*\\\"'") {
		return word
	}
	return ""
}
