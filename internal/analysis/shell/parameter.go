package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/fspath"
)

// maxPatternText bounds the values that ${x#pattern} and its like are worked out for.
const maxPatternText = 256

func (b *builder) parameter(p *syntax.ParamExp, context quoting) {
	defer b.ascend()
	if !b.descend() || b.isZsh && b.zshParameter(p, context) {
		return
	}
	if p.Param == nil || p.Excl && !isEveryIndex(p.Index) && p.Names == 0 {
		b.notModelled(b.state, b.text(p), "an indirect reference can run code")
		b.expansion(effects.Anything, context)
		return
	}
	name := p.Param.Value
	v := b.lookup(b.state, name)
	switch {
	case name == "@" || name == "*" || isEveryIndex(p.Index):
		if p.Exp == nil && p.Repl == nil && p.Slice == nil && !p.Length && !p.Excl {
			b.elementsOf(p, v, context)
			return
		}
		b.current.splits = b.current.splits || !p.Length
		v = variable{value: effects.Anything}
	case p.Index != nil:
		index, err := strconv.Atoi(b.calculate(p.Index))
		if err == nil && index >= 0 && index < len(v.items) {
			v = variable{value: v.items[index]}
		} else {
			v = variable{value: effects.Anything}
		}
	}
	switch {
	case p.Length:
		b.add(effects.Number, true)
	case p.Excl:
		b.current.splits = true
		b.expansion(effects.Anything, context)
	case p.Slice != nil:
		b.expansion(b.slice(v.value, p.Slice), context)
	case p.Repl != nil:
		pattern, with := b.operandPattern(p.Repl.Orig, context), b.operandPattern(p.Repl.With, context)
		b.expansion(replace(v.value, pattern, with, p.Repl.All), context)
	case p.Exp != nil:
		b.operator(p, v, context)
	default:
		b.expansion(v.value, context)
	}
}

func isEveryIndex(index syntax.ArithmExpr) bool {
	word, ok := index.(*syntax.Word)
	return ok && (word.Lit() == "@" || word.Lit() == "*")
}

// elementsOf expands $@ and ${array[@]}.
func (b *builder) elementsOf(p *syntax.ParamExp, v variable, context quoting) {
	items, known, selector := v.items, v.array && (v.items != nil || v.unset), p.Param.Value
	if word, ok := p.Index.(*syntax.Word); ok {
		selector = word.Lit()
	} else {
		items, known = b.state.args, b.state.argsKnown
	}
	joins := !b.splitting || selector == "*" && context != unquoted
	if _, changedIFS := b.state.find("IFS"); !known || joins && changedIFS {
		b.current.splits = b.current.splits || !joins
		b.expansion(effects.Anything, context)
		return
	}
	if joins {
		b.expansion(strings.Join(items, " "), context)
		return
	}
	for i, item := range items {
		if i > 0 {
			b.endField()
		}
		b.expansion(item, context)
	}
}

// operandPattern expands the pattern or replacement inside ${…}.
func (b *builder) operandPattern(word *syntax.Word, context quoting) string {
	if word != nil && context != unquoted && strings.Contains(b.text(word), "'") && strings.ContainsAny(b.text(word), "$`") {
		b.notModelled(b.state, b.text(word), "")
	}
	return b.pattern(word)
}

func (b *builder) operator(p *syntax.ParamExp, v variable, context quoting) {
	switch op := p.Exp.Op; op {
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		b.expansion(trim(v.value, b.operandPattern(p.Exp.Word, context), op), context)
	case syntax.DefaultUnset, syntax.AssignUnset, syntax.AlternateUnset, syntax.ErrorUnset:
		b.fallback(p, v, v.unset, context)
	case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull, syntax.AlternateUnsetOrNull, syntax.ErrorUnsetOrNull:
		b.fallback(p, v, v.value == "", context)
	default:
		if b.operandPattern(p.Exp.Word, context) == "P" {
			b.notModelled(b.state, b.text(p), "a prompt expansion can run code")
		}
		b.expansion(effects.Anything, context)
	}
}

