package console

import (
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/audit"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rebac"
)

// mostNeedsShown keeps a glob of thousands of files from flooding the page. Unmet needs come first.
const mostNeedsShown = 200

// detail is one call, opened.
type detail struct {
	row
	Dir     string            `json:"dir"`
	Session string            `json:"session"`
	Sandbox audit.Confinement `json:"sandbox"`
	Grants  string            `json:"grants"`
	// Pieces spell out the subject, with each need on its word.
	Pieces    []piece    `json:"pieces"`
	Needs     []needView `json:"needs"`
	MoreNeeds int        `json:"moreNeeds"`
	// Once and Lasting are set for a logged call that was not allowed.
	Once    *offer `json:"once,omitempty"`
	Lasting *offer `json:"lasting,omitempty"`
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

// offer is what approving a denial would give, or why it cannot be done.
type offer struct {
	Gives   []string `json:"gives"`
	Refusal string   `json:"refusal"`
	// IsPartial is set if a `confirm` rule would still stop the call.
	IsPartial bool `json:"partial"`
}

// shortener writes paths as the agent's policy file would.
type shortener struct {
	projects []string
	home     string
}

func (c *console) shortenerFor(agent string) shortener {
	home, _ := os.UserHomeDir()
	if p, err := c.governor.Policy(agent); err == nil {
		return shortener{p.Projects, home}
	}
	return shortener{home: home}
}

func (s shortener) path(name string) string {
	return text.Printable(text.ShortPath(name, s.projects, s.home))
}

func (c *console) describe(e *audit.Entry) detail {
	short := c.shortenerFor(e.Agent)
	d := detail{
		row: rowOf(e), Dir: shortener{home: short.home}.path(e.Dir), Session: text.Printable(e.Session), Sandbox: e.Sandbox,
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

func viewOf(need policy.Need, objections []policy.Objection, short shortener) needView {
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
	if view.Object = short.path(view.Object); need.Tree != nil {
		view.Object += " and all below"
	}
	var reasons []string
	for _, objection := range objections[:min(len(objections), 8)] {
		reason := objection.Reason
		for _, project := range short.projects {
			reason = strings.ReplaceAll(reason, " "+project+"/", " ./")
		}
		if file, isPath := strings.CutPrefix(objection.Denied, "path:"); isPath && file != need.Resource.Name {
			reason = short.path(file) + ": " + reason
		}
		if view.Ground = objections[0].Ground; !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	view.Label, view.Reason = text.Printable(view.Label), text.PrintableLines(strings.Join(reasons, "\n"))
	return view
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
		d.Once = short.offer(c.governor.PlanApproval(&record.Entry, governor.Term{Once: true}))
		d.Lasting = short.offer(c.governor.PlanApproval(&record.Entry, governor.Term{}))
	}
	return d, nil
}

func (s shortener) offer(approval governor.Approval, err error) *offer {
	o := &offer{Gives: []string{}, IsPartial: len(approval.Remaining) > 0}
	if err != nil {
		o.Refusal = text.PrintableLines(err.Error())
	}
	for _, permission := range approval.Relations {
		label, object := describePermission(permission)
		o.Gives = append(o.Gives, label+" "+s.path(object))
	}
	for _, grant := range approval.Grants {
		words := strings.Join(grant.Allowed.Names(), " + ") + " on " + s.path(slices.Concat(grant.Paths.Allow, grant.Hosts.Allow, grant.Endpoints.Allow)[0])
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
	term, isKnown := map[string]governor.Term{
		"once": {Once: true}, "hour": {Expires: time.Now().Add(time.Hour).UTC().Truncate(time.Second)}, "lasting": {},
	}[body.Term]
	if !isKnown {
		return nil, badRequest(errors.New("term is once, hour or lasting"))
	}
	approval, err := c.governor.Approve(r.PathValue("id"), term)
	if err != nil {
		return nil, failure{http.StatusConflict, err}
	}
	return c.shortenerFor(approval.Subject.ID).offer(approval, nil), nil
}
