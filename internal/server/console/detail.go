package console

import (
	"net/http"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/approve"
	"example.com/remit/rebac"
)

// mostNeedsShown keeps a glob of thousands of files from flooding the page. Unmet needs come first.
const mostNeedsShown = 200

// detail is one call, opened.
type detail struct {
	row
	Dir     string       `json:"dir"`
	Session string       `json:"session"`
	Sandbox policy.Place `json:"sandbox"`
	Grants  string       `json:"grants"`
	// Pieces spell out the subject, with each need on its word.
	Pieces    []piece    `json:"pieces"`
	Needs     []needView `json:"needs"`
	MoreNeeds int        `json:"moreNeeds"`
	// Once and Lasting are set for a logged call that was not allowed.
	Once    *offer `json:"once,omitempty"`
	Lasting *offer `json:"lasting,omitempty"`
	// Standing are the approvals in force that answered it.
	Standing []standing `json:"standing,omitzero"`
}

type needView struct {
	// Label is "read", "run" or the like, and Object what that is needed on.
	Label  string `json:"label"`
	Object string `json:"object"`
	// Ground and Reason are those of its objections, and are empty if it was met.
	Ground policy.Ground `json:"ground"`
	Reason string        `json:"reason"`

	word string
}

func (c *console) describe(e *audit.Entry) detail {
	short := c.shortenerFor(e.Agent)
	d := detail{
		row: rowOf(e), Dir: short.folder(e.Dir), Session: text.Printable(e.Session), Sandbox: e.Sandbox,
		Grants: text.Printable(strings.Join(e.Grants, ", ")), Needs: []needView{},
	}
	objections := map[int][]policy.Objection{}
	for _, objection := range e.Objections {
		objections[objection.Need] = append(objections[objection.Need], objection)
	}
	var met []needView
	for i, need := range e.Needs {
		if objections[i] != nil {
			d.Needs = append(d.Needs, viewOf(need, objections[i], short))
		} else if need.Command == nil && !need.Suspected {
			met = append(met, viewOf(need, nil, short))
		}
	}
	d.Needs = append(d.Needs, met...)
	d.MoreNeeds = max(0, len(d.Needs)-mostNeedsShown)
	d.Needs = d.Needs[:len(d.Needs)-d.MoreNeeds]
	d.Pieces = mark(e.Subject(), d.Needs)
	return d
}

func viewOf(need audit.Need, objections []policy.Objection, short shortener) needView {
	view := needView{word: need.Word}
	switch {
	case need.Refusal != "":
		view.Label, view.Object = "refused", string(need.Refusal)
	case need.Command != nil:
		view.Label, view.Object = string(objections[0].Ground), need.Command.String()
	case len(need.AnyOf) > 0:
		view.Label, view.Object = describePermission(need.AnyOf[0])
	default:
		view.Label, view.Object = strings.Join(need.Capabilities.Names(), " + "), need.Resource.Name
	}
	view.Object = short.path(view.Object)
	if need.Tree != nil {
		view.Object += " and all below"
	}
	view.Label = text.Printable(view.Label)
	if len(objections) > 0 {
		view.Ground, view.Reason = objections[0].Ground, reasonsAgainst(need, objections, short)
	}
	return view
}

// reasonsAgainst returns the first few reasons, one to a line. One about a file below the need's own names that file.
func reasonsAgainst(need audit.Need, objections []policy.Objection, short shortener) string {
	const mostShown = 8
	var reasons []string
	for _, objection := range objections[:min(len(objections), mostShown)] {
		reason := objection.Reason
		for _, project := range short.projects {
			reason = strings.ReplaceAll(reason, " "+project+"/", " ./")
		}
		if file, isPath := strings.CutPrefix(objection.Denied, "path:"); isPath && file != need.Resource.Name {
			reason = short.path(file) + ": " + reason
		}
		if !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return text.PrintableLines(strings.Join(reasons, "\n"))
}

func describePermission(p rebac.Permission) (label, object string) {
	switch p.Object.Type {
	case rebac.Executable:
		return "run", p.Object.ID
	case rebac.Tool:
		return "use", p.Object.ID
	default:
		return string(p.Relation), p.Object.String()
	}
}

func (c *console) entry(r *http.Request) (detail, error) {
	record, err := c.governor.Log().Find(r.PathValue("id"))
	if err != nil {
		return detail{}, failure{http.StatusNotFound, err}
	}
	d := c.describe(&record.Entry)
	if record.Verdict != "" && record.Verdict != policy.Allow {
		short := c.shortenerFor(record.Agent)
		d.Once = short.offer(approve.Plan(c.governor, &record.Entry, approve.Term{Once: true}))
		d.Lasting = short.offer(approve.Plan(c.governor, &record.Entry, approve.Term{}))
		all, _ := approve.List(c.governor) // The offers name a store that cannot be read.
		d.Standing = slices.DeleteFunc(viewStanding(all), func(s standing) bool { return s.ID != record.ID })
	}
	return d, nil
}