// fallback expands ${x:-word} and its like. Missing is set if x counts as absent.
func (b *builder) fallback(p *syntax.ParamExp, v variable, missing bool, context quoting) {
	op, before := p.Exp.Op, b.state
	operand := b.fallbackWord(p.Exp.Word, context)
	b.mayHaveSkipped(before)
	value := v.value
	switch undecided := strings.HasPrefix(value, effects.Hole); {
	case op == syntax.ErrorUnset || op == syntax.ErrorUnsetOrNull:
	case value == effects.Number && effects.IsNumeric(operand):
	case undecided:
		value = effects.Anything
	case op == syntax.AlternateUnset || op == syntax.AlternateUnsetOrNull:
		value = operand
		if missing {
			value = ""
		}
	case missing:
		value = operand
	}
	if op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull {
		stored := value
		if p.Index != nil {
			stored = effects.Anything
		}
		b.state = b.assign(b.state, p.Param.Value, stored, b.text(p))
	}
	b.expansion(value, context)
}

// fallbackWord expands the word in ${x:-word}, unless its value alone cannot tell how it is split.
func (b *builder) fallbackWord(word *syntax.Word, context quoting) string {
	if word == nil {
		return ""
	}
	parts, source := word.Parts, b.text(word)
	if context == unquoted {
		parts = b.tilde(parts, false)
	}
	value := b.joined(parts, context).text.String()
	partlyQuoted := context == unquoted && b.splitting && strings.ContainsAny(source, `'"\`)
	mayBeList := strings.Contains(source, "@")
	if mayBeList || partlyQuoted && (value == "" || strings.ContainsAny(value, " \t\n*?[")) {
		b.current.splits = true
		return effects.Anything
	}
	return value
}

// slice works out ${x:offset:length}.
func (b *builder) slice(value string, slice *syntax.Slice) string {
	offset, offsetErr := strconv.Atoi(b.calculate(slice.Offset))
	length, lengthErr := len(value), error(nil)
	if slice.Length != nil {
		length, lengthErr = strconv.Atoi(b.calculate(slice.Length))
	}
	if offsetErr != nil || lengthErr != nil || offset < 0 || length < 0 {
		return effects.Anything
	}
	// Beyond ASCII, what counts as one character depends on the locale.
	if len(value) > maxPatternText || strings.ContainsFunc(value, func(c rune) bool { return c == 0 || c > '~' }) {
		return effects.Anything
	}
	value = value[min(offset, len(value)):]
	return value[:min(length, len(value))]
}

func matcherFor(value, pattern string) (func(string) bool, bool) {
	if len(value)+len(pattern) > maxPatternText || !effects.Known(value) || !effects.Known(pattern) {
		return nil, false
	}
	match, err := fspath.Matcher(pattern, false)
	return match, err == nil
}

// trim works out ${x#pattern}, ${x%pattern} and their doubled forms.
func trim(value, pattern string, op syntax.ParExpOperator) string {
	match, ok := matcherFor(value, pattern)
	if !ok {
		return effects.Anything
	}
	for i := range len(value) + 1 {
		if op == syntax.RemLargePrefix || op == syntax.RemSmallSuffix {
			i = len(value) - i
		}
		if op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix {
			if match(value[:i]) {
				return value[i:]
			}
		} else if match(value[i:]) {
			return value[:i]
		}
	}
	return value
}

// replace works out ${x/old/new} where old is plain text.
func replace(value, pattern, with string, all bool) string {
	if pattern == "" || len(value)+len(with) > maxPatternText || effects.HasWildcard(pattern) ||
		strings.ContainsAny(pattern[:1], "#%") || strings.Contains(with, "&") || !effects.Known(value+pattern) {
		return effects.Anything
	}
	count := 1
	if all {
		count = -1
	}
	return strings.Replace(value, effects.Unescape(pattern), effects.Unescape(with), count)
}
