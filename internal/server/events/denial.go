// Package events turns denials in the audit log into the events of the relations specification.
package events

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// DeniedSubject is where denials are published.
const DeniedSubject = store.DeniedTopic

// Type is the kind of thing that was denied.
type Type string

// The first five are Ravi's.
const (
	Scope        Type = "scope"
	Tool         Type = "tool"
	Executable   Type = "executable"
	SessionScope Type = "session_scope"
	EnvSpoofing  Type = "env_spoofing"
	// Resource is a path, host or endpoint.
	Resource Type = "resource"
	// Command is a match of never.commands or confirm.commands.
	Command Type = "command"
	// Refused is a call that could not be judged.
	Refused Type = "refused"
)

// Denial is one denied call, described by its first unmet need.
type Denial struct {
	Type    Type   `json:"type"`
	AgentID string `json:"agentId"`
	Denied  string `json:"denied"`
	Reason  string `json:"reason"`
	Command string `json:"command,omitempty"`
	Detail  string `json:"detail,omitempty"`

	// ID is that of the audit line. With Host it identifies the event.
	ID      string      `json:"id"`
	Host    string      `json:"host"`
	Time    time.Time   `json:"time"`
	Point   audit.Point `json:"point"`
	Session string      `json:"session,omitempty"`
	Tool    string      `json:"tool,omitempty"`
	// Also lists the first few other things that the call was denied.
	Also []string `json:"also,omitempty"`
}

// Denials reads the entries that make events.
func Denials(cursor string) audit.Reader {
	return audit.Reader{Cursor: cursor, Filter: audit.Filter{Verdict: policy.Deny}, Skip: (*audit.Entry).IsTrial}
}

var hostname = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return name
})

// FromEntry returns the event of a denied call.
func FromEntry(entry *audit.Entry) Denial {
	const mostOthers, longestDetail = 10, 200
	denial := Denial{
		Type: Refused, AgentID: entry.Agent,
		ID: entry.ID, Host: hostname(), Time: entry.Time, Point: entry.Point, Session: entry.Session, Tool: entry.Tool,
	}
	for i, objection := range entry.Objections {
		if i == 0 {
			denial.Type, denial.Denied, denial.Reason = typeOf(objection.Denied), objection.Denied, objection.Message
		} else if objection.Denied != entry.Objections[i-1].Denied && len(denial.Also) < mostOthers {
			denial.Also = append(denial.Also, objection.Denied)
		}
	}
	if entry.Tool == "Bash" {
		denial.Detail = fmt.Sprintf("%.*s", longestDetail, entry.Input.Command)
	}
	if denial.Type == Scope {
		command := strings.TrimPrefix(strings.TrimPrefix(entry.Input.Command, "ravi "), "remit ")
		denial.Command = fmt.Sprintf("%.*s", longestDetail, command)
	}
	return denial
}

func typeOf(denied string) Type {
	switch kind, _, hasKind := strings.Cut(denied, ":"); {
	case denied == string(policy.Spoofing):
		return EnvSpoofing
	case !hasKind:
		return Refused
	case kind == string(rebac.Tool), kind == string(rebac.ToolGroup):
		return Tool
	case kind == string(rebac.Executable):
		return Executable
	case kind == string(rebac.Session):
		return SessionScope
	case kind == string(rawx.Path), kind == string(rawx.Host), kind == string(rawx.Endpoint):
		return Resource
	case kind == "command":
		return Command
	default:
		return Scope
	}
}
