package console

import (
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
	Mode         policy.Mode        `json:"mode"`
	Sandbox      policy.SandboxMode `json:"sandbox"`
	IsSuperadmin bool               `json:"superadmin"`
	Project      string             `json:"project"`
	HasCeiling   bool               `json:"hasCeiling"`
	Rows         []matrixRow        `json:"rows"`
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
	own, short := p.Definition(), c.shortenerFor(p.Agent())
	m := matrix{
		Mode: own.Mode, Sandbox: p.SandboxMode(), IsSuperadmin: own.Held.IsSuperadmin(), HasCeiling: p.HasCeiling(),
		Rows: []matrixRow{}, Relations: map[string][]string{}, Never: []string{}, Confirm: []string{},
	}
	if len(p.Projects()) > 0 {
		m.Project = short.folder(p.Projects()[0])
	}
	for held := range own.Held.All() {
		kind := string(held.Object.Type)
		if count := len(m.Relations[kind]); count < mostListed {
			m.Relations[kind] = append(m.Relations[kind], short.path(held.Object.ID))
		} else if count == mostListed {
			m.Relations[kind] = append(m.Relations[kind], "… and more")
		}
	}
	rows := rowMaker{policy: p, short: short}
	for _, pattern := range patternsByRow(p) {
		rows.add(pattern)
	}
	for _, rule := range p.Listed(func(r policy.Rules) []string { return r.Never.Commands }) {
		m.Never = append(m.Never, text.Printable(rule))
	}
	for _, rule := range p.Listed(func(r policy.Rules) []string { return r.Confirm.Commands }) {
		m.Confirm = append(m.Confirm, text.Printable(rule))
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

// rowPattern is a pattern with the kind of resource that it is for.
type rowPattern struct {
	policy.Pattern
	kind rawx.Kind
}

// patternsByRow returns the policy's patterns with those of its grants first.
func patternsByRow(p *policy.Policy) (patterns []rowPattern) {
	for _, kind := range []rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint} {
		for _, pattern := range p.Patterns(kind) {
			patterns = append(patterns, rowPattern{pattern, kind})
		}
	}
	rank := map[policy.List]int{policy.ConfirmList: 1, policy.NeverList: 2, policy.ExceptList: 2}
	slices.SortStableFunc(patterns, func(a, b rowPattern) int { return rank[a.List] - rank[b.List] })
	return patterns
}

func (m *rowMaker) add(pattern rowPattern) {
	source := text.Printable(map[policy.List]string{
		policy.AllowList: pattern.Grant, policy.DenyList: "carved out of " + pattern.Grant,
		policy.ConfirmList: "confirm", policy.NeverList: "never", policy.ExceptList: "excepted from never",
	}[pattern.List])
	if pattern.IsSecret {
		source = "secret file"
	}
	name := m.short.path(pattern.Written)
	if pattern.kind == rawx.Host && pattern.List == policy.AllowList {
		name += text.Printable(pattern.Requests)
	}
	i := slices.IndexFunc(m.rows, func(row matrixRow) bool { return row.Kind == pattern.kind && row.Pattern == name })
	switch {
	case i < 0 && len(m.rows) < mostListed:
		row := matrixRow{Kind: pattern.kind, Pattern: name, Sources: []string{source}, Expires: pattern.Expires}
		if resource, found := typical(pattern.kind, pattern.Written); found {
			for capability := range rawx.All.Each() {
				row.Cells = append(row.Cells, m.decide(m.within(pattern, policy.Access(capability, resource))))
			}
		}
		m.rows = append(m.rows, row)
	case i >= 0 && !slices.Contains(m.rows[i].Sources, source):
		m.rows[i].Sources, m.rows[i].Expires = append(m.rows[i].Sources, source), time.Time{}
	}
}

// within returns a need on a host as a request that the pattern's grant is narrowed to.
func (m *rowMaker) within(pattern rowPattern, need policy.AccessNeed) policy.AccessNeed {
	for _, grant := range m.policy.NarrowedGrants() {
		if pattern.kind == rawx.Host && grant.ID == pattern.Grant {
			return sample.Requests(need, grant)[0]
		}
	}
	return need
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
	objections := func(confinement policy.Confinement) []policy.Objection {
		return m.policy.Decide([]policy.Need{need}, policy.Circumstances{Confinement: confinement}).Objections
	}
	found := objections(policy.Confinement{})
	switch {
	case len(found) == 0:
		return allowed
	case slices.ContainsFunc(found, func(o policy.Objection) bool { return o.Ground.IsFinal() }):
		return forbidden
	case !slices.ContainsFunc(found, func(o policy.Objection) bool { return o.Ground != policy.ConfirmRule }):
		return needsAYes
	case len(objections(policy.InSandbox())) == 0:
		return sandboxedOnly
	default:
		return denied
	}
}
