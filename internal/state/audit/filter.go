package audit

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"example.com/remit/internal/policy"
)

// Filter selects entries. A field that is not set selects all.
type Filter struct {
	Agent   string
	Session string
	Point   Point
	Tool    string
	Verdict policy.Verdict
	// Since is included and Until is not.
	Since, Until time.Time
}

// Validate refuses a point or verdict that no entry could have.
func (f Filter) Validate() error {
	if !slices.Contains([]Point{"", Hook, Gateway, Sandbox, CLI, API, Library}, f.Point) {
		return fmt.Errorf("unknown point %q: use hook, gateway, sandbox, cli, api or library", f.Point)
	}
	if !slices.Contains([]policy.Verdict{"", policy.Allow, policy.Deny, policy.Prompt, policy.WouldDeny}, f.Verdict) {
		return fmt.Errorf("unknown verdict %q: use allow, deny, ask or would-deny", f.Verdict)
	}
	return nil
}

// Matches reports whether the entry passes the filter.
func (f Filter) Matches(entry *Entry) bool {
	return selects(f.Agent, entry.Agent) && selects(f.Session, entry.Session) && selects(f.Point, entry.Point) &&
		selects(f.Tool, entry.Tool) && selects(f.Verdict, entry.Verdict) && f.spans(entry.Time)
}

func selects[Name ~string](wanted, actual Name) bool { return wanted == "" || wanted == actual }

func (f Filter) spans(at time.Time) bool {
	return !at.Before(f.Since) && (f.Until.IsZero() || at.Before(f.Until))
}

// members returns JSON members that a line must hold to pass. Searching for them is many times faster
// than decoding it, and faster still from a rare byte, so they lack the key's first quote.
func (f Filter) members() (members [][]byte) {
	for key, value := range map[string]string{
		"agent": f.Agent, "session": f.Session, "point": string(f.Point), "tool": f.Tool, "verdict": string(f.Verdict),
	} {
		if value != "" {
			members = append(members, encodeMember(key, value)[len(`"`):])
		}
	}
	return members
}

func holdsAll(line []byte, members [][]byte) bool {
	for _, member := range members {
		if !bytes.Contains(line, member) {
			return false
		}
	}
	return true
}
