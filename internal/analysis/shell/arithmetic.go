package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// arithmetic returns the state after expressions are evaluated.
func (e *evaluator) arithmetic(s *state, expressions ...syntax.ArithmExpr) *state {
	x := e.expander(s)
	for _, expression := range expressions {
		x.calculate(expression)
	}
	return x.state
}

// calculate evaluates an expression, and returns its value if that is a plain number.
func (x *expander) calculate(expression syntax.ArithmExpr) string {
	switch a := expression.(type) {
	case nil:
	case *syntax.Word:
		word := x.single(a)
		x.checkOperand(x.state, word)
		if number, err := strconv.Atoi(word.Text); err == nil && strconv.Itoa(number) == word.Text {
			return word.Text
		}
	case *syntax.ParenArithm:
		defer x.ascend()
		if x.descend() {
			return x.calculate(a.X)
		}
	case *syntax.UnaryArithm:
		x.calculate(a.X)
		if a.Op == syntax.Inc || a.Op == syntax.Dec {
			x.store(a.X, true)
		}
	case *syntax.BinaryArithm:
		x.binary(a)
	default:
		x.notModelled(x.state, x.text(expression), "")
	}
	return effects.Number
}

func (x *expander) binary(a *syntax.BinaryArithm) {
	if a.Op != syntax.Assgn {
		x.calculate(a.X)
	}
	before := x.state
	x.calculate(a.Y)
	switch a.Op {
	case syntax.Assgn, syntax.AddAssgn, syntax.SubAssgn, syntax.MulAssgn, syntax.QuoAssgn, syntax.RemAssgn,
		syntax.AndAssgn, syntax.OrAssgn, syntax.XorAssgn, syntax.ShlAssgn, syntax.ShrAssgn:
		x.store(a.X, a.Op != syntax.Assgn)
	case syntax.AndArit, syntax.OrArit, syntax.TernQuest, syntax.TernColon:
		x.mayHaveSkipped(before)
	default:
	}
}

// store assigns a number to the variable that an expression names. Evaluated is set if the caller has calculated it.
func (x *expander) store(target syntax.ArithmExpr, evaluated bool) {
	if word, ok := target.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
		x.state = x.assign(x.state, word.Lit(), effects.Number, word.Lit())
		return
	}
	if !evaluated {
		x.calculate(target)
	}
	x.notModelled(x.state, x.text(target), "the variable that is assigned cannot be known")
}

// maxNumberText is the longest value that is taken for a number, or for the name of a variable that holds one.
const maxNumberText = 256

// checkOperand makes sure that text which Bash evaluates as arithmetic is a
// number. Anything else can hold an array subscript, in which commands run.
func (e *evaluator) checkOperand(s *state, word effects.Word) {
	text := strings.TrimSpace(word.Text)
	for range maxNesting {
		if !syntax.ValidName(text) {
			break
		}
		v, set := s.find(text)
		if !set && !isDynamic(text) {
			return // It comes from the user's environment, not from the call.
		}
		text = effects.Anything
		if set && len(v.value) <= maxNumberText && (v.integer || !v.array) {
			text = strings.TrimSpace(v.value)
		}
	}
	digits := strings.TrimLeft(strings.ReplaceAll(text, effects.Number, "0"), "+-")
	if digits != "" && (digits[0] > '9' || strings.Trim(digits, "0123456789abcdefxABCDEFX#") != "") {
		e.notModelled(s, word.Source, "arithmetic on text that is not a known number can run code")
	}
}

// condition evaluates the expression in [[ … ]].
func (x *expander) condition(expression syntax.TestExpr) {
	if !x.spend(1) {
		return
	}
	switch t := expression.(type) {
	case *syntax.Word:
		x.single(t)
	case *syntax.ParenTest:
		x.condition(t.X)
	case *syntax.UnaryTest:
		if word, ok := t.X.(*syntax.Word); ok && (t.Op == syntax.TsVarSet || t.Op == syntax.TsRefVar) {
			x.checkName(x.state, x.single(word))
			return
		}
		x.condition(t.X)
	case *syntax.BinaryTest:
		before := x.state
		for _, side := range []syntax.TestExpr{t.X, t.Y} {
			if word, ok := side.(*syntax.Word); ok && t.Op >= syntax.TsEql && t.Op <= syntax.TsGtr {
				x.checkOperand(x.state, x.single(word))
				continue
			}
			x.condition(side)
		}
		x.mayHaveSkipped(before)
	default:
		x.notModelled(x.state, x.text(expression), "")
	}
}
