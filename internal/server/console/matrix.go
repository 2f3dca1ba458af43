package console

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

type agentName struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

func (c *console) agents(*http.Request) ([]agentName, error) {
	names := []agentName{}
	err := c.governor.View(func(tx *store.Tx) error {
		ids, err := tx.Agents()
		for _, id := range ids {
			names = append(names, agentName{id, text.Printable(id)})
		}
		return err
	})
	return names, err
}

// matrix is an agent's effective policy.
type matrix struct {
	Mode         policy.Mode `json:"mode"`
	Sandbox      bool        `json:"sandbox"`
	IsSuperadmin bool        `json:"superadmin"`
	Project      string      `json:"project"`
	HasCeiling   bool        `json:"hasCeiling"`
	Rows         []matrixRow `json:"rows"`
	// Relations are the names of what it holds, by type of object.
	Relations map[string][]string `json:"relations"`
	Never     []string            `json:"never"`
	Confirm   []string            `json:"confirm"`
}

// matrixRow is how a typical resource that one pattern matches is decided.
type matrixRow struct {
	Kind    rawx.Kind `json:"kind"`
	Pattern string    `json:"pattern"`
	// Sources name the rules that list the pattern.
	Sources []string  `json:"sources"`
	Expires time.Time `json:"expires,omitzero"`
	// Cells are for read, action, write and execute.
	Cells []cell `json:"cells"`
}

type cell string

const (
	allowed       cell = "allowed"
	sandboxedOnly cell = "sandboxed"
	needsAYes     cell = "confirm"
	denied        cell = "denied"
	forbidden     cell = "never"
)

// mostListed bounds each list of a policy's page.
const mostListed = 500

func (c *console) matrix(r *http.Request) (matrix, error) {
	p, err := c.policyOf(r.URL.Query().Get("agent"))
	if err != nil {
		return matrix{}, err
	}
	short := c.shortenerFor(p.Agent)
	m := matrix{
		Mode: cmp.Or(p.Mode, policy.Enforce), Sandbox: governor.WantsSandbox(p), IsSuperadmin: p.Held.IsSuperadmin(), HasCeiling: len(p.Ceilings) > 0,
		Rows: []matrixRow{}, Relations: map[string][]string{}, Never: []string{}, Confirm: []string{},
	}
	if len(p.Projects) > 0 {
		m.Project = short.folder(p.Projects[0])
	}
	for held := range p.Held.All() {
		kind := string(held.Object.Type)
		if count := len(m.Relations[kind]); count < mostListed {
			m.Relations[kind] = append(m.Relations[kind], short.path(held.Object.ID))
		} else if count == mostListed {
			m.Relations[kind] = append(m.Relations[kind], "… and more")
		}
	}
	rows := rowMaker{policy: p, short: short}
	for _, layer := range p.Layers() {
		rows.addLayer(layer)
		for _, rule := range layer.Never.Commands {
			m.Never = append(m.Never, text.Printable(rule))
		}
		for _, rule := range layer.Confirm.Commands {
			m.Confirm = append(m.Confirm, text.Printable(rule))
		}
	}
	m.Rows = append(m.Rows, rows.rows...)
	return m, nil
}

func (c *console) policyOf(agent string) (*policy.Policy, error) {
	p, err := c.governor.Policy(agent)
	if agent == "" || errors.Is(err, governor.ErrUnknownAgent) {
		return nil, failure{http.StatusNotFound, err}
	}
	return p, err
}

type rowMaker struct {
	policy *policy.Policy
	short  shortener
	rows   []matrixRow
}

func (m *rowMaker) addLayer(layer *policy.Policy) {
	for _, grant := range layer.Grants {
		for i, scope := range []rawx.Scope{grant.Paths, grant.Hosts, grant.Endpoints} {
			kind := []rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint}[i]
			m.add(kind, scope.Allow, grant.ID, grant.Expires)
			m.add(kind, scope.Deny, "carved out of "+grant.ID, grant.Expires)
		}
	}
	m.add(rawx.Path, layer.Confirm.Writes, "confirm", time.Time{})
	m.add(rawx.Path, layer.Never.Paths, "never", time.Time{})
	m.add(rawx.Path, layer.Never.Except, "excepted from never", time.Time{})
	m.add(rawx.Host, layer.Never.Hosts, "never", time.Time{})
}

func (m *rowMaker) add(kind rawx.Kind, patterns []string, source string, expires time.Time) {
	source = text.Printable(source)
	for _, pattern := range patterns {
		name := m.short.path(pattern)
		i := slices.IndexFunc(m.rows, func(row matrixRow) bool { return row.Kind == kind && row.Pattern == name })
		switch {
		case i < 0 && len(m.rows) < mostListed:
			row := matrixRow{Kind: kind, Pattern: name, Sources: []string{source}, Expires: expires}
			if resource, found := typical(kind, pattern); found {
				for capability := range rawx.All.Each() {
					row.Cells = append(row.Cells, m.decide(policy.Access(capability, resource)))
				}
			}
			m.rows = append(m.rows, row)
		case i >= 0 && !slices.Contains(m.rows[i].Sources, source):
			m.rows[i].Sources, m.rows[i].Expires = append(m.rows[i].Sources, source), time.Time{}
		}
	}
}

// typical returns a resource that stands for a pattern. It finds none for one that is too intricate.
func typical(kind rawx.Kind, pattern string) (rawx.Resource, bool) {
	if kind != rawx.Path {
		return sample.Resource(kind, pattern, nil), true
	}
	names, _ := sample.Paths([][]string{{pattern}}, func(string) bool { return true })
	if len(names) == 0 {
		return rawx.Resource{}, false
	}
	if strings.HasSuffix(pattern, "/**") {
		names[0] = path.Join(names[0], sample.Filler)
	}
	return rawx.Resource{Kind: kind, Name: names[0]}, true
}

func (m *rowMaker) decide(need policy.Need) cell {
	objections := func(confined bool) []policy.Objection {
		return policy.Decide(m.policy, []policy.Need{need}, policy.Circumstances{Confined: confined}).Objections
	}
	found := objections(false)
	switch {
	case len(found) == 0:
		return allowed
	case slices.ContainsFunc(found, func(o policy.Objection) bool { return o.Ground.IsFinal() }):
		return forbidden
	case !slices.ContainsFunc(found, func(o policy.Objection) bool { return o.Ground != policy.ConfirmRule }):
		return needsAYes
	case len(objections(true)) == 0:
		return sandboxedOnly
	default:
		return denied
	}
}
