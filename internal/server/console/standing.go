package console

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/approve"
)

// standing is an approval that is in force.
type standing struct {
	// ID is that of the call which it answered.
	ID      string        `json:"id"`
	Kind    approval.Kind `json:"kind"`
	Agent   string        `json:"agent"`
	Session string        `json:"session"`
	Expires time.Time     `json:"expires,omitzero"`
	Lets    string        `json:"lets"`
}

func (c *console) approvals(*http.Request) ([]standing, error) {
	all, err := approve.List(c.governor)
	return viewStanding(all), err
}

func (c *console) revoke(r *http.Request) ([]standing, error) {
	revoked, err := approve.Revoke(c.governor, r.PathValue("id"))
	if err != nil {
		return nil, failure{http.StatusConflict, err}
	}
	return viewStanding(revoked), nil
}

func viewStanding(all []approval.Standing) []standing {
	views := []standing{}
	for _, s := range all {
		lets := cmp.Or(strings.Join(s.Describe(), "; "), "make that call again")
		views = append(views, standing{s.ID, s.Kind, text.Printable(s.Agent), text.Printable(s.Session), s.Expires, text.Printable(lets)})
	}
	return views
}
