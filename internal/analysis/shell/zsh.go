package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/text"
)

// This file holds where zsh, with its default options, differs from Bash. What everyday commands rely on is followed,
// and the rest counts as any code.

// isZshSpecial reports whether zsh acts on a variable that means nothing to Bash.
func isZshSpecial(name string) bool {
	return strings.HasSuffix(name, "_functions") || strings.HasPrefix(name, "dis_") || slices.Contains([]string{
		"path", "fpath", "cdpath", "module_path", "MODULE_PATH", "functions", "aliases", "galiases", "saliases", "commands", "options",
		"nameddirs", "userdirs", "mapfile", "argv", "dirstack", "NULLCMD", "READNULLCMD", "STTY", "ARGV0", "TMPPREFIX", "PROMPT4", "histchars", "HISTCHARS",
	}, name)
}

// isZshHook reports whether zsh calls a function by itself.
func isZshHook(name string) bool {
	return strings.HasPrefix(name, "TRAP") || slices.Contains([]string{"chpwd", "zshexit", "zsh_directory_name"}, name)
}

// zshBuiltin evaluates a builtin that Bash lacks or has another meaning for.
func (e *evaluator) zshBuiltin(args []effects.Word, s *state) (result flow, differs bool) {
	hasOption := func(plain string) bool {
		return slices.ContainsFunc(args[1:], func(arg effects.Word) bool {
			return (strings.HasPrefix(arg.Text, "-") || strings.HasPrefix(arg.Text, "+")) && strings.Trim(arg.Text, "-+"+plain) != ""
		})
	}
	isFollowed := false
	switch args[0].Text {
	case "shopt", "whence", "where", "rehash":
		return either(e.print(s, effects.Anything)), true
	case "command":
		// It passes over builtins too, so `command cd` moves no shell.
		if len(args) > 1 && !strings.HasPrefix(args[1].Text, "-") {
			return either(e.print(s, e.program(args[1:], s, false))), true
		}
		isFollowed = len(args) == 1 || args[1].Text == "-v" || args[1].Text == "-V"
	case "print":
		if !hasOption("lnr") && !slices.ContainsFunc(args[1:min(2, len(args))], effects.Word.Open) {
			return either(e.print(s, effects.Anything)), true
		}
	case "set":
		isFollowed = !hasOption("aeuvxo") || args[1].Text == "--"
	case "read":
		isFollowed = !hasOption("rd") && !slices.ContainsFunc(args, func(arg effects.Word) bool { return strings.Contains(arg.Text, "?") })
	case "shift":
		isFollowed = len(args) == 1 || len(args) == 2 && effects.IsNumeric(args[1].Text)
	case "exit", "return", "break", "continue":
		// The argument is arithmetic.
		e.checkOperand(s, wordAt(args, 1))
		isFollowed = true
	case "hash":
		isFollowed = !slices.ContainsFunc(args, func(arg effects.Word) bool { return strings.Contains(arg.Text, "=") })
	case "-", "nocorrect", "foreach", "chdir", "r", "integer", "float", "private", "functions", "unfunction", "unhash", "disable",
		"getln", "pushln", "vared", "sched", "bye", "logout", "zcompile", "zparseopts", "zformat", "zstyle", "zregexparse", "zle":
	default:
		isFollowed = true
	}
	if isFollowed {
		return flow{}, false
	}
	e.notModelled(s, args[0].Source, "zsh's own meaning of it is not followed")
	return either(e.print(s, effects.Anything)), true
}

var (
	// zshPattern is a glob qualifier, which can run code, a group, a range of numbers, or a recursion through links.
	zshPattern = text.LazyRegexp(`[(<]|\*\*\*/`)
	// zshRange is one in braces that Bash does not expand, such as {1..$n}.
	zshRange = text.LazyRegexp(`\{[^{}]+\.\.[^{}]+\}`)
	// zshModifier follows $name, as in $file:r.
	zshModifier = text.LazyRegexp(`^:[gfFwW]*[aAcehlPqQrsStu&]`)
	escaped     = text.LazyRegexp(`(?s)\\.`)
)

// unquotedText returns the characters of a word that are not quoted, with an underscore for each other part.
func unquotedText(parts []syntax.WordPart) string {
	var bare strings.Builder
	for _, part := range parts {
		if literal, isLiteral := part.(*syntax.Lit); isLiteral {
			bare.WriteString(escaped().ReplaceAllString(literal.Value, "_"))
		} else {
			bare.WriteByte('_')
		}
	}
	return bare.String()
}

// isZshWord reports whether a word has an expansion of zsh's own, so that its value cannot be known.
func (x *expander) isZshWord(parts []syntax.WordPart, source string) bool {
	bare := unquotedText(parts)
	if strings.ContainsAny(bare, "(<*") && zshPattern().MatchString(bare) {
		x.notModelled(x.state, source, "zsh's own patterns are not followed")
		return true
	}
	isCommandPath := len(bare) > 1 && bare[0] == '=' && bare[1] != '='
	return isCommandPath || strings.Contains(bare, "..") && zshRange().MatchString(bare)
}

// isModified reports whether a part is $name with a modifier after it.
func isModified(parts []syntax.WordPart, i int) bool {
	p, isParameter := parts[i].(*syntax.ParamExp)
	if !isParameter || !p.Short || i+1 == len(parts) {
		return false
	}
	next, isLiteral := parts[i+1].(*syntax.Lit)
	return isLiteral && (strings.HasPrefix(next.Value, "[") || strings.HasPrefix(next.Value, ":") && zshModifier().MatchString(next.Value))
}

var trims = []syntax.ParExpOperator{syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix}

// zshParameter expands the forms that are zsh's own, and reports whether p is one.
func (b *builder) zshParameter(p *syntax.ParamExp, context quoting) bool {
	if p.Param == nil || p.Flags != nil || p.Split != 0 || p.GlobSubst != 0 || p.RcExpand != 0 {
		b.notModelled(b.state, b.text(p), "zsh's own expansions are not followed")
		b.unknown()
		return true
	}
	v := b.lookup(b.state, p.Param.Value)
	isPlain := p.Exp == nil && p.Repl == nil && p.Slice == nil && p.Modifiers == nil && !p.IsSet
	hasPattern := p.Repl != nil || p.Exp != nil && slices.Contains(trims, p.Exp.Op)
	switch hasIndex := p.Index != nil && !isEveryIndex(p.Index); {
	case p.Length && isPlain:
		return false
	case isPlain && !hasIndex:
		if p.Index != nil || !v.array {
			return false
		}
		// An array's name stands for all of it.
		every := *p
		every.Index = &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "*"}}}
		b.elementsOf(&every, v, context)
	case isPlain:
		if index, err := strconv.Atoi(b.calculate(p.Index)); err == nil && index >= 1 && index <= len(v.items) {
			b.expansion(v.items[index-1], context)
		} else {
			b.unknown()
		}
	case hasIndex || v.array || p.Modifiers != nil || p.IsSet || hasPattern && strings.ContainsAny(b.text(p), "(<|"):
		if strings.ContainsAny(b.text(p)[1:], "$`") {
			b.notModelled(b.state, b.text(p), "zsh's own expansions are not followed")
		}
		b.unknown()
	default:
		return false
	}
	return true
}

// unknown adds any number of words with any text.
func (b *builder) unknown() {
	b.current.splits = b.current.splits || b.splitting
	b.add(effects.Anything, true)
}
