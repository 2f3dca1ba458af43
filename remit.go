// Package remit lets a host application ask whether an agent may do something, and change what it may.
//
// A [Governor] decides by the policy that the remit command manages, and
// writes each decision to the same audit log. It sees a grant or a revoke on
// its next call, and needs no daemon.
//
// Every method fails closed: with an error comes a Decision that does not allow.
//
// What this package, [rawx] and [rebac] export keeps working in later releases.
// A struct may gain fields, so name them in a literal.
package remit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rebac"
)

// Governor decides and logs for one home. It is safe for concurrent use.
type Governor struct {
	inner *governor.Governor
}

// Open returns the governor of a home, the folder that holds the store and the
// log. An empty home means the remit command's: $REMIT_HOME, or else remit/ in
// the XDG state folder. Nothing is read until the first question, and in a home
// with no policy, no agent holds anything.
func Open(home string) (*Governor, error) {
	var err error
	if home == "" {
		home, err = governor.DefaultHome()
	} else {
		home, err = filepath.Abs(home)
	}
	if err != nil {
		return nil, fmt.Errorf("remit: %w", err)
	}
	return &Governor{governor.Open(home)}, nil
}

// Close releases the store and the log.
func (g *Governor) Close() error { return g.inner.Close() }

// Caller is who asks: an [Agent] or the [Operator]. The zero Caller is neither, and is an error to use.
type Caller struct {
	scope      rebac.Caller
	isOperator bool
}

// Agent returns the agent with this id.
func Agent(id string) Caller { return Caller{scope: rebac.Caller{Agent: id}} }

// Operator returns the person in charge, who may do anything and is not logged.
func Operator() Caller { return Caller{isOperator: true} }

// InSession returns the caller at work in the session with this name and key. Either may be empty.
func (c Caller) InSession(name, key string) Caller {
	c.scope.SessionName, c.scope.SessionKey = name, key
	return c
}

// ErrNoAgent is returned for a Caller whose agent id is empty. A missing id is never taken for the operator.
var ErrNoAgent = errors.New("remit: the agent's id is empty")

// Verdict is what a client's hook would do with a call.
type Verdict string

// The verdicts. Only a tool call meets the agent's mode, and so can get Ask or WouldDeny.
const (
	Allow = Verdict(policy.Allow)
	// Ask is for a call that ask mode puts to a person.
	Ask  = Verdict(policy.Prompt)
	Deny = Verdict(policy.Deny)
	// WouldDeny is a denial that observe mode only logs.
	WouldDeny = Verdict(policy.WouldDeny)
)

// Decision is the answer to one question.
type Decision struct {
	// Allowed is set for the verdicts Allow and WouldDeny.
	Allowed bool
	// Verdict is empty with an error.
	Verdict Verdict
	// Approvable is set if the call is not allowed and a person's yes would do: see [Governor.ApproveOnce].
	// No yes answers `never`, self-protection or a fleet's policy.
	Approvable bool
	// Deferred is set for an allowed tool call on which a hook would leave the last word
	// to the client's own rules: any in observe mode, and one that runs code in ask mode.
	Deferred bool
	// ID names the decision in the audit log. It is empty for the operator.
	ID string
	// Denials lists every unmet need. In observe mode a tool call can have some and still be allowed.
	Denials []Denial
}

// Denial is one unmet need.
type Denial struct {
	// Denied is what was refused, such as "group:daemon" or "path:/app/.env".
	Denied string
	// Message has the form "Permission denied: agent:dev requires execute on group:daemon".
	Message string
	// Reason tells a person why, as in "carved out by grant project". Its wording may change.
	Reason string
	// Fix is the narrowest command that would permit it. It is empty if none would.
	Fix string
}

// ask decides a direct question. Modes say what a client does with an answer, so they play no part here.
func (g *Governor) ask(caller Caller, input analysis.Input, needs ...policy.Need) (Decision, error) {
	return g.decide(caller, governor.Request{Input: input, Needs: needs, AsIfEnforcing: true})
}

func (g *Governor) decide(caller Caller, request governor.Request) (Decision, error) {
	if caller.isOperator {
		return Decision{Allowed: true, Verdict: Allow}, nil
	}
	if caller.scope.Agent == "" {
		return Decision{}, ErrNoAgent
	}
	request.Point, request.Agent, request.Scope = audit.Library, caller.scope.Agent, &caller.scope
	request.Getenv = os.Getenv
	request.Session = cmp.Or(caller.scope.SessionName, caller.scope.SessionKey)
	ruling, err := g.inner.Enforce(request)
	if err != nil {
		return Decision{}, fmt.Errorf("remit: %w", err)
	}
	decision := Decision{
		Allowed: ruling.Verdict.Passes(), Verdict: Verdict(ruling.Verdict), Approvable: ruling.IsApprovable(), Deferred: ruling.Deferred, ID: ruling.ID,
	}
	for _, objection := range ruling.Objections {
		decision.Denials = append(decision.Denials, Denial{
			Denied: objection.Denied, Message: objection.Message, Reason: objection.Reason, Fix: objection.Fix,
		})
	}
	return decision, nil
}
