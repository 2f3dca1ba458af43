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
}

// Predicate returns what the message says of the agent: "requires read on path:/app/.env".
func (o Objection) Predicate() string {
	_, predicate, _ := strings.Cut(strings.TrimPrefix(o.Message, "Permission denied: "), " ")
	return predicate
}

func (q *inquiry) object(ground Ground, denied, predicate, reason, fix string) {
	q.decision.Objections = append(q.decision.Objections, Objection{
		Ground:  ground,
		Need:    q.position,
		Denied:  text.Printable(denied),
		Message: text.Printable("Permission denied: agent:" + q.Agent + " " + predicate),
		Reason:  text.Printable(reason),
		Fix:     text.Printable(fix),
	})
}

func (q *inquiry) refuse(refusal Refusal, note string) {
	predicate := "made a call that Remit cannot judge"
	if refusal == Spoofing {
		predicate = "may not change REMIT_* or RAVI_* variables"
	}
	q.object(Refused, string(refusal), predicate, note, "")
}

func (q *inquiry) objectToRelation(anyOf rebac.Requirement) {
	named, narrowest := anyOf[0], NarrowestRelation(anyOf)
	predicate := fmt.Sprintf("requires %s on %s", named.Relation, named.Object)
	if named == rebac.Superadmin() {
		// Left to the agent's mode, this would let an observed agent rewrite its own policy.
		q.object(SelfProtection, named.Object.String(), predicate, "only a superadmin or a person may do this", "")
		return
	}
	fix := ""
	if narrowest.Validate() == nil {
		fix = GrantRelationCommand(rebac.Entity{Type: rebac.Agent, ID: q.Agent}, narrowest)
	}
	q.object(MissingRelation, named.Object.String(), predicate, "no relation covers it", fix)
}

func (q *inquiry) objectToCommand(ground Ground, command *Command, rule string) {
	predicate, section := "may never run", "never"
	if ground == ConfirmRule {
		predicate, section = "requires a person's yes to run", "confirm"
	}
	reason := fmt.Sprintf("the policy lists `%s` under %s", rule, section)
	if command.Open {
		reason += ", and a word of this command cannot be known"
	}
	q.object(ground, "command:"+command.String(), predicate+" `"+rule+"`", reason, "")
}

func (q *inquiry) objectToWrite(file rawx.Resource, pattern string) {
	q.object(ConfirmRule, file.String(), "requires a person's yes to write "+file.String(),
		"the policy lists "+pattern+" under confirm", "")
}

func (q *inquiry) objectToMissing(need *Need, resource rawx.Resource, result rawx.Result) {
	reason := "no grant covers it"
	if len(result.CarvedOutOf) > 0 {
		reason = "carved out by grant " + strings.Join(result.CarvedOutOf, ", ")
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
	isRoot := need.Tree != nil && resource.Name == need.Resource.Name
	grant := NarrowestGrant(result.Missing, resource, isRoot)
	q.objectToAccess(MissingGrant, result.Missing, resource, reason, AddGrantCommand(q.Agent, grant))
}

func (q *inquiry) objectToAccess(ground Ground, missing rawx.Capabilities, resource rawx.Resource, reason, fix string) {
	if len(resource.Aliases) > 0 {
		reason += "; reached through " + resource.Aliases[0]
	}
	if missing == 0 {
		q.object(ground, resource.String(), "may not touch "+resource.String(), reason, fix)
	}
	for capability := range missing.Each() {
		q.object(ground, resource.String(), fmt.Sprintf("requires %s on %s", capability, resource), reason, fix)
	}
}

func abridge(word string) string {
	const longest = 60
	if runes := []rune(word); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return word
}
