package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/approve"
)

// offer is what approving a denial would give, or why it cannot be done.
type offer struct {
	Gives   []string `json:"gives"`
	Refusal string   `json:"refusal"`
	// IsPartial is set if a `confirm` rule would still stop the call.
	IsPartial bool `json:"partial"`
	AnyCode   bool `json:"anyCode"`
}

func (s shortener) offer(approval approve.Approval, err error) *offer {
	o := &offer{Gives: []string{}, IsPartial: len(approval.Remaining) > 0, AnyCode: approval.AnyCode}
	if err != nil {
		o.Refusal = text.PrintableLines(err.Error())
	}
	for _, permission := range approval.Relations {
		label, object := describePermission(permission)
		o.Gives = append(o.Gives, label+" "+s.path(object))
	}
	for _, grant := range approval.Grants {
		words := strings.Join(grant.Allowed.Names(), " + ") + " on " + s.path(slices.Concat(grant.Paths.Allow, grant.Hosts.Allow, grant.Endpoints.Allow)[0]) + grant.DescribeRequests()
		var carvedOut []string
		for _, pattern := range slices.Concat(grant.Paths.Deny, grant.Hosts.Deny, grant.Endpoints.Deny) {
			carvedOut = append(carvedOut, s.path(pattern))
		}
		if carvedOut != nil {
			words += " but not " + strings.Join(carvedOut, " or ")
		}
		if grant.When != "" {
			words += ", in the sandbox"
		}
		o.Gives = append(o.Gives, words)
	}
	return o
}

func (c *console) approve(r *http.Request) (*offer, error) {
	body, err := readBody[struct{ Term string }](r)
	if err != nil {
		return nil, err
	}
	term, isKnown := map[string]approve.Term{
		"once": {Once: true}, "hour": {Expires: time.Now().Add(time.Hour).UTC().Truncate(time.Second)}, "lasting": {},
	}[body.Term]
	if !isKnown {
		return nil, badRequest(errors.New("term is once, hour or lasting"))
	}
	approval, err := approve.Denial(c.governor, r.PathValue("id"), term)
	if err != nil {
		return nil, failure{http.StatusConflict, err}
	}
	return c.shortenerFor(approval.Subject.ID).offer(approval, nil), nil
}
