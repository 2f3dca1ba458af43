package doctor

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/policy"
)

// examineLogins says which of the person's logins the proxy can lend, and which keys it may send.
func (r *Report) examineLogins(p *policy.Policy) {
	var found, missing []string
	for _, login := range sandbox.Logins(p, os.Environ()) {
		if login.Source != "" {
			found = append(found, login.Host+" ("+login.Source+")")
		} else {
			missing = append(missing, login.Host)
		}
	}
	if found != nil {
		r.add(OK, "logins", "the agent can be lent, and never holds, your login for "+strings.Join(found, ", "), "")
	}
	if missing != nil {
		r.add(OK, "logins", "git has no login for "+strings.Join(slices.Compact(missing), ", ")+", so only what is public there can be fetched", "")
	}
	if keys := p.SentKeys(); keys != nil {
		r.add(OK, "logins", "the proxy puts in the real value of "+strings.Join(keys, ", "), "")
	}
}
