package diff

import (
	"cmp"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rebac"
)

func (c *comparison) compareRelations() {
	held := c.Relations()
	var ids []string
	for _, p := range held {
		ids = append(ids, p.Object.ID)
	}
	// A tool group is never asked for, but its tools are.
	for _, tool := range rebac.Tools() {
		held, ids = append(held, rebac.Use.On(rebac.Tool, tool)), append(ids, tool)
	}
	// What is held nowhere is always refused, but not alike where modes differ.
	if c.HasMixedModes {
		held = append(held, rebac.Use.On(rebac.Tool, "*"), rebac.Execute.On(rebac.Executable, "*"))
	}
	slices.Sort(ids)
	slices.SortFunc(held, func(a, b rebac.Permission) int {
		return cmp.Or(cmp.Compare(a.Object.Type, b.Object.Type), cmp.Compare(a.Relation, b.Relation), cmp.Compare(a.Object.ID, b.Object.ID))
	})
	for _, p := range slices.Compact(held) {
		if p.Object.Type == rebac.ToolGroup || p == rebac.Superadmin() {
			continue
		}
		asked := p
		if p.Object.Type != rebac.System || p.Relation == rebac.ReadTaggedContacts {
			asked.Object.ID = sample.Name(p.Object.ID, ids)
		}
		topic, verb := phrase(p)
		c.try(policy.Relation(asked), topic, c.shorten(p.Object.ID), verb+" "+c.shorten(asked.Object.ID))
	}
}

func phrase(p rebac.Permission) (topic, verb string) {
	switch id := p.Object.ID; p {
	case rebac.Use.On(rebac.Tool, id):
		return "the tools", "use the tool"
	case rebac.Execute.On(rebac.Executable, id):
		return "the programs", "run"
	case rebac.Execute.On(rebac.Group, id):
		return "the command groups", "run a command of the group"
	default:
		words := string(p.Relation) + " on " + string(p.Object.Type)
		return words, words
	}
}
