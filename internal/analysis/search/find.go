package search

import (
	"io/fs"
	"strconv"
	"strings"

	"example.com/remit/internal/policy"
)

// findTest is a find expression with its patterns compiled.
type findTest struct {
	op      policy.FindOp
	pattern string
	match   matcher
	of      []*findTest
}

// findFile is a file under test, and what the expression did with it.
type findFile struct {
	name, path string
	kind       fs.FileMode
	depth      int
	// selected is set if the action may run on the file, and pruned if find surely stops at it.
	selected, pruned bool
}

func compileFind(test policy.FindTest, compile func(glob string, fold bool) matcher) *findTest {
	compiled := &findTest{op: test.Op, pattern: test.Pattern}
	if test.Op == policy.FindName || test.Op == policy.FindPath {
		compiled.match = compile(test.Pattern, test.Fold)
	}
	for _, operand := range test.Of {
		compiled.of = append(compiled.of, compileFind(operand, compile))
	}
	return compiled
}

// evaluate returns the results that the test can have. Surely is set when find is certain to get this far.
func (t *findTest) evaluate(file *findFile, surely bool) (mayHold, mayFail bool) {
	var holds bool
	switch t.op {
	case policy.FindAnd:
		for _, operand := range t.of {
			passes, fails := operand.evaluate(file, surely && !mayFail)
			if mayFail = mayFail || fails; !passes {
				return false, true
			}
		}
		return true, mayFail
	case policy.FindOr:
		for _, operand := range t.of {
			passes, fails := operand.evaluate(file, surely && !mayHold)
			if mayHold = mayHold || passes; !fails {
				return true, false
			}
		}
		return mayHold, true
	case policy.FindNot:
		mayFail, mayHold = t.of[0].evaluate(file, surely)
		return mayHold, mayFail
	case policy.FindName:
		holds = t.match(file.name)
	case policy.FindPath:
		holds = t.match(file.path)
	case policy.FindType:
		holds = strings.ContainsAny(t.pattern, typeLetters(file.kind))
	case policy.FindMinDepth:
		depth, _ := strconv.Atoi(t.pattern)
		holds = file.depth >= depth
	case policy.FindPrune:
		file.pruned, holds = file.pruned || surely, true
	case policy.FindSelect:
		file.selected = true
		return true, true
	default:
		return true, true
	}
	return holds, !holds
}

func typeLetters(kind fs.FileMode) string {
	switch kind {
	case 0:
		return "f"
	case fs.ModeDir:
		return "d"
	case fs.ModeSymlink:
		return "l"
	case fs.ModeNamedPipe:
		return "p"
	case fs.ModeSocket:
		return "s"
	default:
		return "bc"
	}
}
