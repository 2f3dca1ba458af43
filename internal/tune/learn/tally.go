package learn

import (
	"cmp"
	"slices"

	"example.com/remit/internal/state/audit"
)

// Rule is a name or pattern, and the calls that needed it.
type Rule struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"`
	// Example is the first of them.
	Example string `json:"example,omitempty"`
}

// call is a call being learnt from.
type call struct {
	*audit.Entry
	// number counts calls from 1.
	number  int
	runsGit bool
}

// counter counts calls, each once however often it touches the thing counted.
type counter struct {
	calls, last int
	example     string
}

func (c *counter) count(by call) {
	if c.calls == 0 {
		c.example = by.Summary()
	}
	if c.last != by.number {
		c.calls, c.last = c.calls+1, by.number
	}
}

func (c *counter) rule(name string) Rule { return Rule{name, c.calls, c.example} }

// mostNames bounds the memory of a tally, and is far more than anyone would read.
const mostNames = 2000

// tally counts the calls that needed each name.
type tally map[string]*counter

// add reports whether there was room for the name.
func (t tally) add(name string, by call) bool {
	if t[name] == nil {
		if len(t) == mostNames {
			return false
		}
		t[name] = new(counter)
	}
	t[name].count(by)
	return true
}

func (t tally) rules() (rules []Rule) {
	for name, counter := range t {
		rules = append(rules, counter.rule(name))
	}
	return byUse(rules)
}

func byUse(rules []Rule) []Rule {
	slices.SortFunc(rules, func(a, b Rule) int { return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Name, b.Name)) })
	return rules
}
