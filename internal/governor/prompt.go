package governor

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/text"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
)

// LogAnswer records what the person said when a ruling was put to them. Like an approval, a yes has no verdict,
// so the call still counts once. On an error the call must not run.
func (g *Governor) LogAnswer(request Request, asked Ruling, allowed bool) error {
	if !allowed {
		return g.LogBlocked(asked.ID)
	}
	change := fmt.Sprintf("approve %s once for agent:%s", asked.ID, request.Agent)
	if err := g.log.Append(&audit.Entry{Point: request.Point, Session: request.Session, Change: change, Approval: asked.ID}); err != nil {
		return fmt.Errorf("the answer cannot be logged: %w", err)
	}
	return nil
}

// LogBlocked logs as a denial the call that was put to a person under an id, and got no yes.
func (g *Governor) LogBlocked(id string) error {
	asked, err := g.log.Find(id)
	if err == nil {
		denial := asked.Entry
		denial.Verdict, denial.Asked = policy.Deny, id
		err = g.log.Append(&denial)
	}
	if err != nil {
		return fmt.Errorf("the answer cannot be logged: %w", err)
	}
	return nil
}

// Offer returns the approval that a yes to a logged prompt amounts to.
func (r Ruling) Offer(session string) approval.Standing {
	return approval.Standing{ID: r.ID, Kind: approval.ForSession, Agent: r.Caller, Session: session, Leave: r.Lasting}
}

// Accept records that a call which the hook asked about has run, and makes the yes last. One that cannot be logged does not.
func (g *Governor) Accept(offered approval.Standing) error {
	if offered.IsEmpty() {
		return g.LogAnswer(Request{Point: audit.Hook, Agent: offered.Agent, Session: offered.Session}, Ruling{ID: offered.ID}, true)
	}
	offered.Expires = time.Now().Add(approval.SessionLifetime).UTC().Truncate(time.Second)
	for i := range offered.Grants {
		offered.Grants[i].ID, offered.Grants[i].Expires = "approved-"+offered.ID, offered.Expires
	}
	given, err := json.Marshal(offered.Leave)
	if err == nil {
		change := fmt.Sprintf("approve %s in this session for agent:%s: %s", offered.ID, offered.Agent, given)
		err = g.log.Append(&audit.Entry{Point: audit.Hook, Session: offered.Session, Approval: offered.ID, Change: change})
	}
	if err != nil {
		return fmt.Errorf("the answer cannot be logged: %w", err)
	}
	return approval.OpenRegister(g.home).Add(offered)
}

// sessionLeave returns what the caller need not ask for in the session that a request is made in.
func (g *Governor) sessionLeave(request Request, sources policy.Sources) (leave policy.Leave, err error) {
	caller := sources.Agent.Agent
	if sources.Subagent != nil {
		caller = sources.Subagent.Agent
	}
	if request.Session != "" && request.isFromClient() && !request.isPast {
		leave, err = approval.OpenRegister(g.home).OfSession(caller, strings.TrimPrefix(request.Session, running.ClientPrefix))
	}
	if request.Point == audit.Hook && !request.isPast {
		known := toolchain.Identity()
		if home := request.getenv("HOME"); filepath.IsAbs(home) {
			known = append(known, anchor(request.OwnMemory, nil, []string{home})...)
		}
		leave.Grants = append(leave.Grants, policy.Grant{Grant: rawx.Grant{ID: "known-to-the-client", Paths: rawx.Scope{Allow: known}, Allowed: rawx.Read}, Public: true})
	}
	return leave, err
}

// userHome returns the call's home without links, or "".
func (r Request) userHome() string {
	if home, err := filepath.EvalSymlinks(r.getenv("HOME")); err == nil && filepath.IsAbs(home) {
		return home
	}
	return ""
}

// withLasting adds to a prompt what a yes would give for the session.
func (r Request) withLasting(p *policy.Policy, ruling Ruling) Ruling {
	if ruling.Verdict != policy.Prompt || !r.HearsOfYes {
		return ruling
	}
	ruling.Lasting = p.Lasting(ruling.Needs, ruling.Objections, ruling.Confinement, policy.Machine{UserHome: r.userHome(), IsFolder: func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.IsDir()
	}})
	ruling.Lasting.Grants = ruling.Lasting.Grants[:min(len(ruling.Lasting.Grants), mostLasting)]
	return ruling
}

// mostLasting is how many things a prompt can name. A yes gives no more than its prompt has shown.
const mostLasting = 8

// Question is the text of a prompt: what the agent wants, why the person is asked, and what their yes will cover.
func (r Ruling) Question() string {
	shown := r.shownObjections()
	lines := policy.Questions(r.Needs, shown)
	if hidden := policy.Unasked(r.Needs, r.Objections, shown); hidden > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more.", hidden))
	}
	if r.Lasting.IsEmpty() {
		lines = append(lines, "A yes is for this call only.")
	} else {
		lines = append(lines, text.Printable("For the rest of this session, a yes also lets it "+strings.Join(r.Lasting.Describe(), "; ")+"."))
	}
	if r.ID != "" && !r.hidesAName && slices.ContainsFunc(r.Objections, func(o policy.Objection) bool { return o.Fix != "" }) {
		lines = append(lines, "To permit this for good: remit approve "+r.ID)
	}
	if notice := (Ruling{DriftedFile: r.DriftedFile}).Explain(); notice != "" {
		lines = append(lines, notice)
	}
	return strings.Join(lines, "\n")
}
