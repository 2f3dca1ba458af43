package governor

import (
	"fmt"

	"example.com/remit/internal/state/audit"
)

// LogAnswer records what the person said when a ruling was put to them. Like an approval, the line has no verdict,
// so the call still counts once. On an error the call must not run.
func (g *Governor) LogAnswer(request Request, asked Ruling, allowed bool) error {
	answer := &audit.Entry{Point: request.Point, Session: request.Session, Change: fmt.Sprintf("decline %s for agent:%s", asked.ID, request.Agent)}
	if allowed {
		answer.Change, answer.Approval = fmt.Sprintf("approve %s once for agent:%s", asked.ID, request.Agent), asked.ID
	}
	if err := g.log.Append(answer); err != nil {
		return fmt.Errorf("the answer cannot be logged: %w", err)
	}
	return nil
}
