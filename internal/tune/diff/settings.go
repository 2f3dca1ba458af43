package diff

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
)

// compareSuperadmin reports whether it has said all that there is to say.
func (c *comparison) compareSuperadmin() bool {
	was, is := c.old.policy.Held.IsSuperadmin(), c.current.policy.Held.IsSuperadmin()
	if was != is {
		c.changes = append(c.changes, Change{
			Direction: directionOf(is), What: "superadmin, which passes every check", From: yesOrNo(was), To: yesOrNo(is),
			Example: "run `remit permissions sync`",
		})
	}
	return (was || is) && len(c.old.layers)+len(c.current.layers) == 2
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// compareSettings compares what is not matched against a call's needs.
func (c *comparison) compareSettings() {
	for i := range max(len(c.old.layers), len(c.current.layers)) {
		old, current := &policy.Policy{}, &policy.Policy{}
		if i < len(c.old.layers) {
			old = c.old.layers[i]
		}
		if i < len(c.current.layers) {
			current = c.current.layers[i]
		}
		if old.Sandbox != current.Sandbox {
			c.note(Change{Direction: directionOf(old.Sandbox), What: "the sandbox", From: yesOrNo(old.Sandbox), To: yesOrNo(current.Sandbox),
				Example: "run `make`, whose recipes only the sandbox holds to the policy"})
		}
		// The mode of a layer that comes or goes shows in the verdicts, and its exceptions are only from its own sandbox.
		if old.Agent == "" || current.Agent == "" {
			continue
		}
		c.compareModes(modeOf(old), modeOf(current))
		c.compareExceptions(old.Unconfined, current.Unconfined, "running outside the sandbox:", "run", coversCommand)
		c.compareExceptions(old.Env, current.Env, "variables that reach the sandbox:", "read the variable", coversVariable)
		c.compareTheRest(old.Rules, current.Rules)
	}
}

func (c *comparison) compareModes(old, current policy.Mode) {
	modes := []policy.Mode{policy.Enforce, policy.Ask, policy.Observe}
	if from, to := slices.Index(modes, old), slices.Index(modes, current); from != to {
		c.note(Change{Direction: directionOf(to > from), What: "mode", From: string(old), To: string(current),
			Example: "any call that the rules do not permit: " + string(verdicts[from]) + " becomes " + string(verdicts[to])})
	}
}

// compareExceptions compares lists whose items each let something through.
func (c *comparison) compareExceptions(old, current []string, topic, verb string, covers func(list []string, item string) bool) {
	report := func(direction Direction, items, others []string) {
		if items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return covers(others, item) }); len(items) > 0 {
			c.note(Change{Direction: direction, What: topic + " " + strings.Join(items, ", "),
				From: yesOrNo(direction == Narrows), To: yesOrNo(direction == Widens), Example: verb + " `" + items[0] + "`"})
		}
	}
	report(Widens, current, old)
	report(Narrows, old, current)
}

func coversCommand(rules []string, rule string) bool {
	return !slices.ContainsFunc(sample.Commands(rule, rules), func(command policy.Command) bool {
		return !slices.ContainsFunc(rules, command.Matches)
	})
}

func coversVariable(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, isWild := strings.CutSuffix(pattern, "*")
		return pattern == name || isWild && strings.HasPrefix(name, prefix)
	})
}

// compareTheRest owns up to any part of the rules that nothing here compares, so that none can change unremarked.
func (c *comparison) compareTheRest(old, current policy.Rules) {
	compared := []string{"Mode", "Sandbox", "Grants", "Never", "Confirm", "Unconfined", "Env"}
	for field, value := range reflect.ValueOf(old).Fields() {
		if !slices.Contains(compared, field.Name) && !reflect.DeepEqual(value.Interface(), reflect.ValueOf(current).FieldByIndex(field.Index).Interface()) {
			key := cmp.Or(map[string]string{"ToolClasses": "servers"}[field.Name], strings.ToLower(field.Name))
			c.note(Change{Direction: Unknown, What: "`" + key + "` has changed, and with it what calls are taken to need"})
		}
	}
}
