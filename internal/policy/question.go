package policy

import (
	"slices"
	"strings"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Questions puts objections to a person, each once: what the agent wants, and why they are asked.
func Questions(needs []Need, objections []Objection) (questions []string) {
	for _, o := range objections {
		if !o.isPartOf(objections, needs) {
			questions = appendNew(questions, o.question(needs[o.Need]))
		}
	}
	return questions
}

// Unasked counts the objections that the [Questions] for some of them leave out.
func Unasked(needs []Need, all, asked []Objection) (count int) {
	for _, o := range all {
		if !o.isPartOf(asked, needs) {
			count++
		}
	}
	for _, o := range asked {
		if !o.isPartOf(asked, needs) {
			count--
		}
	}
	return count
}

// isPartOf reports whether an objection is to a file in a folder that no grant covers, for which a question about the folder stands.
func (o Objection) isPartOf(others []Objection, needs []Need) bool {
	need, _ := needs[o.Need].(AccessNeed)
	return slices.ContainsFunc(others, func(root Objection) bool {
		return root.Need == o.Need && need.isRoot(root.resource) && !need.isRoot(o.resource) && root.capability == o.capability && root.Reason == o.Reason
	})
}

func (o Objection) question(need Need) string {
	want, why := o.Predicate(), o.Reason
	agent, _, _ := strings.Cut(strings.TrimPrefix(o.Message, "Permission denied: "), " ")
	rules := "the policy of " + agent
	switch need := need.(type) {
	case RelationNeed:
		want, why = describeRelation(NarrowestRelation(need.AnyOf)), strings.Replace(why, "no relation covers it", rules+" does not list it", 1)
	case AccessNeed:
		if o.Ground == MissingGrant {
			grant := need.narrowestGrant(o.capability, o.resource)
			want, why = describeAccess(grant, o.resource.Name), strings.Replace(why, "no grant covers it"+grant.DescribeRequests(), rules+" does not grant that", 1)
			if need.isRoot(o.resource) {
				want += " and the files in it"
			} else if need.Request.HasRepo() && need.Request.Branch == AnyBranch {
				want += ", on any branch"
			}
		}
	}
	want = strings.Replace(strings.TrimPrefix(want, "requires a person's yes to "), " path:", " ", 1)
	why = strings.NewReplacer("the policy lists ", rules+" lists ", "carved out by", "that is carved out by").Replace(why)
	return text.Printable("May the agent " + want + "? " + strings.ToUpper(why[:min(1, len(why))]) + why[min(1, len(why)):] + ".")
}

// Describe says, in the words of [Questions], each thing that the leave lets an agent do.
func (l Leave) Describe() (things []string) {
	for _, permission := range l.Relations {
		things = append(things, describeRelation(permission))
	}
	for _, grant := range l.Grants {
		for _, pattern := range grant.Paths.Allow {
			name, below := text.SplitGlob(pattern)
			if below != "" {
				name += " and the files in it"
			}
			if grant.Allowed.Contains(rawx.Action) {
				name += ", which can change files there"
			}
			things = append(things, describeAccess(grant, name))
		}
		for _, name := range slices.Concat(grant.Hosts.Allow, grant.Endpoints.Allow) {
			things = append(things, describeAccess(grant, name))
		}
	}
	return things
}

func describeRelation(p rebac.Permission) string {
	switch p.Object.Type {
	case rebac.Tool:
		return "use the tool " + p.Object.ID
	case rebac.Executable:
		return "run the program " + p.Object.ID
	default:
		return "have " + string(p.Relation) + " on " + p.Object.String()
	}
}

// describeAccess takes a grant of one resource, and its name.
func describeAccess(grant Grant, name string) string {
	verbs := map[rawx.Capabilities]string{rawx.Read: "read from", rawx.Write: "write to", rawx.Action: "make changes on", rawx.Execute: "run code of its own on"}
	if len(grant.Paths.Allow) > 0 {
		verbs = map[rawx.Capabilities]string{rawx.Read: "read", rawx.Write: "write", rawx.Action: "run the code in", rawx.Execute: "run code of its own in"}
	} else if len(grant.Endpoints.Allow) > 0 {
		verbs[rawx.Action] = "act through"
	}
	var wanted []string
	for capability := range grant.Allowed.Each() {
		wanted = append(wanted, verbs[capability])
	}
	return strings.Join(wanted, " and ") + " " + name + strings.Replace(grant.DescribeRequests(), " on branch "+NoBranch, " that move no branch", 1)
}
