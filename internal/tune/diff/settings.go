package diff

import (
	"reflect"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// compareSuperadmin reports whether it has said all that there is to say.
func (c *comparison) compareSuperadmin() bool {
	was, is := c.Before.Definition().Held.IsSuperadmin(), c.After.Definition().Held.IsSuperadmin()
	if was != is {
		c.changes = append(c.changes, Change{
			Direction: directionOf(is), What: "superadmin, which passes every check", From: yesOrNo(was), To: yesOrNo(is),
			Example: "run `remit permissions sync`",
		})
	}
	return (was || is) && !c.Before.HasCeiling() && !c.After.HasCeiling()
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// compareSettings compares what no verdict shows.
func (c *comparison) compareSettings() {
	place := func(p *policy.Policy) policy.Place {
		return p.Confine(nil, policy.Circumstances{AsIfEnforcing: true}).Sandbox
	}
	was, is := place(c.Before) != "", place(c.After) != ""
	if was != is {
		c.note(Change{Direction: directionOf(was), What: "the sandbox", From: yesOrNo(was), To: yesOrNo(is),
			Example: "run `make`, whose recipes only the sandbox holds to the policy"})
	}
	// Only `auto` lets a call go on where Remit's sandbox cannot run.
	isAuto := func(p *policy.Policy) bool {
		return p.Confine(nil, policy.Circumstances{AsIfEnforcing: true, Offer: policy.Offer{Unsupported: true}}).Sandbox == policy.Unsandboxed
	}
	if was && is && isAuto(c.Before) != isAuto(c.After) {
		from, to := policy.OwnSandbox, policy.AutoSandbox
		if isAuto(c.Before) {
			from, to = to, from
		}
		c.note(Change{Direction: directionOf(isAuto(c.After)), What: "the sandbox", From: from.String(), To: to.String(),
			Example: "run `make` where Remit's own sandbox cannot start"})
	}
	for _, change := range c.Modes {
		c.compareModes(change.From, change.To)
	}
	if rules := c.listed(func(r policy.Rules) []string { return r.Unconfined }); was && is {
		c.compareExceptions(rules, "running outside the sandbox:", "run", func(p *policy.Policy, rule string) bool {
			return !slices.ContainsFunc(sample.Commands(rule, rules), func(command policy.Command) bool {
				return !p.ListsUnconfined(command)
			})
		})
	}
	variables := c.listed(func(r policy.Rules) []string { return r.Env })
	c.compareExceptions(variables, "variables that reach the sandbox:", "read the variable", (*policy.Policy).NamesVariable)
	keys := c.listed(func(r policy.Rules) []string { return r.Secrets.Reveal })
	c.compareExceptions(keys, "keys of secret files whose values are shown:", "read the key", (*policy.Policy).Reveals)
	sends := c.listed(func(r policy.Rules) (sends []string) {
		for _, send := range r.Secrets.Send {
			for _, host := range send.To {
				sends = append(sends, send.Name+" to "+host)
			}
		}
		return sends
	})
	c.compareExceptions(sends, "keys that are sent:", "send", func(p *policy.Policy, send string) bool {
		key, host, _ := strings.Cut(send, " to ")
		return p.Sends(key, sample.Resource(rawx.Host, host, nil))
	})
	c.compareDescriptions()
}

func (c *comparison) compareModes(old, current policy.Mode) {
	modes := []policy.Mode{policy.Enforce, policy.Ask, policy.Observe}
	from, to := slices.Index(modes, old), slices.Index(modes, current)
	c.note(Change{Direction: directionOf(to > from), What: "mode", From: string(old), To: string(current),
		Example: "any call that the rules do not permit: " + string(verdicts[from]) + " becomes " + string(verdicts[to])})
}

// compareExceptions reports the items of a key that one version lets through and the other does not.
func (c *comparison) compareExceptions(items []string, topic, verb string, letsThrough func(p *policy.Policy, item string) bool) {
	report := func(direction Direction, wider, narrower *policy.Policy) {
		changed := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !letsThrough(wider, item) || letsThrough(narrower, item) })
		if len(changed) > 0 {
			c.note(Change{Direction: direction, What: topic + " " + strings.Join(changed, ", "),
				From: yesOrNo(direction == Narrows), To: yesOrNo(direction == Widens), Example: verb + " `" + changed[0] + "`"})
		}
	}
	report(Widens, c.After, c.Before)
	report(Narrows, c.Before, c.After)
}

// compareDescriptions owns up to a change that could go either way.
func (c *comparison) compareDescriptions() {
	compare := func(key string, isSame func(a, b policy.Descriptions) bool) {
		if !slices.EqualFunc(slices.CompactFunc(c.Before.Descriptions(), isSame), slices.CompactFunc(c.After.Descriptions(), isSame), isSame) {
			c.note(Change{Direction: Unknown, What: "`" + key + "` has changed, and with it what calls are taken to need"})
		}
	}
	compare("programs", func(a, b policy.Descriptions) bool { return reflect.DeepEqual(a.Programs, b.Programs) })
	compare("servers", func(a, b policy.Descriptions) bool { return reflect.DeepEqual(a.ToolClasses, b.ToolClasses) })
}
