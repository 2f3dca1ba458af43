package policy

import (
	"slices"

	"example.com/remit/rawx"
)

// Confirms reports whether `confirm.writes` covers a file.
func (p *Policy) Confirms(file rawx.Resource) bool {
	return slices.ContainsFunc(p.layers, func(l layer) bool { return slices.ContainsFunc(l.matched.Confirm.Writes, file.MatchesAnyName) })
}

func (q *inquiry) examinePushed(need *AccessNeed) {
	file := need.Resource
	o := Objection{Ground: ConfirmRule, Denied: file.String()}
	if i := slices.IndexFunc(q.matched.Confirm.Writes, file.MatchesAnyName); i >= 0 {
		o.Reason = "the policy lists " + q.Confirm.Writes[i] + " under confirm, and the work tree has not had this content"
		q.object(o, "requires a person's yes to push a change to "+file.String())
	} else if len(q.Confirm.Writes) > 0 && slices.Contains(q.Projects, file.Name) {
		o.Reason = need.Note
		q.object(o, "requires a person's yes to push what may change a file under confirm.writes")
	}
}
