package hook

import (
	"fmt"
	"os"
	"slices"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/enforce/launcher/prefix"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
)

// hasLauncher reports whether the client starts its shell commands through the launcher of this home.
func (o options) hasLauncher(home string) bool {
	return o.protocol.Prefix != nil && os.Getenv(o.protocol.PrefixVariable) == prefix.Path(home, o.client.Name)
}

// announce tells the launcher what it needs to know of a call that was not denied.
func (o options) announce(home string, e *protocol.Event, ruling governor.Ruling, call record.Record, leavesRecord bool) error {
	session := record.OpenSession(home, o.client.Name, e.Session)
	if call.Subagents != nil {
		if err := session.AddSubagent(e.SubagentID, e.Subagent); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(e.Calls, func(c analysis.Call) bool { return c.Tool == "Skill" }) {
		return session.BeginSkill(e.SubagentID)
	}
	if err := session.EndSkill(e.SubagentID); err != nil || !e.IsShellCall() {
		return err
	}
	if _, err := os.Stat(prefix.Path(home, o.client.Name)); err != nil {
		return fmt.Errorf("the launcher is gone (%w): run `remit install %s`", err, o.client.Name)
	}
	if !leavesRecord {
		return nil
	}
	return session.Leave(e.SubagentID, e.Dir, shellCommand(e, ruling), call)
}

// needsRecord is false for a call that is expected to stay in the client's own sandbox.
// Should it start outside after all, the launcher then judges it again, and can put it in Remit's.
func needsRecord(position sandboxing.Position, offer policy.Offer, call record.Record) bool {
	mayUseOwn := call.Place == policy.Unsandboxed && !offer.Unsupported && call.Approved == nil
	return position != sandboxing.Inside && (position != sandboxing.Unsure || !mayUseOwn)
}

// noteUngoverned warns of a session that begins above a governed project, whose files its calls can reach.
func (o options) noteUngoverned(home string, e *protocol.Event) protocol.Reply {
	if e.Name == "" || e.Name != o.protocol.SessionStart {
		return nil
	}
	bindings, _ := binding.Load(home) // They have just been read.
	for _, bound := range bindings {
		if bound.Client == o.client.Name && fspath.Within(e.Dir, bound.Project) {
			return o.protocol.Notice(e.Name, text.Printable(fmt.Sprintf(
				"Remit: this session began above %s, and is not governed. Start it there, or run `remit init --global` to govern every folder", bound.Project)))
		}
	}
	return nil
}

// noteEvent answers an event that is about the session. There is no call to block, so a failure is only told.
func (o options) noteEvent(g *governor.Governor, e *protocol.Event) protocol.Reply {
	session := record.OpenSession(g.Home(), o.client.Name, e.Session)
	if e.Name == o.protocol.SubagentStop {
		_ = session.RemoveSubagent(e.SubagentID) // One that stays on the list only makes the launcher stricter.
		return nil
	}
	record.Prune(g.Home())
	approval.PrunePrompts(g.Home())
	_ = undo.Prune(g.Home()) // The next session tries again.
	_, _ = g.PruneLog()      // As above.
	notice, err := "", e.Err
	if err == nil && o.project != "" && o.hasLauncher(g.Home()) {
		err = session.SetProject(o.project)
	}
	if err == nil {
		notice, err = g.Notice(o.agent)
	}
	if err != nil {
		notice = "calls will be blocked: " + text.Printable(err.Error())
	}
	if notice == "" {
		return nil
	}
	return o.protocol.Notice(e.Name, "Remit: "+notice)
}
