package policy

import (
	"fmt"
	"slices"
	"strings"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Ground is the part of the policy that an objection rests on.
type Ground string

// The grounds, in the order in which the decision consults them.
const (
	Refused         Ground = "refused"
	SelfProtection  Ground = "self-protection"
	NeverRule       Ground = "never"
	MissingRelation Ground = "relation"
	MissingGrant    Ground = "grant"
	ConfirmRule     Ground = "confirm"
)

func (g Ground) rank() int {
	return slices.Index([]Ground{Refused, SelfProtection, NeverRule, MissingRelation, MissingGrant, ConfirmRule}, g)
}

// IsFinal reports whether objections on this ground deny in every mode.
func (g Ground) IsFinal() bool { return g.rank() <= NeverRule.rank() }

// Objection is one unmet need. Its texts are single lines, safe for a terminal.
type Objection struct {
	Ground Ground `json:"ground"`
	// Need is the position of the need among the call's needs.
	Need int `json:"need"`
	// Denied is what was refused: "tool:Bash", "path:/app/.env", "command:git push".
	Denied string `json:"denied"`
	// Message is the line "Permission denied: agent:ID requires … on …".
	Message string `json:"message"`
	Reason  string `json:"reason"`
	// Fix is the narrowest command that would permit it, if any would.
	Fix string `json:"fix,omitempty"`
	// ByFleet is set if the fleet's policy denies the call, so that nothing on this machine can permit it.
	ByFleet bool `json:"byFleet,omitempty"`

	// layer is the position of the layer that objects.
	layer int
	// capability and resource are what is lacking, for an objection to access.
	capability rawx.Capabilities
	resource   rawx.Resource
}

// IsFinal reports whether nothing that the person in charge can grant or approve answers the objection.
func (o Objection) IsFinal() bool { return o.Ground.IsFinal() || o.ByFleet }

// IsCarvedOut reports whether a grant's own deny is what stands in the way.
func (o Objection) IsCarvedOut() bool { return strings.HasPrefix(o.Reason, carvedOut) }

const carvedOut = "carved out by grant "

// Predicate returns what the message says of the agent: "requires read on path:/app/.env".
func (o Objection) Predicate() string {
	_, predicate, _ := strings.Cut(strings.TrimPrefix(o.Message, "Permission denied: "), " ")
	return predicate
}

// object raises an objection to the need being examined, or records that an approval waives it.
func (q *inquiry) object(o Objection, predicate string) {
	o.Need, o.layer = q.need, q.position
	o.Message = text.Printable("Permission denied: agent:" + q.Agent + " " + predicate)
	o.Denied, o.Reason, o.Fix = text.Printable(o.Denied), text.Printable(o.Reason), text.Printable(o.Fix)
	if q.isApproved && q.yields(o.Ground) {
		q.decision.Waived = append(q.decision.Waived, o)
	} else {
		q.decision.Objections = append(q.decision.Objections, o)
	}
}

func (q *inquiry) refuse(kind RefusalKind, note string) {
	predicate := "made a call that Remit cannot judge"
	if kind == Spoofing {
		predicate = "may not change REMIT_* or RAVI_* variables"
	}
	q.object(Objection{Ground: Refused, Denied: string(kind), Reason: note}, predicate)
}

func (q *inquiry) objectToRelation(anyOf rebac.Requirement) {
	named, narrowest := anyOf[0], NarrowestRelation(anyOf)
	o := Objection{Ground: MissingRelation, Denied: named.Object.String(), Reason: "no relation covers it"}
	if named == rebac.Superadmin() {
		// Left to the agent's mode, this would let an observed agent rewrite its own policy.
		o.Ground, o.Reason = SelfProtection, "only a superadmin or a person may do this"
	} else if narrowest.Validate() == nil {
		o.Fix = GrantRelationCommand(rebac.Entity{Type: rebac.Agent, ID: q.Agent}, narrowest)
	}
	q.object(o, fmt.Sprintf("requires %s on %s", named.Relation, named.Object))
}

func (q *inquiry) objectToCommand(ground Ground, command Command, rule string) {
	predicate, section := "may never run", "never"
	if ground == ConfirmRule {
		predicate, section = "requires a person's yes to run", "confirm"
	}
	reason := fmt.Sprintf("the policy lists `%s` under %s", rule, section)
	if command.Open {
		reason += ", and a word of this command cannot be known"
	}
	q.object(Objection{Ground: ground, Denied: "command:" + command.String(), Reason: reason}, predicate+" `"+rule+"`")
}

func (q *inquiry) objectToWrite(file rawx.Resource, pattern string) {
	q.object(Objection{Ground: ConfirmRule, Denied: file.String(), Reason: "the policy lists " + pattern + " under confirm"},
		"requires a person's yes to write "+file.String())
}

func (q *inquiry) objectToMissing(need *AccessNeed, resource rawx.Resource, result rawx.Result) {
	grant := q.keepingCarveOuts(need.narrowestGrant(result.Missing, resource))
	reason := "no grant covers it" + grant.DescribeRequests()
	if len(result.CarvedOutOf) > 0 {
		reason = carvedOut + strings.Join(result.CarvedOutOf, ", ")
	}
	if need.Cause != "" {
		reason += "; needed for " + string(need.Cause)
		if need.Word != "" {
			reason += " in `" + abridge(need.Word) + "`"
		}
	}
	if need.Note != "" {
		reason += "; " + need.Note
	}
	q.objectToAccess(Objection{Ground: MissingGrant, Reason: reason, Fix: AddGrantCommand(q.Agent, grant)}, result.Missing, resource)
}

// isRoot reports whether a resource is the folder of a recursive need.
func (n AccessNeed) isRoot(resource rawx.Resource) bool {
	return n.Tree != nil && resource.Name == n.Resource.Name
}

// objectToAccess raises an objection for each capability that is missing.
func (q *inquiry) objectToAccess(o Objection, missing rawx.Capabilities, resource rawx.Resource) {
	if o.Denied, o.resource = resource.String(), resource; len(resource.Aliases) > 0 {
		o.Reason += "; reached through " + resource.Aliases[0]
	}
	if missing == 0 {
		q.object(o, "may not touch "+o.Denied)
	}
	for o.capability = range missing.Each() {
		q.object(o, fmt.Sprintf("requires %s on %s", o.capability, o.Denied))
	}
}

func abridge(word string) string {
	const longest = 60
	if runes := []rune(word); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return word
}
